//! The list of every variant.

use crate::{KernelModule, Variant};

/// The module that `builtins/regenerate` makes of `kernels/NAME.cl`.
macro_rules! kernel_module {
    ($name:literal) => {
        $crate::KernelModule {
            name: $name,
            spirv: include_bytes!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/kernels/",
                $name,
                ".spv"
            )),
        }
    };
}

pub(crate) use kernel_module;

#[rustfmt::skip]
static FAMILIES: &[&[&Variant]] = &[
    crate::copy::VARIANTS,
    crate::remap::VARIANTS,
    crate::labels::VARIANTS,
    crate::components::VARIANTS,
    crate::raycast::VARIANTS,
];

/// Every variant, with those of one operation together.
pub fn variants() -> impl Iterator<Item = &'static Variant> {
    FAMILIES.iter().copied().flatten().copied()
}

/// Every module that a variant uses, by name.
pub fn modules() -> Vec<&'static KernelModule> {
    let mut modules: Vec<_> = variants().map(|variant| variant.module).collect();
    modules.sort_by_key(|module| module.name);
    modules.dedup_by_key(|module| module.name);
    modules
}
