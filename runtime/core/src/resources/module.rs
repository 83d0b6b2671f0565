//! SPIR-V modules on a device.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use zerun_spirv::Specialization;
use zerun_types::Span;

use super::{Device, Kernel};
use crate::backend::Program;
use crate::compile::ProgramSource;
use crate::error::Result;
use crate::process::{fork, with_default_floats};

/// One or more SPIR-V modules, linked and specialized for a device. Kernels compile on first use.
#[derive(Clone)]
pub struct Module {
    device: Device,
    loaded: Arc<Loaded>,
    /// Why each kernel that the device cannot run is refused, by name.
    refusals: Arc<BTreeMap<String, zerun_spirv::Error>>,
}

/// A module without its device, so that the device can keep it.
pub(crate) struct Loaded {
    pub reflection: Arc<zerun_spirv::Module>,
    pub program: Box<dyn Program>,
}

impl Loaded {
    pub fn new(device: &Device, source: ProgramSource) -> Result<Arc<Self>> {
        let reflection = Arc::clone(&source.module);
        let program = device.backend().load(source)?;
        Ok(Arc::new(Self {
            reflection,
            program,
        }))
    }
}

impl Module {
    /// Links SPIR-V binaries, each with its own constants. The error's text is the build log.
    pub fn new(device: &Device, parts: Vec<(&[u8], Specialization)>) -> Result<Self> {
        fork::check()?;
        with_default_floats(|| Self::load(device, parts))
    }

    fn load(device: &Device, parts: Vec<(&[u8], Specialization)>) -> Result<Self> {
        let (binaries, constants): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let bytes: usize = binaries.iter().map(|binary| binary.len()).sum();
        let _span = tracing::debug_span!("load", bytes).entered();
        let module = zerun_spirv::Module::link(&binaries)?;
        let mut refusals = module.check(&constants)?;
        if device.backend().has_own_compiler() {
            refusals.clear();
        } else if refusals.len() == module.kernels().len()
            && let Some((_, error)) = refusals.pop_first()
        {
            return Err(error.into());
        }
        let binaries = binaries.iter().map(|binary| Cow::Owned(binary.to_vec()));
        let source = ProgramSource {
            binaries: binaries.collect(),
            module: Arc::new(module),
            constants,
            follows_stored_pointers: true,
            digest: OnceLock::new(),
        };
        Ok(Self {
            device: device.clone(),
            loaded: Loaded::new(device, source)?,
            refusals: Arc::new(refusals),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The signature of every kernel.
    pub fn kernels(&self) -> &[zerun_spirv::Kernel] {
        self.loaded.reflection.kernels()
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        match self.refusals.get(name) {
            Some(error) => Err(error.clone().into()),
            None => Kernel::new(&self.device, &self.loaded, name),
        }
    }

    /// Where a program-scope variable lies. It lives as long as the module.
    pub fn variable(&self, name: &str) -> Option<Span> {
        self.loaded.program.variable(name)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.kernels().iter().map(|kernel| &kernel.name);
        f.debug_list().entries(names).finish()
    }
}
