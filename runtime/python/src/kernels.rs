//! The user's own SPIR-V.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use zerun::Device;

use crate::failure::Result;
use crate::running::run;
use crate::tensor::Tensor;

#[pyclass(frozen)]
pub struct Module {
    module: zerun::Module,
    device: Device,
}

#[derive(FromPyObject)]
enum Argument<'py> {
    Pointer(Bound<'py, Tensor>),
    Value(Bound<'py, PyBytes>),
    Local(usize),
}

#[pymethods]
impl Module {
    #[new]
    fn new(
        py: Python<'_>,
        parts: Vec<PyBackedBytes>,
        constants: HashMap<u32, u64>,
        device: &str,
    ) -> Result<Self> {
        let device = Device::open(device)?;
        let mut builder = zerun::Module::builder();
        for part in &parts {
            builder = builder.spirv(part);
        }
        for (id, bits) in constants {
            builder = builder.constant(id, bits);
        }
        let module = py.detach(|| builder.build(&device))?;
        Ok(Self { module, device })
    }

    fn kernel_names(&self) -> Vec<&str> {
        self.module.kernel_names().collect()
    }

    fn launch(
        &self,
        py: Python<'_>,
        name: &str,
        arguments: Vec<Argument<'_>>,
        global_size: [u64; 3],
        group_size: Option<[u32; 3]>,
        global_offset: [u64; 3],
    ) -> Result<()> {
        let kernel = self.module.kernel(name)?;
        let mut launch = kernel.over(global_size).global_offset(global_offset);
        if let Some(size) = group_size {
            launch = launch.group_size(size);
        }
        for argument in &arguments {
            launch = match argument {
                Argument::Pointer(array) if array.get().is_writable => {
                    launch.output(array.get().packed_output()?)
                }
                Argument::Pointer(array) => launch.input(array.get().packed_input()?),
                Argument::Value(bytes) => launch.value_bytes(bytes.as_bytes()),
                Argument::Local(bytes) => launch.local(*bytes),
            };
        }
        run(py, &self.device, |list| {
            // SAFETY: the user vouches for the kernel, as the manual says.
            Ok(unsafe { list.launch(&launch) }?)
        })
    }
}
