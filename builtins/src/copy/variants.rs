//! The registry's entries for copies, fills and generators.

use crate::registry::kernel_module;
use crate::{KernelModule, Variant};

static BUFFERS: KernelModule = kernel_module!("copy");
static SERIAL: KernelModule = kernel_module!("copy_serial");
static GENERATE: KernelModule = kernel_module!("generate");
static TEXELS: KernelModule = kernel_module!("image_texels");
static LAYERS: KernelModule = kernel_module!("image_layers");
static TABLES: KernelModule = kernel_module!("tables");
static ROWS: KernelModule = kernel_module!("image_rows");

pub(super) struct CopyVariants {
    pub short: Variant,
    pub aligned: Variant,
    pub unaligned: Variant,
    pub shifted: Variant,
    pub streaming: Variant,
}

pub(super) struct BoxVariants {
    pub serial: Variant,
    pub narrow: Variant,
    pub aligned: Variant,
    pub shifted: Variant,
}

/// The ways to copy in one direction between a buffer and an image.
pub(super) struct ImageVariants {
    pub aligned: Variant,
    pub bytewise: Variant,
    pub serial: Variant,
    pub rows: Variant,
    pub layers: Variant,
}

pub(super) static COPY: CopyVariants = CopyVariants {
    short: Variant {
        operation: "copy",
        name: "copy.short",
        module: &BUFFERS,
        entry_point: "copy_bytes",
        chosen_when: "under 128 bytes",
    },
    aligned: Variant {
        operation: "copy",
        name: "copy.aligned",
        module: &BUFFERS,
        entry_point: "copy_aligned",
        chosen_when: "the addresses differ by a multiple of 16",
    },
    unaligned: Variant {
        operation: "copy",
        name: "copy.unaligned",
        module: &BUFFERS,
        entry_point: "copy_unaligned",
        chosen_when: "other addresses, on a CPU",
    },
    shifted: Variant {
        operation: "copy",
        name: "copy.shifted",
        module: &BUFFERS,
        entry_point: "copy_shifted",
        chosen_when: "other addresses, on a GPU",
    },
    streaming: Variant {
        operation: "copy",
        name: "copy.streaming",
        module: &SERIAL,
        entry_point: "box_serial",
        chosen_when: "16 MiB or more at any address, on a CPU",
    },
};

pub(super) static BOX: BoxVariants = BoxVariants {
    serial: Variant {
        operation: "box copy",
        name: "box.serial",
        module: &SERIAL,
        entry_point: "box_serial",
        chosen_when: "any addresses and pitches, on a CPU",
    },
    narrow: Variant {
        operation: "box copy",
        name: "box.narrow",
        module: &BUFFERS,
        entry_point: "box_narrow",
        chosen_when: "a row takes under 32 aligned accesses, on a GPU",
    },
    aligned: Variant {
        operation: "box copy",
        name: "box.aligned",
        module: &BUFFERS,
        entry_point: "box_aligned",
        chosen_when: "addresses and pitches differ by multiples of 16, on a GPU",
    },
    shifted: Variant {
        operation: "box copy",
        name: "box.shifted",
        module: &BUFFERS,
        entry_point: "box_shifted",
        chosen_when: "other addresses or pitches, on a GPU",
    },
};

pub(super) static FILL: Variant = Variant {
    operation: "fill",
    name: "fill",
    module: &GENERATE,
    entry_point: "fill",
    chosen_when: "any address and pattern",
};

const fn generator(
    operation: &'static str,
    name: &'static str,
    entry_point: &'static str,
    chosen_when: &'static str,
) -> Variant {
    Variant {
        operation,
        name,
        module: &GENERATE,
        entry_point,
        chosen_when,
    }
}

/// By the logarithm of the element's size.
pub(super) static SEQUENCES: [Variant; 4] = [
    generator("sequence", "sequence.8", "sequence_8", "i8 or u8"),
    generator("sequence", "sequence.16", "sequence_16", "i16 or u16"),
    generator("sequence", "sequence.32", "sequence_32", "i32 or u32"),
    generator("sequence", "sequence.64", "sequence_64", "i64 or u64"),
];

pub(super) static SEQUENCE_F32: Variant =
    generator("sequence", "sequence.f32", "sequence_f32", "f32");

pub(super) static TASKS: [Variant; 2] = [
    generator("tasks", "tasks.32", "sequence_32", "i32 or u32"),
    generator("tasks", "tasks.64", "sequence_64", "i64 or u64"),
];

pub(super) static TO_IMAGE: ImageVariants = ImageVariants {
    aligned: Variant {
        operation: "buffer to image",
        name: "to_image.aligned",
        module: &TEXELS,
        entry_point: "texels_to_image",
        chosen_when: "texel size, address and pitches are all even, or a texel is 1 byte",
    },
    bytewise: Variant {
        operation: "buffer to image",
        name: "to_image.bytewise",
        module: &TEXELS,
        entry_point: "texels_to_image",
        chosen_when: "the address or a pitch is odd, or a texel is 3 bytes",
    },
    serial: Variant {
        operation: "buffer to image",
        name: "to_image.serial",
        module: &SERIAL,
        entry_point: "serial_to_image",
        chosen_when: "rows of 128 bytes or more in a pitched image, on a CPU",
    },
    rows: Variant {
        operation: "buffer to image",
        name: "to_image.rows",
        module: &ROWS,
        entry_point: "rows_to_image",
        chosen_when: "rows of 128 bytes or more in a pitched image, on a GPU",
    },
    layers: Variant {
        operation: "buffer to image",
        name: "to_image.layers",
        module: &LAYERS,
        entry_point: "layers_to_image",
        chosen_when: "a driver's own array of 1D images",
    },
};

pub(super) static TO_BUFFER: ImageVariants = ImageVariants {
    aligned: Variant {
        operation: "image to buffer",
        name: "to_buffer.aligned",
        module: &TEXELS,
        entry_point: "texels_to_buffer",
        chosen_when: "texel size, address and pitches are all even, or a texel is 1 byte",
    },
    bytewise: Variant {
        operation: "image to buffer",
        name: "to_buffer.bytewise",
        module: &TEXELS,
        entry_point: "texels_to_buffer",
        chosen_when: "the address or a pitch is odd, or a texel is 3 bytes",
    },
    serial: Variant {
        operation: "image to buffer",
        name: "to_buffer.serial",
        module: &SERIAL,
        entry_point: "serial_to_buffer",
        chosen_when: "rows of 128 bytes or more in a pitched image, on a CPU",
    },
    rows: Variant {
        operation: "image to buffer",
        name: "to_buffer.rows",
        module: &ROWS,
        entry_point: "rows_to_buffer",
        chosen_when: "rows of 128 bytes or more in a pitched image, on a GPU",
    },
    layers: Variant {
        operation: "image to buffer",
        name: "to_buffer.layers",
        module: &LAYERS,
        entry_point: "layers_to_buffer",
        chosen_when: "a driver's own array of 1D images",
    },
};

pub(super) static BETWEEN_IMAGES: Variant = Variant {
    operation: "image to image",
    name: "between_images",
    module: &TEXELS,
    entry_point: "texels_between_images",
    chosen_when: "any two images with texels of one size",
};

pub(super) static BETWEEN_LAYERS: Variant = Variant {
    operation: "image to image",
    name: "between_images.layers",
    module: &LAYERS,
    entry_point: "layers_between_images",
    chosen_when: "two of a driver's own arrays of 1D images",
};

pub(super) static WRITE_TABLE: Variant = Variant {
    operation: "tables",
    name: "write_table",
    module: &TABLES,
    entry_point: "write_table",
    chosen_when: "a builtin has tables, on a Level Zero list",
};

pub(crate) static VARIANTS: &[&Variant] = &[
    &COPY.short,
    &COPY.aligned,
    &COPY.unaligned,
    &COPY.shifted,
    &COPY.streaming,
    &BOX.serial,
    &BOX.narrow,
    &BOX.aligned,
    &BOX.shifted,
    &FILL,
    &SEQUENCES[0],
    &SEQUENCES[1],
    &SEQUENCES[2],
    &SEQUENCES[3],
    &SEQUENCE_F32,
    &TASKS[0],
    &TASKS[1],
    &TO_IMAGE.aligned,
    &TO_IMAGE.bytewise,
    &TO_IMAGE.serial,
    &TO_IMAGE.rows,
    &TO_IMAGE.layers,
    &TO_BUFFER.aligned,
    &TO_BUFFER.bytewise,
    &TO_BUFFER.serial,
    &TO_BUFFER.rows,
    &TO_BUFFER.layers,
    &BETWEEN_IMAGES,
    &BETWEEN_LAYERS,
    &WRITE_TABLE,
];
