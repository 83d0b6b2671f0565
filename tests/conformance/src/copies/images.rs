//! Copies to, from and between images.

use zerun::{Channel, CommandList, Device, DeviceKind, Image, ImageFormat};

use super::reference::{Layout, copy_box};
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants, is_cpu};
use crate::memory::{EDGES, Output, guarded};
use crate::{Outcome, Random};

pub(crate) const CASES: &[Case] = cases![
    wide_regions_of_every_texel_size,
    narrow_regions_of_every_texel_size,
    one_and_two_dimensions,
    padding_is_zero,
    between_images,
    larger_than_the_cache,
    refusals,
];

/// Formats of 1, 2, 3, 4, 6, 8 and 16 bytes. Random bytes give the floats NaNs with payloads.
const FORMATS: [ImageFormat; 7] = [
    ImageFormat::new(Channel::Snorm8, 1),
    ImageFormat::new(Channel::F16, 1),
    ImageFormat::new(Channel::Unorm8, 3),
    ImageFormat::new(Channel::Unorm8, 4),
    ImageFormat::new(Channel::U16, 3),
    ImageFormat::new(Channel::I16, 4),
    ImageFormat::new(Channel::F32, 4),
];

/// An image, and what it should hold.
struct Mirrored {
    image: Image,
    size: [usize; 3],
    layout: Layout,
    texels: Vec<u8>,
    list: CommandList,
}

fn narrowed(numbers: [usize; 3]) -> [u32; 3] {
    numbers.map(|number| number as u32)
}

impl Mirrored {
    fn new(device: &Device, format: ImageFormat, extent: &[u32], seed: u64) -> Check<Self> {
        if !device.has_images() {
            return Err(Outcome::Skipped("the device has no images".into()));
        }
        let image = device.image(format, extent)?;
        let size = image.extent().map(|side| side as usize);
        let layout = Layout::tight(format.texel_bytes(), size);
        let texels = Random::new(seed).bytes(layout.bytes(size));
        let mut list = device.immediate_list()?;
        list.copy_to_image(&image, &device.buffer_from(&texels)?)?;
        Ok(Self {
            image,
            size,
            layout,
            texels,
            list,
        })
    }

    fn expect_whole(&mut self) -> Check {
        let output = Output::new(&self.list.device(), 0, self.texels.len())?;
        self.list.copy_from_image(&output.buffer, &self.image)?;
        output.expect(&self.texels)
    }

    /// Writes a region of this width and reads it back, each with a layout of its own.
    fn there_and_back(&mut self, random: &mut Random, width: usize) -> Check {
        let (device, size) = (self.list.device(), self.size);
        let extent = [
            width,
            random.within(1..=size[1]),
            random.within(1..=size[2]),
        ];
        let origin = [0, 1, 2].map(|axis| random.within(0..=size[axis] - extent[axis]));
        let (texel_bytes, alignment) = (self.layout.texel_bytes, random.pick(&[1, 1, 4, 16]));
        let [from, to] = [(); 2].map(|()| Layout::random(random, texel_bytes, extent, alignment));
        let data = random.bytes(from.bytes(extent));
        let source = guarded(&device, &data, random.pick(&EDGES))?;
        let output = Output::new(&device, 0, to.bytes(extent))?;
        let mut expected = output.initial();
        copy_box(
            (&mut self.texels, self.layout.at(origin)),
            (&data, from),
            extent,
        );
        copy_box((&mut expected, to), (&data, from), extent);

        let mut copy = || {
            let region = self.image.part(narrowed(origin), narrowed(extent));
            self.list.copy_to_image(region, from.within(&source))?;
            let offset = from.offset + source.address() as usize % 16;
            let variant = variant(&device, "to_image", Layout { offset, ..from }, extent);
            expect_variants(&self.list, &[&variant])?;
            self.list
                .copy_from_image(to.within(&output.buffer), region)?;
            expect_variants(
                &self.list,
                &[&self::variant(&device, "to_buffer", to, extent)],
            )?;
            output.expect(&expected)?;
            self.expect_whole()
        };
        copy().map_err(|failure| failure.given((origin, extent, from, to)))
    }
}

fn variant(device: &Device, direction: &str, buffer: Layout, extent: [usize; 3]) -> String {
    let ([width, height, depth], texel_bytes) = (extent, buffer.texel_bytes);
    let is_pitched = device.kind() != DeviceKind::Ze;
    if is_pitched && width * texel_bytes.next_power_of_two() >= 128 {
        let way = if is_cpu(device) { "serial" } else { "rows" };
        return format!("{direction}.{way}");
    }
    let pitches = [(height, buffer.row_pitch), (depth, buffer.slice_pitch)];
    let odd_pitch = pitches
        .iter()
        .any(|&(count, pitch)| count > 1 && pitch % 2 == 1);
    match texel_bytes > 1 && (odd_pitch || (texel_bytes | buffer.offset) % 2 == 1) {
        true => format!("{direction}.bytewise"),
        false => format!("{direction}.aligned"),
    }
}

fn wide_regions_of_every_texel_size(device: &Device) -> Check {
    let random = &mut Random::new(1);
    for format in FORMATS {
        let mut image = Mirrored::new(device, format, &[301, 4, 3], 2)?;
        for _ in 0..24 {
            let width = random.within(128 / format.texel_bytes()..=301);
            image.there_and_back(random, width)?;
        }
    }
    Ok(())
}

fn narrow_regions_of_every_texel_size(device: &Device) -> Check {
    let random = &mut Random::new(3);
    for format in FORMATS {
        let widest = 127 / format.texel_bytes().next_power_of_two();
        let mut image = Mirrored::new(device, format, &[widest as u32, 5, 3], 4)?;
        for width in [1, 3, widest].repeat(5) {
            image.there_and_back(random, width)?;
        }
    }
    Ok(())
}

fn one_and_two_dimensions(device: &Device) -> Check {
    let random = &mut Random::new(5);
    for (format, extent) in [(FORMATS[3], &[5000][..]), (FORMATS[2], &[5000, 3])] {
        Mirrored::new(device, format, extent, 6)?.there_and_back(random, 4321)?;
    }
    Ok(())
}

fn padding_is_zero(device: &Device) -> Check {
    for (channel, width) in [
        (Channel::U8, 5),
        (Channel::U8, 301),
        (Channel::U16, 5),
        (Channel::U16, 301),
    ] {
        let mut three = Mirrored::new(device, ImageFormat::new(channel, 3), &[width, 2], 7)?;
        let mut four = Mirrored::new(device, ImageFormat::new(channel, 4), &[width, 2], 8)?;
        let source = device.buffer_from(&three.texels)?;
        let list = &mut three.list;
        // The fourth channel is noise before the copy that is to clear it.
        list.copy_image(&three.image, &four.image)?;
        list.copy_to_image(&three.image, &source)?;
        list.copy_image(&four.image, &three.image)?;
        copy_box(
            (&mut four.texels, four.layout),
            (&three.texels, three.layout),
            three.size,
        );
        four.expect_whole()
            .map_err(|failure| failure.given((channel, width)))?;
    }
    Ok(())
}

fn between_images(device: &Device) -> Check {
    let (extent, from, to) = ([33, 2, 2], [1, 2, 0], [36, 1, 1]);
    for format in FORMATS {
        let source = Mirrored::new(device, format, &[37, 4, 2], 9)?;
        let mut destination = Mirrored::new(device, format, &[70, 3, 4], 10)?;
        let (image, layout) = (destination.image.clone(), destination.layout);
        let part = |origin| image.part(narrowed(origin), narrowed(extent));
        let list = &mut destination.list;
        list.copy_image(
            part(to),
            source.image.part(narrowed(from), narrowed(extent)),
        )?;
        expect_variants(list, &["between_images"])?;
        list.copy_image(part([0; 3]), part(to))?;
        let read = (&source.texels[..], source.layout.at(from));
        for origin in [to, [0; 3]] {
            copy_box((&mut destination.texels, layout.at(origin)), read, extent);
        }
        destination
            .expect_whole()
            .map_err(|failure| failure.given(format))?;
    }
    Ok(())
}

fn larger_than_the_cache(device: &Device) -> Check {
    let mut image = Mirrored::new(device, FORMATS[3], &[1031, 1024, 4], 11)?;
    let buffer = device.buffer(image.texels.len() + 1)?.slice(1..)?;
    image.list.copy_from_image(&buffer, &image.image)?;
    buffer.view(|got| expect_equal(got, &image.texels))?
}

fn refusals(device: &Device) -> Check {
    let mut mirrored = Mirrored::new(device, FORMATS[2], &[8, 6, 2], 12)?;
    let other = device.image(FORMATS[0], &[8, 6, 2])?;
    let (image, list) = (&mirrored.image, &mut mirrored.list);
    let (buffer, short) = (device.buffer(1000)?, device.buffer(8 * 6 * 2 * 3 - 1)?);
    list.copy_to_image(image.part([0; 3], [8, 0, 2]), &buffer)?;
    expect_refusal(list.copy_to_image(image, &short), "needs 288 bytes")?;
    expect_refusal(list.copy_from_image(&short, image), "needs 288 bytes")?;
    expect_refusal(list.copy_to_image(image, buffer.pitched(23)), "row pitch")?;
    expect_refusal(
        list.copy_to_image(image.part([0, 1, 0], [8, 6, 2]), &buffer),
        "height",
    )?;
    expect_refusal(list.copy_image(image, &other), "texels")?;
    let half = |x| image.part([x, 0, 0], [4, 6, 2]);
    expect_refusal(list.copy_image(half(3), half(0)), "overlaps")?;
    mirrored.expect_whole()
}
