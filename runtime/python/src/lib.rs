//! The native part of the Python package, `zerun._native`.
//!
//! The Python part brings arrays into a form that the kernels take, and words the errors. This part
//! trusts none of that: it gets memory only from its exporter, and checks what it gets.

mod devices;
mod dlpack;
mod failure;
mod kernels;
mod labels;
mod remap;
mod render;
mod running;
mod tables;
mod tensor;
mod traces;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::devices::{device_id, devices, start};
    #[pymodule_export]
    use crate::kernels::Module;
    #[pymodule_export]
    use crate::labels::{exclude_edges, label};
    #[pymodule_export]
    use crate::remap::{fill_lens_map, remap};
    #[pymodule_export]
    use crate::render::{FileVolume, choose_scene, draw, picture_size, read_scene};
    #[pymodule_export]
    use crate::running::{hold_compiles, resume_compiles};
    #[pymodule_export]
    use crate::tensor::Tensor;
    #[pymodule_export]
    use crate::traces::{finish_trace, start_trace};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
