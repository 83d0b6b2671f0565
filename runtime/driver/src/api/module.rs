//! Modules and their build logs.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;

use level_zero_sys::*;
use spirv::Capability;

use super::module_source::ModuleSource;
use super::{Context, Device, answer, fingerprint, memory};
use crate::abi::{Enumeration, OutBytes, Shared};
use crate::error::{Result, ensure, refusal};

pub(crate) struct Module {
    device: Shared<Device>,
    source: ModuleSource,
    kernel_names: Vec<CString>,
    /// An import that the module cannot resolve by itself.
    import: Option<String>,
    /// Empty while the module waits to be linked.
    linked: OnceLock<zerun_core::Module>,
}

pub(crate) struct BuildLog(String);

impl Module {
    fn new(device: Shared<Device>, source: ModuleSource) -> Result<Self> {
        use {zerun_core::Error::Spirv, zerun_spirv::Error::Unresolved};
        let (kernel_names, import, linked) = match build(&device, &source) {
            Ok(module) => (names(module.kernels()), None, module.into()),
            Err(crate::error::Error::Core(Spirv(Unresolved(import)))) => {
                let module = zerun_spirv::Module::link(&source.binaries())?;
                (names(module.kernels()), Some(import), OnceLock::new())
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            device,
            source,
            kernel_names,
            import,
            linked,
        })
    }

    pub fn linked(&self) -> Result<&zerun_core::Module> {
        self.linked.get().ok_or_else(|| {
            let import = self.import.as_deref().unwrap_or_default();
            refusal!(
                ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED,
                "the module imports `{import}`, and is not linked to one that exports it"
            )
        })
    }

    pub fn uuid(&self) -> [u8; 16] {
        fingerprint(&self.source.native_binary())
    }
}

fn names(kernels: &[zerun_spirv::Kernel]) -> Vec<CString> {
    let names = kernels.iter().map(|kernel| CString::new(&*kernel.name));
    names.map(std::result::Result::unwrap_or_default).collect()
}

fn build(device: &Device, source: &ModuleSource) -> Result<zerun_core::Module> {
    let features = [
        (Capability::Float64, device.has_fp64()),
        (Capability::ImageBasic, device.images().is_some()),
    ];
    for (capability, is_present) in features {
        ensure!(
            is_present || !source.declares(capability),
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            "the module needs the capability {capability:?}, which the device lacks"
        );
    }
    let parts = source.parts.iter();
    let parts = parts.map(|(binary, constants)| (&binary[..], constants.clone()));
    Ok(zerun_core::Module::new(&device.core, parts.collect())?)
}

/// Hands out a log, if the program wants one, with the text of the error if there is one.
fn write_log<T>(log: Option<&mut ze_module_build_log_handle_t>, outcome: &Result<T>) {
    if let Some(log) = log {
        let text = outcome.as_ref().err().map(ToString::to_string);
        *log = Shared::new(BuildLog(text.unwrap_or_default())).into_handle();
    }
}

pub(crate) fn create(
    _: &Context,
    device: Shared<Device>,
    desc: &ze_module_desc_t,
    handle: &mut ze_module_handle_t,
    log: Option<&mut ze_module_build_log_handle_t>,
) -> Result<()> {
    *handle = std::ptr::null_mut();
    let module = ModuleSource::new(desc).and_then(|source| Module::new(device, source));
    let usable = module
        .as_ref()
        .map_err(Clone::clone)
        .and_then(Module::linked);
    write_log(log, &usable);
    answer(handle, Shared::new(module?).into_handle())
}

pub(crate) fn link(
    modules: Vec<&Module>,
    log: Option<&mut ze_module_build_log_handle_t>,
) -> Result<()> {
    let outcome = link_together(&modules);
    write_log(log, &outcome);
    outcome.map_err(|error| refusal!(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, "{error}"))
}

/// Builds one program of all the modules, which those that were waiting for it then share.
fn link_together(modules: &[&Module]) -> Result<()> {
    let Some(waiting) = modules.iter().find(|module| module.linked.get().is_none()) else {
        return Ok(());
    };
    let mut program = ModuleSource::default();
    for Module { source, linked, .. } in modules {
        // The program would get copies of them.
        let has_variables = || {
            let module = zerun_spirv::Module::link(&source.binaries());
            module.is_ok_and(|module| module.globals().bytes > 0)
        };
        ensure!(
            linked.get().is_none() || !has_variables(),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "modules cannot share variables by dynamic linking: build them as one module program"
        );
        program.parts.extend_from_slice(&source.parts);
    }
    let program = build(&waiting.device, &program)?;
    for module in modules {
        module.linked.get_or_init(|| program.clone());
    }
    Ok(())
}

pub(crate) fn log_text(BuildLog(text): &BuildLog, out: OutBytes) -> Result<()> {
    out.answer_text(text);
    Ok(())
}

pub(crate) fn native_binary(module: &Module, out: OutBytes) -> Result<()> {
    out.answer(&module.source.native_binary())
}

pub(crate) fn variable(
    module: &Module,
    name: &CStr,
    size: Option<&mut usize>,
    address: Option<&mut *mut c_void>,
) -> Result<()> {
    let name = name.to_string_lossy();
    let span = module.linked()?.variable(&name).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_GLOBAL_NAME,
            "the module has no variable named `{name}`"
        )
    })?;
    memory::answer_span(span, address, size);
    Ok(())
}

pub(crate) fn kernel_names(module: &Module, names: Enumeration<*const c_char>) -> Result<()> {
    names.answer(module.kernel_names.iter().map(|name| name.as_ptr()));
    Ok(())
}

pub(crate) fn properties(module: &Module, out: &mut ze_module_properties_t) -> Result<()> {
    out.flags = module
        .import
        .as_ref()
        .map_or(0, |_| ZE_MODULE_PROPERTY_FLAG_IMPORTS);
    Ok(())
}
