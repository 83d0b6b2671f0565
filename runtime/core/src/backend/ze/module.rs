//! Has the driver build SPIR-V.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use level_zero_sys::*;

use super::Session;
use super::api::{Handle, call, tagged};
use crate::backend::Source;
use crate::{Error, Result};

/// Any pointer may lead into an allocation beyond 4 GiB, which is not known until the launch.
const BUILD_FLAGS: &CStr = c"-ze-opt-greater-than-4GB-buffer-required";

/// One module's constants, as the arrays that `ze_module_constants_t` points to.
struct Constants {
    ids: Vec<u32>,
    values: Vec<*const c_void>,
}

impl Constants {
    /// Drivers refuse ids that the module lacks, and read as many low bytes as each constant has.
    fn of_module(source: &Source, index: usize) -> Self {
        let declared = source.module.constant_sizes(index);
        let given = source.constants[index].iter();
        let (ids, values) = given
            .filter(|(id, _)| declared.contains_key(id))
            .map(|(id, bits)| (*id, std::ptr::from_ref(bits).cast::<c_void>()))
            .unzip();
        Self { ids, values }
    }

    fn descriptor(&mut self) -> Option<ze_module_constants_t> {
        (!self.ids.is_empty()).then_some(ze_module_constants_t {
            numConstants: self.ids.len() as u32,
            pConstantIds: self.ids.as_ptr(),
            pConstantValues: self.values.as_mut_ptr(),
        })
    }
}

pub(super) fn build(session: &Session, source: &Source) -> Result<Handle<_ze_module_handle_t>> {
    let of_module = |index| Constants::of_module(source, index);
    let mut constants: Vec<_> = (0..source.binaries.len()).map(of_module).collect();
    let descriptors: Vec<_> = constants.iter_mut().map(Constants::descriptor).collect();
    let pointer = |one: &Option<_>| one.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    let mut all_constants: Vec<_> = descriptors.iter().map(pointer).collect();

    let binaries = source.binaries.iter();
    let (sizes, mut starts): (Vec<_>, Vec<_>) = binaries.map(|b| (b.len(), b.as_ptr())).unzip();
    let mut all_flags = vec![BUILD_FLAGS.as_ptr(); sizes.len()];
    let several = tagged!(
        ze_module_program_exp_desc_t,
        ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
        count: sizes.len() as u32,
        inputSizes: sizes.as_ptr(),
        pInputModules: starts.as_mut_ptr(),
        pBuildFlags: all_flags.as_mut_ptr(),
        pConstants: all_constants.as_mut_ptr(),
    );
    let first = source.binaries.first().map_or(&[][..], |binary| binary);
    let wanted = tagged!(
        ze_module_desc_t,
        ZE_STRUCTURE_TYPE_MODULE_DESC,
        pNext: if sizes.len() > 1 { (&raw const several).cast() } else { std::ptr::null() },
        format: ZE_MODULE_FORMAT_IL_SPIRV,
        inputSize: first.len(),
        pInputModule: first.as_ptr(),
        pBuildFlags: BUILD_FLAGS.as_ptr(),
        pConstants: descriptors.first().map_or(std::ptr::null(), pointer),
    );
    // SAFETY: all that the descriptor points to is live.
    unsafe { create(session, &wanted) }
}

unsafe fn create(
    session: &Session,
    wanted: &ze_module_desc_t,
) -> Result<Handle<_ze_module_handle_t>> {
    let _span = tracing::debug_span!("compile", bytes = wanted.inputSize).entered();
    let mut log = null_mut();
    // SAFETY: the caller vouches for the descriptor, and the log is taken once.
    unsafe {
        let module = Handle::create(Loader::zeModuleDestroy, |module| {
            call!(zeModuleCreate(
                session.context(),
                session.device(),
                wanted,
                module,
                &mut log
            ))
        });
        let log = take_log(log);
        module.map_err(|error| match error {
            Error::System { .. } => Error::Build(format!("{error}\n{log}").trim_end().into()),
            error => error,
        })
    }
}

unsafe fn take_log(log: ze_module_build_log_handle_t) -> String {
    if log.is_null() {
        return String::new();
    }
    let mut size = 0;
    // SAFETY: the log is live until it is destroyed here, and the text has the size asked for.
    unsafe {
        _ = call!(zeModuleBuildLogGetString(log, &mut size, null_mut()));
        let mut text = vec![0u8; size + 1];
        _ = call!(zeModuleBuildLogGetString(
            log,
            &mut size,
            text.as_mut_ptr().cast()
        ));
        _ = call!(zeModuleBuildLogDestroy(log));
        CStr::from_bytes_until_nul(&text)
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}
