//! A parsed module, and the way from it to LLVM IR.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::{Globals, Interface, Kernel, Target};

/// Values of specialization constants: bits by id.
pub type Specialization = BTreeMap<u32, u64>;

/// One or more SPIR-V modules, read and linked.
#[derive(Debug)]
pub struct Module {
    kernels: Vec<Kernel>,
    globals: Globals,
    constant_sizes: BTreeMap<u32, u32>,
}

/// A kernel as LLVM IR.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Text for LLVM 15 and later, without a triple or a data layout.
    pub llvm_ir: String,
    /// The pipeline to give `LLVMRunPasses`.
    pub llvm_passes: &'static str,
    pub interface: Interface,
    /// What the kernel's author may want to know, such as which accesses became gathers.
    pub remarks: Vec<String>,
}

impl Module {
    /// Changes whenever the compiler's source does, for keying caches.
    pub const COMPILER_FINGERPRINT: &str = "0";

    /// Reads one module.
    pub fn parse(spirv: &[u8]) -> Result<Self> {
        Self::link(&[spirv])
    }

    /// Reads several modules, whose imports are looked up among each other's exports.
    pub fn link(_modules: &[&[u8]]) -> Result<Self> {
        Err(Error::Unsupported("reading".into()))
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The size in bytes of each specialization constant, by id.
    pub fn constant_sizes(&self) -> &BTreeMap<u32, u32> {
        &self.constant_sizes
    }

    pub fn globals(&self) -> &Globals {
        &self.globals
    }

    /// The first contents of the block of program-scope variables, were it at `address`.
    pub fn initial_globals(&self, _address: u64, _constants: &Specialization) -> Result<Vec<u8>> {
        Err(Error::Unsupported("reading".into()))
    }

    /// Finds what is malformed, unsupported or unresolved in any kernel, without compiling it.
    pub fn check(&self, _constants: &Specialization) -> Result<()> {
        Err(Error::Unsupported("checking".into()))
    }

    /// Compiles the kernel named `kernel`.
    pub fn compile(
        &self,
        _kernel: &str,
        _constants: &Specialization,
        _target: Target,
    ) -> Result<Compiled> {
        Err(Error::Unsupported("compiling".into()))
    }
}
