//! Any bytes as the description of a sound TIFF of six pages. After a zero byte come ImageJ's
//! blocks, each after a byte that gives its length.

#![no_main]

mod round_trip;

use tiff::encoder::{Rational, TiffEncoder, colortype::Gray8};
use tiff::tags::Tag;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (description, mut rest) = (parts.next().unwrap(), parts.next().unwrap_or_default());
    let (mut lengths, mut blocks) = (Vec::new(), Vec::<u8>::new());
    while let Some(&length) = rest.split_off_first() {
        lengths.push(u32::from(length));
        blocks.extend(rest.split_off(..usize::from(length)).unwrap_or_default());
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stack.tif");
    let mut encoder = TiffEncoder::new(std::fs::File::create(&path).unwrap()).unwrap();
    for _ in 0..6 {
        let mut page = encoder.new_image::<Gray8>(3, 2).unwrap();
        page.x_resolution(Rational { n: 4, d: 1 });
        let tags = page.encoder();
        tags.write_tag(Tag::ImageDescription, description).unwrap();
        tags.write_tag(Tag::Unknown(50838), &lengths[..]).unwrap();
        tags.write_tag(Tag::Unknown(50839), &blocks[..]).unwrap();
        page.write_data(&[0, 1, 2, 3, 4, 5]).unwrap();
    }
    round_trip::round_trip(&path);
});
