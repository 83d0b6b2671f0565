//! Modules and their build logs.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use spirv::Capability;
use zerun_core::ModulePart;

use super::module_source::ModuleSource;
use super::{Context, Device, answer, fingerprint, memory};
use crate::abi::{Enumeration, OutBytes, Shared};
use crate::error::{Result, ensure, refusal};

pub(crate) struct Module {
    device: Shared<Device>,
    source: Arc<ModuleSource>,
    uuid: OnceLock<[u8; 16]>,
    kernel_names: Vec<CString>,
    /// An import that the module cannot resolve by itself.
    import: Option<String>,
    /// Empty while the module waits to be linked.
    linked: OnceLock<Linked>,
}

/// A module within a program.
struct Linked {
    /// Shows only the module's own kernels and variables.
    own: zerun_core::Module,
    /// The other modules that it was linked with, which it may call.
    libraries: Vec<Member>,
}

/// A module to link, and where it has its variables if it has been linked before.
#[derive(Clone)]
struct Member {
    source: Arc<ModuleSource>,
    loaded: Option<zerun_core::Module>,
}

pub(crate) struct BuildLog(String);

impl Module {
    fn new(device: Shared<Device>, source: ModuleSource) -> Result<Self> {
        use {zerun_core::Error::Spirv, zerun_spirv::Error::Unresolved};
        let source = Arc::new(source);
        let alone = Member {
            source: Arc::clone(&source),
            loaded: None,
        };
        let (kernel_names, import, linked) = match build(&device, &[alone]) {
            Ok(own) => (
                names(own.kernels()),
                None,
                Linked {
                    own,
                    libraries: Vec::new(),
                }
                .into(),
            ),
            Err(crate::error::Error::Core(Spirv(Unresolved(import)))) => {
                let module = zerun_spirv::Module::link(&source.binaries())?;
                (names(module.kernels()), Some(import), OnceLock::new())
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            device,
            source,
            uuid: OnceLock::new(),
            kernel_names,
            import,
            linked,
        })
    }

    pub fn linked(&self) -> Result<&zerun_core::Module> {
        self.linked.get().map(|linked| &linked.own).ok_or_else(|| {
            let import = self.import.as_deref().unwrap_or_default();
            refusal!(
                ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED,
                "the module imports `{import}`, and is not linked to one that exports it"
            )
        })
    }

    pub fn uuid(&self) -> [u8; 16] {
        *self
            .uuid
            .get_or_init(|| fingerprint(&self.source.native_binary()))
    }
}

fn names<'a>(kernels: impl IntoIterator<Item = &'a zerun_spirv::Kernel>) -> Vec<CString> {
    let names = kernels
        .into_iter()
        .map(|kernel| CString::new(&*kernel.name));
    names.map(std::result::Result::unwrap_or_default).collect()
}

fn build(device: &Device, members: &[Member]) -> Result<zerun_core::Module> {
    let features = [
        (Capability::Float64, device.has_fp64()),
        (Capability::ImageBasic, device.images().is_some()),
    ];
    for (capability, is_present) in features {
        ensure!(
            is_present
                || !members
                    .iter()
                    .any(|member| member.source.declares(capability)),
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            "the module needs the capability {capability:?}, which the device lacks"
        );
    }
    let parts = members.iter().flat_map(|Member { source, loaded }| {
        source
            .parts
            .iter()
            .enumerate()
            .map(|(index, (spirv, constants))| ModulePart {
                spirv,
                constants: constants.clone(),
                loaded_in: loaded.as_ref().map(|module| (module, index)),
            })
    });
    Ok(zerun_core::Module::link(&device.core, parts.collect())?)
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

/// Builds one program of all the modules, which those that were waiting for it then share. The
/// others come first and keep their variables, so that there is only ever one of each.
fn link_together(modules: &[&Module]) -> Result<()> {
    let Some(waiting) = modules.iter().find(|module| module.linked.get().is_none()) else {
        return Ok(());
    };
    let mut members = Vec::<Member>::new();
    for Module { source, linked, .. } in modules {
        let (source, loaded) = (
            Arc::clone(source),
            linked.get().map(|linked| linked.own.clone()),
        );
        let libraries = linked
            .get()
            .into_iter()
            .flat_map(|linked| linked.libraries.clone());
        for member in libraries.chain([Member { source, loaded }]) {
            if !members
                .iter()
                .any(|known| Arc::ptr_eq(&known.source, &member.source))
            {
                members.push(member);
            }
        }
    }
    members.sort_by_key(|member| member.loaded.is_none());
    let (program, mut first) = (build(&waiting.device, &members)?, 0);
    for Member { source, loaded } in &mut members {
        let parts = first..first + source.parts.len();
        first = parts.end;
        loaded.get_or_insert_with(|| program.narrowed_to(parts));
    }
    for module in modules {
        let is_own = |member: &Member| Arc::ptr_eq(&member.source, &module.source);
        let (own, libraries): (Vec<_>, _) = members.iter().cloned().partition(is_own);
        if let Some(own) = own.into_iter().find_map(|member| member.loaded) {
            module.linked.get_or_init(|| Linked { own, libraries });
        }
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

pub(crate) fn function(module: &Module, name: &CStr, pointer: &mut *mut c_void) -> Result<()> {
    let name = name.to_string_lossy();
    let address = module.linked()?.function(&name).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_FUNCTION_NAME,
            "the module exports no function named `{name}` that can be called indirectly"
        )
    })?;
    answer(pointer, address.0 as *mut c_void)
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
