//! SPIR-V modules on a device.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use zerun_spirv::{Part, Specialization};
use zerun_types::{Address, Span};

use super::{Device, Kernel};
use crate::backend::{Preparation, Program};
use crate::compile::ProgramSource;
use crate::error::Result;
use crate::process::{fork, with_default_floats};
use crate::settings::Settings;

/// One or more SPIR-V modules, linked and specialized for a device.
#[derive(Clone)]
pub struct Module {
    device: Device,
    loaded: Arc<Loaded>,
    /// The indices of the parts whose kernels and variables it shows.
    shown: Range<usize>,
}

/// A module without its device, so that the device can keep it.
pub(crate) struct Loaded {
    pub reflection: Arc<zerun_spirv::Module>,
    pub program: Box<dyn Program>,
    /// The programs whose variables it shares.
    _libraries: Vec<Arc<Self>>,
}

impl Loaded {
    pub fn new(
        device: &Device,
        source: ProgramSource,
        libraries: Vec<Arc<Self>>,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            reflection: Arc::clone(&source.module),
            program: device.backend().load(source)?,
            _libraries: libraries,
        }))
    }
}

/// A SPIR-V binary for [`Module::link`].
pub struct ModulePart<'a> {
    pub spirv: &'a [u8],
    pub constants: Specialization,
    /// A module that already has this binary, and its index there. Both then use the same variables.
    pub loaded_in: Option<(&'a Module, usize)>,
}

impl Module {
    /// Links SPIR-V binaries, each with its own constants. The error's text is the build log.
    pub fn new(device: &Device, parts: Vec<(&[u8], Specialization)>) -> Result<Self> {
        let part = |(spirv, constants)| ModulePart {
            spirv,
            constants,
            loaded_in: None,
        };
        Self::link(device, parts.into_iter().map(part).collect())
    }

    /// Fails if the modules are malformed, or if none of their kernels can be compiled.
    pub fn link(device: &Device, parts: Vec<ModulePart<'_>>) -> Result<Self> {
        fork::check()?;
        with_default_floats(|| Self::load(device, parts))
    }

    fn load(device: &Device, parts: Vec<ModulePart<'_>>) -> Result<Self> {
        let bytes: usize = parts.iter().map(|part| part.spirv.len()).sum();
        let _span = tracing::debug_span!("load", bytes).entered();
        let (mut linked, mut libraries) = (Vec::new(), Vec::new());
        for ModulePart {
            spirv,
            constants,
            loaded_in,
        } in &parts
        {
            let mut variables_at = None;
            if let &Some((library, index)) = loaded_in {
                device.check_owns("a module to link with", library.device())?;
                variables_at = library
                    .loaded
                    .program
                    .variables_at(library.shown.start + index)
                    .map(|start| start.0);
                libraries.push(Arc::clone(&library.loaded));
            }
            linked.push(Part {
                spirv,
                constants: Some(constants),
                variables_at,
            });
        }
        let source = ProgramSource {
            module: Arc::new(zerun_spirv::Module::link_parts(&linked)?),
            binaries: parts
                .iter()
                .map(|part| Cow::Owned(part.spirv.to_vec()))
                .collect(),
            constants: parts.iter().map(|part| part.constants.clone()).collect(),
            follows_stored_pointers: true,
            sub_group_size: Settings::get().sub_group_size.clone()?,
            digest: Default::default(),
        };
        let module = Self {
            device: device.clone(),
            loaded: Loaded::new(device, source, libraries)?,
            shown: 0..parts.len(),
        };
        module.check_some_kernel_compiles().map(|()| module)
    }

    /// Only a failed build has a log, so programs such as SYCL's show the cause no other way.
    fn check_some_kernel_compiles(&self) -> Result<()> {
        let Loaded {
            reflection,
            program,
            ..
        } = &*self.loaded;
        let mut outcomes =
            (0..reflection.kernels().len()).map(|kernel| program.begin(kernel, Preparation::Check));
        match outcomes.next() {
            Some(Err(first)) if outcomes.all(|outcome| outcome.is_err()) => Err(first),
            _ => Ok(()),
        }
    }

    /// The same program, with the kernels and variables of only these of its parts.
    #[must_use]
    pub fn narrowed_to(&self, parts: Range<usize>) -> Self {
        let shown = self.shown.start + parts.start..self.shown.start + parts.end;
        Self {
            shown,
            ..self.clone()
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The signature of every kernel.
    pub fn kernels(&self) -> impl Iterator<Item = &zerun_spirv::Kernel> {
        let all = self.loaded.reflection.kernels().iter();
        all.filter(|kernel| self.shown.contains(&kernel.module))
    }

    /// Fails if the device cannot run the kernel. Otherwise it starts to compile in the background.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let kernel = Kernel::new(&self.device, &self.loaded, name, &self.shown)?;
        if !fork::is_unusable_child() {
            with_default_floats(|| kernel.compile_ahead())?;
        }
        Ok(kernel)
    }

    /// Where a program-scope variable lies. It lives as long as the module.
    pub fn variable(&self, name: &str) -> Option<Span> {
        let mut variables = self.loaded.reflection.globals().variables.iter();
        let variable =
            variables.find(|found| found.name == name && self.shown.contains(&found.module))?;
        let start = self.loaded.program.variable(variable)?;
        Some(Span {
            start,
            bytes: variable.bytes,
        })
    }

    /// What a kernel that zerun compiles can call as a pointer to this exported function.
    pub fn function(&self, name: &str) -> Option<Address> {
        self.loaded.reflection.function_address(name).map(Address)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.kernels().map(|kernel| &kernel.name))
            .finish()
    }
}
