//! One array view serves every builtin, and each refuses an array or a type that it cannot take.

use zerun::raycast::{Frame, PixelFormat, Pixels, Source, Volume};
use zerun::{
    ArrayView, ElementType, ExcludeOptions, IdType, LabelOptions, Labels, Picture, Positions,
    RemapOptions, Scalar,
};

use crate::assert_refused;

fn device() -> zerun::Device {
    zerun::Device::open_default().unwrap()
}

fn zeros(extent: [usize; 3], scalar: Scalar) -> ArrayView {
    ArrayView::new(&device().buffer(4096).unwrap(), extent, scalar)
}

#[test]
fn a_strided_array_is_copied_remapped_and_drawn() {
    let bytes: Vec<u8> = (0..40).collect();
    let array = ArrayView::new(
        &device().buffer_from(&bytes).unwrap(),
        [3, 2, 1],
        Scalar::U8,
    );
    let (array, mut list) = (
        array.offset(1).row_pitch(10),
        device().immediate_list().unwrap(),
    );

    let copy = zeros([3, 2, 1], Scalar::U8);
    list.copy_box(&copy, &array, [2, 2, 1]).unwrap();
    assert_eq!(
        copy.buffer().to_vec::<u8>().unwrap()[..6],
        [1, 2, 0, 11, 12, 0]
    );

    let map = device().buffer_from(&[2i16, 1, 0, 0]).unwrap();
    let map = ArrayView::new(&map, [2, 1, 1], Scalar::I16).channels(2);
    let result = zeros([2, 1, 1], Scalar::U8);
    list.remap(
        &result,
        &array,
        Positions::whole(&map),
        RemapOptions::default(),
    )
    .unwrap();
    assert_eq!(result.buffer().to_vec::<u8>().unwrap()[..2], [13, 1]);

    let range = device().buffer(8).unwrap();
    list.min_max(&range, &Volume::new([3, 2, 1]), &Source::new(&array))
        .unwrap();
    assert_eq!(range.to_vec::<f32>().unwrap(), [1.0, 13.0]);
}

#[test]
fn labels_may_start_anywhere_but_have_no_gaps() {
    let ids = device().buffer_from(&[9u16, 9, 5, 0, 7, 0, 0, 0]).unwrap();
    let (output, mut list) = (
        device().buffer(64).unwrap(),
        device().immediate_list().unwrap(),
    );
    let row = ArrayView::new(&ids, [4, 1, 1], Scalar::U16).offset(4);
    let count = list.label_components(&output, &row, LabelOptions::default());
    assert_eq!(count.unwrap().get().unwrap(), 2);
    let counts = list
        .exclude_edges(&output, &row, ExcludeOptions::default())
        .unwrap();
    assert_eq!((counts.kept().unwrap(), counts.removed().unwrap()), (1, 1));

    let padded = ArrayView::new(&ids, [2, 2, 1], Scalar::U16).row_pitch(8);
    assert_refused(
        list.label_components(&output, &padded, LabelOptions::default()),
        "gaps",
    );
    let pairs = row.channels(2);
    assert_refused(
        list.exclude_edges(&output, &pairs, ExcludeOptions::default()),
        "of 1 x u16",
    );
}

#[test]
fn an_array_of_another_shape_is_refused() {
    let (picture, mut list) = (zeros([4, 4, 1], Scalar::U8), device().list());
    let mut remap = |source: &ArrayView, map: ArrayView| {
        list.remap(
            &picture,
            source,
            Positions::pairs(&map),
            RemapOptions::default(),
        )
    };
    let map = |extent, scalar| zeros(extent, scalar).channels(2);
    let flat = zeros([4, 4, 1], Scalar::U8);
    remap(&flat, map([4, 4, 1], Scalar::F32)).unwrap();
    assert_refused(remap(&flat, map([4, 4, 1], Scalar::F64)), "of 2 x f32");
    assert_refused(
        remap(&flat, map([5, 4, 1], Scalar::F32)),
        "must be 4 x 4 x 1",
    );
    let deep = zeros([4, 4, 2], Scalar::U8);
    assert_refused(
        remap(&deep, map([4, 4, 1], Scalar::F32)),
        "the source is 4 x 4 x 2",
    );

    let (sources, frame) = ([Source::new(&deep)], Frame::new([4, 4]));
    let mut draw = |picture: &ArrayView, extent| {
        let pixels = Pixels::new(picture, PixelFormat::Rgba8);
        list.raycast(pixels, &Volume::new(extent), &sources, &frame)
    };
    let rgba = flat.channels(4);
    draw(&rgba, [4, 4, 2]).unwrap();
    assert_refused(draw(&rgba, [4, 2, 2]), "must be 4 x 2 x 2");
    assert_refused(draw(&zeros([4, 4, 1], Scalar::F32), [4, 4, 2]), "of 4 x u8");
}

#[test]
fn a_type_that_a_builtin_lacks_is_refused() {
    let [input, output] = [(); 2].map(|()| device().buffer(4096).unwrap());
    let mut list = device().list();
    let labels = Labels::new(&input, [4; 3], IdType::F32);
    let ids = "must be one of u8, u16, u32, i32";
    assert_refused(
        list.exclude_edges(&output, labels, ExcludeOptions::default()),
        ids,
    );
    assert_refused(
        list.label_components(&output, labels, LabelOptions::default()),
        ids,
    );
    let [to, from] = [&output, &input].map(|rows| Picture::new(rows, [2, 2], ElementType::F64));
    let remapped = list.remap(to, from, Positions::pairs(&input), RemapOptions::default());
    assert_refused(remapped, "the type of the pixels is f64");
    let source = Source::new(&input).element_type(Scalar::I8);
    assert_refused(
        list.min_max(&output, &Volume::new([2; 3]), &source),
        "is i8",
    );
}
