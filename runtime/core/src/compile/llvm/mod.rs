//! LLVM, opened at run time: IR text in, machine code or PTX out.

mod api;
mod compile;
mod link;
mod machine;
mod search;
mod shipped;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;
use parking_lot::Mutex;

use super::workers;
use crate::error::{Error, Result};
use crate::process::exit;
use crate::settings::Settings;
use api::{Api, Ref};

pub use compile::Output;
pub(crate) use link::Linked;
pub(crate) use machine::{Machine, best_isa, supports};
pub use shipped::{installed_at, shipped_llvm};

pub(crate) struct Llvm {
    api: Api,
    library: &'static Library,
    pub version: u32,
    /// Tells this build from any other, for keying caches.
    pub identity: String,
    initialised_targets: Mutex<Vec<&'static str>>,
}

impl Llvm {
    /// The process's LLVM, or why there is none and what to install.
    pub fn get() -> std::result::Result<&'static Self, String> {
        static LLVM: OnceLock<std::result::Result<Llvm, String>> = OnceLock::new();
        LLVM.get_or_init(Self::find).as_ref().map_err(String::clone)
    }

    fn find() -> std::result::Result<Self, String> {
        if let Some(path) = &Settings::get().llvm {
            return Self::open(path).map_err(|cause| {
                let path = path.display();
                format!("ZERUN_LLVM is `{path}`, which is not a usable libLLVM: {cause}")
            });
        }
        let mut candidates = shipped_llvm().into_iter().chain(search::candidates());
        let found = candidates.find_map(|path| Self::open(&path).ok());
        // Whoever names a library has chosen it. This one may have come with `rustup update`.
        if let Some(llvm) = &found
            && llvm.version > *search::VERSIONS.end()
        {
            let (version, newest) = (llvm.version, search::VERSIONS.end());
            let warning = format!(
                "LLVM {version} is newer than {newest}, the last that zerun is tested with; set \
                 ZERUN_LLVM to the library that you want"
            );
            _ = writeln!(std::io::stderr(), "zerun: warning: {warning}");
        }
        found.ok_or_else(|| {
            let oldest = search::VERSIONS.start();
            format!(
                "found no libLLVM of version {oldest} or later; install Rust with rustup, or a \
                 package such as libllvm19 (Debian, Ubuntu) or llvm-libs (Fedora, Arch), or set \
                 ZERUN_LLVM to the library's path"
            )
        })
    }

    fn open(path: &Path) -> std::result::Result<Self, String> {
        // SAFETY: opening runs the library's initialisers, and it is LLVM by its name or by the
        // user's word. It is never closed.
        let (library, version, api) = unsafe {
            let library = &*Box::leak(Box::new(Library::new(path).map_err(describe)?));
            let api = Api::find_in(library).map_err(describe)?;
            (library, api::version(library), api)
        };
        let version = version.ok_or("its version is older than 15")?;
        let identity = identify(&api).ok_or("its file cannot be read")?;
        tracing::debug!(version, identity, "opened LLVM");
        // SAFETY: the handler suits any thread.
        unsafe { (api.LLVMInstallFatalErrorHandler)(workers::on_fatal_error) };
        exit::watch();
        Ok(Self {
            api,
            library,
            version,
            identity,
            initialised_targets: Mutex::default(),
        })
    }

    /// Registers one of LLVM's back ends, such as "X86".
    fn initialise(&self, target: &'static str) -> Result<()> {
        let mut initialised = self.initialised_targets.lock();
        if initialised.contains(&target) {
            return Ok(());
        }
        for part in [
            "TargetInfo",
            "Target",
            "TargetMC",
            "AsmPrinter",
            "AsmParser",
        ] {
            let name = format!("LLVMInitialize{target}{part}");
            // SAFETY: all of these take and return nothing, and the lock keeps them apart.
            match unsafe { self.library.get::<extern "C" fn()>(name.as_str()) } {
                Ok(function) => function(),
                // NVPTX has none.
                Err(_) if part == "AsmParser" => {}
                Err(_) => {
                    return Err(Error::Unsupported(format!(
                        "this libLLVM was built without {target}; set ZERUN_LLVM to one that has it"
                    )));
                }
            }
        }
        initialised.push(target);
        Ok(())
    }

    /// # Safety
    /// `text` is null, or a message of LLVM's that nobody else frees.
    unsafe fn take_text(&self, text: *mut c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: it is a C string, and is not used after it is freed.
        unsafe {
            let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
            (self.api.LLVMDisposeMessage)(text);
            copy
        }
    }

    /// # Safety
    /// `error` is null for success, or an `LLVMErrorRef` that nobody else consumes.
    unsafe fn check(&self, error: Ref) -> Result<()> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: getting the message consumes the error, and the message is ours to free.
        unsafe {
            let text = (self.api.LLVMGetErrorMessage)(error);
            let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
            (self.api.LLVMDisposeErrorMessage)(text);
            Err(Error::Build(copy))
        }
    }

    /// A copy of `bytes` that whoever takes it must free.
    fn buffer(&self, bytes: &[u8]) -> Ref {
        let copy = self.api.LLVMCreateMemoryBufferWithMemoryRangeCopy;
        // SAFETY: the range is a live slice.
        unsafe { copy(bytes.as_ptr(), bytes.len(), c"kernel".as_ptr()) }
    }
}

/// One of LLVM's objects, and the function that frees it.
struct Owned(Ref, unsafe extern "C" fn(Ref));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: whoever made this paired the object with its destructor.
        unsafe { self.1(self.0) };
    }
}

/// What the dynamic linker said, which `libloading` keeps as the error's source.
pub(crate) fn describe(error: libloading::Error) -> String {
    let source = std::error::Error::source(&error);
    source.map_or_else(|| error.to_string(), ToString::to_string)
}

/// The path, size and time of the file that the dynamic linker chose.
fn identify(api: &Api) -> Option<String> {
    // SAFETY: the struct is plain data, and `dladdr` gives a path that is never freed.
    let path = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(api.LLVMContextCreate as _, &mut info) != 0;
        is_found.then(|| CStr::from_ptr(info.dli_fname).to_string_lossy())?
    };
    let file = std::fs::metadata(&*path).ok()?;
    Some(format!("{path} {} {}", file.size(), file.mtime()))
}
