//! Has the driver build SPIR-V.

use std::ffi::{CStr, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::Arc;

use level_zero_sys::*;
use spirv::{Decoration, Op};

use crate::{Error, Handle, Result, Session, call, tagged};

/// Any pointer may lead into an allocation beyond 4 GiB, which is not known until the launch.
const BUILD_FLAGS: &CStr = c"-ze-opt-greater-than-4GB-buffer-required";
const HEADER_WORDS: usize = 5;

/// One SPIR-V module.
pub struct Binary<'a> {
    pub spirv: &'a [u8],
    /// Specialization constants, as id and bits. The module need not declare them all.
    pub constants: Vec<(u32, u64)>,
}

impl Binary<'_> {
    fn declared_ids(&self) -> Vec<u32> {
        let words = self.spirv.as_chunks().0.iter();
        let words: Vec<u32> = words.map(|&word| u32::from_le_bytes(word)).collect();
        let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
        let mut ids = Vec::new();
        while let Some(&first) = rest.first()
            && let Some(instruction) = rest.split_off(..(first as usize >> 16).max(1))
        {
            if let [_, _, decoration, id] = *instruction
                && first & 0xffff == Op::Decorate as u32
                && decoration == Decoration::SpecId as u32
            {
                ids.push(id);
            }
        }
        ids
    }

    /// Drivers refuse an id that the module lacks, and read as many low bytes as each constant has.
    fn ids_and_values(&self) -> (Vec<u32>, Vec<*const c_void>) {
        let declared = self.declared_ids();
        let given = self
            .constants
            .iter()
            .filter(|(id, _)| declared.contains(id));
        given
            .map(|(id, bits)| (*id, from_ref(bits).cast::<c_void>()))
            .unzip()
    }
}

/// One or more binaries, linked and built for a device.
pub struct Module {
    handle: Handle<_ze_module_handle_t>,
    session: Arc<Session>,
}

impl Module {
    pub fn build(session: &Arc<Session>, binaries: &[Binary<'_>]) -> Result<Arc<Self>> {
        let mut given: Vec<_> = binaries.iter().map(Binary::ids_and_values).collect();
        let describe = |(ids, values): &mut (Vec<u32>, Vec<_>)| ze_module_constants_t {
            numConstants: ids.len() as u32,
            pConstantIds: ids.as_ptr(),
            pConstantValues: values.as_mut_ptr(),
        };
        let constants: Vec<_> = given.iter_mut().map(describe).collect();
        let or_null = |it: &ze_module_constants_t| match it.numConstants {
            0 => null(),
            _ => from_ref(it),
        };
        let mut constants: Vec<_> = constants.iter().map(or_null).collect();
        let sizes: Vec<_> = binaries.iter().map(|binary| binary.spirv.len()).collect();
        let mut starts: Vec<_> = binaries
            .iter()
            .map(|binary| binary.spirv.as_ptr())
            .collect();
        let mut flags = vec![BUILD_FLAGS.as_ptr(); binaries.len()];

        let mut wanted = tagged!(
            ze_module_desc_t,
            ZE_STRUCTURE_TYPE_MODULE_DESC,
            format: ZE_MODULE_FORMAT_IL_SPIRV,
            inputSize: sizes.first().copied().unwrap_or(0),
            pInputModule: starts.first().copied().unwrap_or(null()),
            pBuildFlags: BUILD_FLAGS.as_ptr(),
            pConstants: constants.first().copied().unwrap_or(null()),
        );
        let several = tagged!(
            ze_module_program_exp_desc_t,
            ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
            count: binaries.len() as u32,
            inputSizes: sizes.as_ptr(),
            pInputModules: starts.as_mut_ptr(),
            pBuildFlags: flags.as_mut_ptr(),
            pConstants: constants.as_mut_ptr(),
        );
        if binaries.len() > 1 {
            wanted.pNext = (&raw const several).cast();
        }
        Ok(Arc::new(Self {
            // SAFETY: all that the descriptor points to is live.
            handle: unsafe { create(session, &wanted) }?,
            session: Arc::clone(session),
        }))
    }

    pub fn raw(&self) -> ze_module_handle_t {
        self.handle.raw()
    }

    pub fn session(&self) -> &Session {
        &self.session
    }
}

unsafe fn create(
    session: &Session,
    wanted: &ze_module_desc_t,
) -> Result<Handle<_ze_module_handle_t>> {
    let _span = tracing::debug_span!("compile", bytes = wanted.inputSize).entered();
    let (context, device, mut log) = (session.context(), session.device(), null_mut());
    // SAFETY: the caller vouches for the descriptor, and the log is taken once.
    unsafe {
        let module = Handle::create(Loader::zeModuleDestroy, |module| {
            call!(zeModuleCreate(context, device, wanted, module, &mut log))
        });
        let log = take_log(log);
        module.map_err(|error| Error { log, ..error })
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
