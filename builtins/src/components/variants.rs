//! The steps of a labelling, as the registry lists them.

use crate::registry::kernel_module;
use crate::{KernelModule, Variant};

static MODULE: KernelModule = kernel_module!("components");

/// Declares each variant by its name, its entry point and when it is chosen, and lists them all.
macro_rules! steps {
    ($($variant:ident: $name:literal, $entry_point:literal, $chosen_when:literal;)*) => {
        $(pub(super) static $variant: Variant = Variant {
            operation: "label",
            name: concat!("components.", $name),
            module: &MODULE,
            entry_point: concat!("components_", $entry_point),
            chosen_when: $chosen_when,
        };)*
        pub(crate) static VARIANTS: &[&Variant] = &[$(&$variant),*];
    };
}

steps! {
    CLEAR: "clear", "clear", "always";
    FIND_RUNS: "find_runs", "find_runs", "on a CPU, or at any alignment";
    FIND_RUNS_ALIGNED: "find_runs.aligned", "find_runs", "on a GPU, if the input is aligned to 16 bytes";
    COUNT: "count", "count", "for the runs, and then for the pieces";
    RANK: "rank", "rank", "for the runs, and then for the pieces";
    SEPARATE_RUNS: "separate_runs", "separate_runs", "always";
    UNITE_MASK: "unite_mask", "unite_mask", "if there are several rows; it ends at once if ids differ";
    UNITE_IDS: "unite_ids", "unite_ids", "if there are several rows and ids may differ; it ends at once if none do";
    FLATTEN: "flatten", "flatten", "after uniting, and on a GPU also after linking";
    MARK_ROOTS: "mark_roots", "mark_roots", "always";
    LABEL_RUNS: "label_runs", "label_runs", "always";
    WRITE: "write", "write", "always";
}
