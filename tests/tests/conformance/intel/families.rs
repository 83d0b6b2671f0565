//! Remap, label exclusion and the raycaster on Intel's OpenCL CPU runtime.

use zerun_builtins::Result;
use zerun_builtins::labels::{self, IdType};
use zerun_builtins::raycast::{self, Camera, Frame, Guard, PixelFormat, Pixels, Style};
use zerun_builtins::raycast::{Transfer, Volume};
use zerun_builtins::remap::{self, ElementType, Map};
use zerun_conformance::Random;

use super::GPU;
use super::opencl::{Memory, OpenCl};

#[test]
fn remap_blends_four_neighbours() -> Result<()> {
    const SIDE: usize = 36;
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let places = || (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE));
    // Transposes, and moves by half a pixel along each axis.
    let positions = places().map(|(x, y)| [y as f32 + 0.5, x as f32 + 0.5]);
    let mut map = Memory::new(&positions.collect::<Vec<_>>());
    for channels in [1, 3, 4] {
        let mut pixels = Random::new(1).bytes(SIDE * SIDE * channels);
        pixels.iter_mut().for_each(|value| *value &= !3);
        let (mut source, mut destination) = (Memory::new(&pixels), Memory::new(&pixels));
        let request = remap::Request {
            source: source.span().into(),
            source_size: [SIDE as u64; 2],
            destination: destination.span().into(),
            map: Map::Pairs(map.span().into()),
            size: [SIDE as u64; 2],
            element_type: ElementType::U8,
            channels: channels as u32,
            sampling: remap::Sampling::default(),
        };
        // SAFETY: all three memories outlive the run.
        unsafe { runtime.run(&remap::plan(&request, &GPU)?, &[]) };

        let quarter = |x, y, channel| match x < SIDE && y < SIDE {
            true => pixels[(y * SIDE + x) * channels + channel] / 4,
            false => 0,
        };
        let column = |x, y, channel| quarter(x, y, channel) + quarter(x, y + 1, channel);
        let blend = |(x, y)| (0..channels).map(move |c| column(y, x, c) + column(y + 1, x, c));
        let expected: Vec<u8> = places().flat_map(blend).collect();
        assert_eq!(destination.contents::<u8>(), expected);
    }
    Ok(())
}

#[test]
fn labels_on_edges_go_and_the_rest_are_renumbered() -> Result<()> {
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let ids = [
        [2, 0, 0, 0, 0, 0],
        [0, u32::MAX, 5, 2, 9, 4],
        [0, 9, 7, 0, 5, 0],
        [0, 0, 7, 0, 0, 0],
    ];
    let (mut input, mut output) = (Memory::new(&ids), Memory::new(&ids));
    let mut counts = Memory::new(&[0u32; 2]);
    let request = labels::Request {
        input: input.span(),
        output: output.span(),
        counts: counts.span(),
        id_type: IdType::U32,
        extent: [6, 4, 1],
        axes: [true; 3],
        keep_ids: false,
    };
    // SAFETY: all three memories outlive the run.
    unsafe { runtime.run(&labels::plan(&request, &GPU)?, &[]) };
    let expected = [[0; 6], [0, 3, 1, 0, 2, 0], [0, 2, 0, 0, 1, 0], [0; 6]];
    assert_eq!(output.contents::<[u32; 6]>(), expected);
    assert_eq!(counts.contents::<u32>(), [3, 3]);
    Ok(())
}

#[test]
fn a_ray_through_half_a_cube_has_the_known_opacity() -> Result<()> {
    const SIDE: usize = 64;
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let is_filled = |index| (8..24).contains(&(index / (32 * 32)));
    let values: Vec<f32> = (0..32 * 32 * 32).map(|i| f32::from(is_filled(i))).collect();
    let mut voxels = Memory::new(&values);
    let mut pixels = Memory::new(&[[0f32; 4]; SIDE * SIDE]);
    let transfer = Transfer::from_entries(&[[0.0; 4], [1.0; 4]])?;
    // Without a range, the plan measures one.
    let style = Style::default().weight(0.5).transfer(transfer);
    let source = raycast::Source {
        view: voxels.span().into(),
        components: 1,
        guard: Guard::None,
        style: &style,
    };
    for skipping in [false, true] {
        let frame = Frame::new([SIDE as u32; 2])
            .camera(Camera::default().orthographic(true))
            .sampling(raycast::Sampling::Nearest)
            .skip_empty_space(skipping);
        let picture = Pixels {
            view: pixels.span().into(),
            format: PixelFormat::RgbaF32,
        };
        let plan = raycast::draw(&GPU, &Volume::new([32; 3]), &[source], &frame, picture)?;
        // SAFETY: both memories outlive the run.
        unsafe { runtime.run(&plan, &[]) };
        let drawn = pixels.contents::<[f32; 4]>();
        // 32 samples, each of which lets 63/64 through.
        let expected = 1.0 - (63.0f32 / 64.0).powi(32);
        let [.., alpha] = drawn[SIDE * SIDE / 2 + SIDE / 2];
        assert!((alpha - expected).abs() < 1e-4, "{alpha}");
        assert_eq!(drawn[0], [0.0; 4]);
    }
    Ok(())
}
