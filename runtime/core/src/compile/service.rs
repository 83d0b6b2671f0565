//! Builds a kernel for one machine, or reads it from the cache.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use zerun_spirv::{Interface, Specialization, Target};

use super::cache::Cache;
use super::llvm::{Llvm, Machine, Output};
use crate::error::Result;

/// SPIR-V modules that make up one program.
pub(crate) struct ProgramSource {
    pub binaries: Vec<Cow<'static, [u8]>>,
    pub module: Arc<zerun_spirv::Module>,
    /// For each of the binaries.
    pub constants: Vec<Specialization>,
    /// Whether a kernel may touch an allocation that none of its arguments points into.
    pub follows_stored_pointers: bool,
    /// Of the binaries, once a kernel has been built.
    pub digest: OnceLock<blake3::Hash>,
}

/// A kernel as an object file or as PTX.
pub(crate) struct Artifact {
    pub interface: Interface,
    pub code: Vec<u8>,
}

/// Builds kernels for one machine.
pub(crate) struct Compiler {
    pub llvm: &'static Llvm,
    pub machine: Machine,
}

impl Compiler {
    /// Reads the kernel from the cache, or compiles it and writes it there.
    pub fn build(&self, source: &ProgramSource, kernel: &str, target: Target) -> Result<Artifact> {
        let key = self.cache_key(source, kernel, target);
        let cached = Cache::get().and_then(|cache| Artifact::decode(&cache.read(&key)?));
        tracing::Span::current().record("cached", cached.is_some());
        if let Some(artifact) = cached {
            return Ok(artifact);
        }

        let compiled = source.module.compile(kernel, &source.constants, target)?;
        for remark in &compiled.remarks {
            tracing::debug!(kernel, remark);
        }
        let output = match target {
            Target::Cpu(_) => Output::Object,
            Target::Ptx => Output::Assembly,
        };
        let code = self.llvm.compile(&compiled, &self.machine, output)?;
        let interface = compiled.interface;
        let artifact = Artifact { interface, code };
        if let Some((cache, entry)) = Cache::get().zip(artifact.encode()) {
            cache.write(&key, &entry);
        }
        Ok(artifact)
    }

    /// Covers all that the code depends on, so an entry of another release is never found.
    fn cache_key(&self, source: &ProgramSource, kernel: &str, target: Target) -> blake3::Hash {
        let release = env!("CARGO_PKG_VERSION");
        let compilers = (
            release,
            zerun_spirv::Module::COMPILER_FINGERPRINT,
            &self.llvm.identity,
        );
        let binaries = source.digest.get_or_init(|| digest(&source.binaries));
        digest(&(
            compilers,
            binaries,
            &source.constants,
            kernel,
            target,
            &self.machine,
        ))
    }
}

fn digest(value: &impl Hash) -> blake3::Hash {
    struct Blake3(blake3::Hasher);

    impl Hasher for Blake3 {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            bytemuck::pod_read_unaligned(&self.0.finalize().as_bytes()[..8])
        }
    }

    let mut hasher = Blake3(blake3::Hasher::new());
    value.hash(&mut hasher);
    hasher.0.finalize()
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
