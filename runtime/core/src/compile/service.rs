//! Builds a kernel for one machine, or reads it from the cache.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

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
    /// Of all that its kernels are translated from, once that is needed.
    pub digest: OnceLock<blake3::Hash>,
}

impl ProgramSource {
    fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| {
            let part = |(index, spirv): (_, &Cow<'_, [u8]>)| {
                (blake3::hash(spirv), self.module.shares_variables(index))
            };
            let parts: Vec<_> = self.binaries.iter().enumerate().map(part).collect();
            digest(&(parts, &self.constants))
        })
    }
}

/// A kernel as an object file or as PTX.
#[derive(Clone)]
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
pub(crate) struct Build(Stage);

enum Stage {
    /// The cache knew the very module.
    Cached(Artifact),
    Translated {
        interface: Interface,
        front: Arc<LazyLock<Result<Front>, MakeFront>>,
        code: Job<Vec<u8>>,
    },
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
        zerun_spirv::Module::measure_stack();
    }
}

impl Compiler {
    /// Translates the kernel at this index, which finds most reasons to refuse it. That takes longer
    /// than all the rest of a cached kernel, so the cache also has a shortcut from the whole source.
    pub fn begin(&self, source: &ProgramSource, kernel: usize, target: Target) -> Result<Build> {
        let shortcut = Cache::get().map(|_| self.cache_key(&(source.digest(), kernel, target)));
        if let Some(artifact) = shortcut.and_then(Artifact::follow) {
            return Ok(Build(Stage::Cached(artifact)));
        }
        let translated = source.module.translate(kernel, &source.constants, target)?;
        let (compiler, name) = (self.clone(), source.module.kernels()[kernel].name.clone());
        let interface = translated.interface().clone();
        let make: MakeFront = Box::new(move || compiler.front(translated, &name, target, shortcut));
        let front = Arc::new(LazyLock::new(make));
        let shared = Arc::clone(&front);
        let code = Job::new(move || {
            let rest = forced(&shared)?.rest.lock().take();
            rest.expect("a job runs once")()
        });
        Ok(Build(Stage::Translated {
            interface,
            front,
            code,
        }))
    }

    /// Reads the kernel from the cache, or prepares to compile it and write it there.
    fn front(
        self,
        translated: Translated,
        kernel: &str,
        target: Target,
        shortcut: Option<blake3::Hash>,
    ) -> Result<Front> {
        // It covers only what the kernel reaches, so editing one leaves its neighbours in the cache.
        let key = self.cache_key(&translated);
        if let Some((cache, shortcut)) = Cache::get().zip(shortcut) {
            cache.write(&shortcut, key.as_bytes());
        }
        if let Some(Artifact { interface, code }) = Artifact::read(key) {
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
            Target::Ptx(_) => Output::Assembly,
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

    /// Adds all else that the code depends on, so an entry of another release is never found.
    fn cache_key(&self, kernel: &impl Hash) -> blake3::Hash {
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
        if let Stage::Translated { code, .. } = &self.0 {
            code.start_ahead();
        }
    }

    /// At least what the kernel's source tells. It compiles nothing.
    pub fn translated(&self) -> &Interface {
        match &self.0 {
            Stage::Cached(Artifact { interface, .. }) | Stage::Translated { interface, .. } => {
                interface
            }
        }
    }

    /// It does not wait for LLVM.
    pub fn interface(&self) -> Result<&Interface> {
        match &self.0 {
            Stage::Cached(artifact) => Ok(&artifact.interface),
            Stage::Translated { front, .. } => Ok(&forced(front)?.interface),
        }
    }

    pub fn finish(&self) -> Result<Artifact> {
        let note = |is_cached: bool| _ = tracing::Span::current().record("cached", is_cached);
        match &self.0 {
            Stage::Cached(artifact) => {
                note(true);
                Ok(artifact.clone())
            }
            Stage::Translated { front, code, .. } => {
                let front = forced(front)?;
                note(front.is_cached);
                Ok(Artifact {
                    interface: front.interface.clone(),
                    code: code.wait()?.clone(),
                })
            }
        }
    }
}

fn forced(front: &LazyLock<Result<Front>, MakeFront>) -> Result<&Front> {
    (**front).as_ref().map_err(Clone::clone)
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

    fn follow(shortcut: blake3::Hash) -> Option<Self> {
        Self::read(blake3::Hash::from_slice(&Cache::get()?.read(&shortcut)?).ok()?)
    }

    fn read(key: blake3::Hash) -> Option<Self> {
        let entry = Cache::get()?.read(&key)?;
        let mut parts = entry.splitn(2, |&byte| byte == b'\n');
        Some(Self {
            interface: serde_json::from_slice(parts.next()?).ok()?,
            code: parts.next()?.to_vec(),
        })
    }
}
