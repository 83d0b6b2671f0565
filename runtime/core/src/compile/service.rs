//! Builds a kernel for one machine, or reads it from the cache.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use zerun_spirv::{Interface, Specialization, Target, Translated};

use super::cache::Cache;
use super::llvm::{Llvm, Machine, Output};
use super::workers::Job;
use crate::error::Result;
use crate::process::fork;

/// SPIR-V modules that make up one program.
pub(crate) struct ProgramSource {
    pub binaries: Vec<Cow<'static, [u8]>>,
    pub module: Arc<zerun_spirv::Module>,
    /// For each of the binaries.
    pub constants: Vec<Specialization>,
    /// Whether a kernel may touch an allocation that none of its arguments points into.
    pub follows_stored_pointers: bool,
    /// What the user chose for the kernels that require no size.
    pub sub_group_size: Option<u32>,
}

/// A kernel as an object file or as PTX.
pub(crate) struct Artifact {
    pub interface: Interface,
    pub code: Vec<u8>,
}

/// Builds kernels for one machine.
#[derive(Clone)]
pub(crate) struct Compiler {
    pub llvm: &'static Llvm,
    pub machine: Machine,
}

/// A kernel on its way to machine code. Each step is taken once, by whoever needs it first.
pub(crate) struct Build {
    front: Arc<LazyLock<Result<Front>, MakeFront>>,
    code: Job<Vec<u8>>,
}

type MakeFront = Box<dyn FnOnce() -> Result<Front> + Send>;

/// What is known before LLVM runs.
struct Front {
    interface: Interface,
    is_cached: bool,
    /// Gives the code.
    rest: Mutex<Option<MakeCode>>,
}

type MakeCode = Box<dyn FnOnce() -> Result<Vec<u8>> + Send>;

/// Starts what the first kernel would otherwise wait for, for a program that will have some.
pub fn warm_up_compiler() {
    static WARM_UP: LazyLock<Job<()>> = LazyLock::new(|| {
        Job::new(|| {
            zerun_spirv::Module::read_library();
            Ok(())
        })
    });
    if !fork::is_unusable_child() {
        WARM_UP.start_ahead();
    }
}

impl Compiler {
    /// Translates the kernel at this index, which finds most reasons to refuse it.
    pub fn begin(&self, source: &ProgramSource, kernel: usize, target: Target) -> Result<Build> {
        let translated = source.module.translate(kernel, &source.constants, target)?;
        let (compiler, name) = (self.clone(), source.module.kernels()[kernel].name.clone());
        let make: MakeFront = Box::new(move || compiler.front(translated, &name, target));
        let front = Arc::new(LazyLock::new(make));
        let shared = Arc::clone(&front);
        let code = Job::new(move || {
            let rest = (**shared)
                .as_ref()
                .map_err(Clone::clone)?
                .rest
                .lock()
                .take();
            rest.expect("a job runs once")()
        });
        Ok(Build { front, code })
    }

    /// Reads the kernel from the cache, or prepares to compile it and write it there.
    fn front(self, translated: Translated, kernel: &str, target: Target) -> Result<Front> {
        let key = self.cache_key(&translated);
        if let Some(Artifact { interface, code }) =
            Cache::get().and_then(|cache| Artifact::decode(&cache.read(&key)?))
        {
            return Ok(Front {
                interface,
                is_cached: true,
                rest: Mutex::new(Some(Box::new(|| Ok(code)))),
            });
        }
        let compiled = translated.compile()?;
        for remark in &compiled.remarks {
            tracing::debug!(kernel, remark);
        }
        let output = match target {
            Target::Cpu(_) => Output::Object,
            Target::Ptx { .. } => Output::Assembly,
        };
        let interface = compiled.interface.clone();
        let through_llvm = move || {
            let code = self.llvm.compile(&compiled, &self.machine, output)?;
            let interface = compiled.interface;
            let artifact = Artifact { interface, code };
            if let Some((cache, entry)) = Cache::get().zip(artifact.encode()) {
                cache.write(&key, &entry);
            }
            Ok(artifact.code)
        };
        Ok(Front {
            interface,
            is_cached: false,
            rest: Mutex::new(Some(Box::new(through_llvm))),
        })
    }

    /// Covers all that the code depends on, so an entry of another release is never found. It
    /// covers no more, so editing one kernel leaves the others of its module in the cache.
    fn cache_key(&self, kernel: &Translated) -> blake3::Hash {
        let release = env!("CARGO_PKG_VERSION");
        let compilers = (
            release,
            zerun_spirv::Module::COMPILER_FINGERPRINT,
            &self.llvm.identity,
        );
        digest(&(compilers, kernel, &self.machine))
    }
}

impl Build {
    pub fn start_ahead(&self) {
        self.code.start_ahead();
    }

    fn front(&self) -> Result<&Front> {
        (**self.front).as_ref().map_err(Clone::clone)
    }

    /// It does not wait for LLVM.
    pub fn interface(&self) -> Result<&Interface> {
        Ok(&self.front()?.interface)
    }

    pub fn finish(&self) -> Result<Artifact> {
        let front = self.front()?;
        tracing::Span::current().record("cached", front.is_cached);
        Ok(Artifact {
            interface: front.interface.clone(),
            code: self.code.wait()?.clone(),
        })
    }
}

fn digest(value: &impl Hash) -> blake3::Hash {
    /// BLAKE3 is slow on a few bytes at a time.
    struct Bytes(Vec<u8>);

    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            bytemuck::pod_read_unaligned(&blake3::hash(&self.0).as_bytes()[..8])
        }
    }

    let mut bytes = Bytes(Vec::new());
    value.hash(&mut bytes);
    blake3::hash(&bytes.0)
}

impl Artifact {
    /// A line of JSON, then the code.
    fn encode(&self) -> Option<Vec<u8>> {
        let interface = serde_json::to_vec(&self.interface).ok()?;
        Some([&interface[..], b"\n", &self.code].concat())
    }

    fn decode(entry: &[u8]) -> Option<Self> {
        let mut parts = entry.splitn(2, |&byte| byte == b'\n');
        Some(Self {
            interface: serde_json::from_slice(parts.next()?).ok()?,
            code: parts.next()?.to_vec(),
        })
    }
}
