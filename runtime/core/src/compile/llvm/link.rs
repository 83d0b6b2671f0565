//! Links an object file into this process.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use parking_lot::Mutex;

use super::Llvm;
use super::api::Ref;
use super::machine::Architecture;
use crate::compile::workers;
use crate::error::{Error, Result};
use crate::process::exit;

/// Where the functions that LLVM makes calls to come from: `memcpy`, `fmaf`, half conversions.
const RUNTIME_LIBRARIES: [&CStr; 2] = [c"libm.so.6", c"libgcc_s.so.1"];

/// Machine code, which is unmapped when this is dropped. Each has a JIT of its own, so that symbols
/// never clash.
pub(crate) struct Linked {
    jit: Ref,
    log: Box<Log>,
    pub address: u64,
}

struct Log {
    llvm: &'static Llvm,
    errors: Mutex<Vec<Error>>,
}

// SAFETY: LLVM's JIT is thread-safe, and after linking it is only ever freed.
unsafe impl Send for Linked {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Linked {}

extern "C" fn note_error(log: *mut c_void, error: Ref) {
    // SAFETY: the log outlives the JIT that calls this, which hands the error over.
    unsafe {
        let Log { llvm, errors } = &*log.cast::<Log>();
        errors.lock().extend(llvm.check(error).err());
    }
}

extern "C" fn create_old_linker(llvm: *mut c_void, session: Ref, _triple: *const c_char) -> Ref {
    // SAFETY: the context is the process's LLVM, and the session is the new JIT's.
    unsafe {
        let api = &(*llvm.cast::<Llvm>()).api;
        (api.LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager)(session)
    }
}

extern "C" fn create_linker_for_debugger(
    llvm: *mut c_void,
    session: Ref,
    triple: *const c_char,
) -> Ref {
    let linker = create_old_linker(llvm, session, triple);
    // SAFETY: as there. The listener is one for the whole process.
    unsafe {
        let api = &(*llvm.cast::<Llvm>()).api;
        (api.LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener)(
            linker,
            (api.LLVMCreateGDBRegistrationListener)(),
        );
    }
    linker
}

impl Llvm {
    /// Before 18, the newer of LLVM's two linkers looks for LLVM's own symbols among the process's
    /// global ones, where a library that was opened privately has none. And LLVM's C interface can tell
    /// a debugger of code only with the old one.
    pub(super) fn uses_old_linker(&self, has_lines: bool) -> bool {
        self.version < 18 || has_lines
    }

    /// Links `object`, which was compiled for this processor, and finds `symbol` in it.
    /// A debugger is told of code that `has_lines`.
    pub fn link(&'static self, object: &[u8], symbol: &str, has_lines: bool) -> Result<Linked> {
        let (object, symbol) = (object.to_vec(), symbol.to_owned());
        workers::run(move || self.link_here(&object, &symbol, has_lines))
    }

    fn link_here(&'static self, object: &[u8], symbol: &str, has_lines: bool) -> Result<Linked> {
        self.initialise(Architecture::HOST.back_end())?;
        let symbol = CString::new(symbol).map_err(|error| Error::Build(error.to_string()))?;
        let api = &self.api;
        // SAFETY: the JIT takes over all that is made for it, and is freed before its log.
        unsafe {
            let (mut jit, builder) = (null_mut(), (api.LLVMOrcCreateLLJITBuilder)());
            if self.uses_old_linker(has_lines) {
                let choose = api.LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator;
                choose(
                    builder,
                    if has_lines {
                        create_linker_for_debugger
                    } else {
                        create_old_linker
                    },
                    std::ptr::from_ref(self).cast_mut().cast(),
                );
            }
            self.check((api.LLVMOrcCreateLLJIT)(&mut jit, builder))?;
            let errors = Mutex::default();
            let log = Box::new(Log { llvm: self, errors });
            let mut linked = Linked {
                jit,
                log,
                address: 0,
            };
            let session = (api.LLVMOrcLLJITGetExecutionSession)(jit);
            let sink = (&raw const *linked.log).cast_mut().cast();
            (api.LLVMOrcExecutionSessionSetErrorReporter)(session, note_error, sink);

            let library = (api.LLVMOrcLLJITGetMainJITDylib)(jit);
            for path in RUNTIME_LIBRARIES {
                let mut generator = null_mut();
                let create = api.LLVMOrcCreateDynamicLibrarySearchGeneratorForPath;
                self.check(create(
                    &mut generator,
                    path.as_ptr(),
                    0,
                    null_mut(),
                    null_mut(),
                ))?;
                (api.LLVMOrcJITDylibAddGenerator)(library, generator);
            }
            self.check((api.LLVMOrcLLJITAddObjectFile)(
                jit,
                library,
                self.buffer(object),
            ))?;
            let found = (api.LLVMOrcLLJITLookup)(jit, &mut linked.address, symbol.as_ptr());
            // The look-up only says that linking failed. The log says why.
            let found = self.check(found);
            found.map_err(|error| linked.log.errors.lock().pop().unwrap_or(error))?;
            Ok(linked)
        }
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        let llvm = self.log.llvm;
        if !exit::is_exiting() {
            // SAFETY: LLVM's statics are still there, and nothing runs the code any more.
            _ = unsafe { llvm.check((llvm.api.LLVMOrcDisposeLLJIT)(self.jit)) };
        }
    }
}
