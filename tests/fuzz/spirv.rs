//! Any bytes as a SPIR-V module, through to LLVM IR.

#![no_main]

use zerun_spirv::{CpuTarget, Error, Module, Target};
use zerun_types::{Isa};

fn compile(spirv: &[u8]) -> Result<(), Error> {
    let module = Module::parse(spirv)?;
    module.check_imports(&[])?;
    module.initial_globals(1 << 20, &[])?;
    let cpu = Target::Cpu(CpuTarget::new(Isa::Avx2, 8, [64, 1, 1]));
    // One kernel keeps a run short; mutation reaches the others.
    let kernels = module.kernels();
    if let Some(kernel) = kernels.get(spirv.len() / 4 % kernels.len().max(1)) {
        module.compile(&kernel.name, &[], cpu)?;
        module.compile(&kernel.name, &[], Target::ptx(32, [1; 3]))?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|spirv: &[u8]| {
    if let Err(Error::Internal(bug)) = compile(spirv) {
        panic!("{bug}");
    }
});
