//! Shows what LLVM makes of a kernel, for any target and without a device.

use zerun_spirv::{Compiled, Target};
use zerun_types::Isa;

use super::llvm::{self, Llvm, Machine, Output};
use crate::error::{Error, Result};
use crate::settings::Settings;

/// The major compute capability that PTX is shown for.
const CAPABILITY: u32 = 8;

/// Takes `kernel`, which was compiled for `target`, through LLVM just as a device would.
pub fn inspect(kernel: &Compiled, target: Target, output: Output) -> Result<Vec<u8>> {
    let llvm = Llvm::get().map_err(Error::Unsupported)?;
    let machine = match target {
        Target::Cpu(cpu) => Machine::cpu(llvm, cpu.isa),
        Target::Ptx(_) => Machine::ptx(llvm, CAPABILITY),
    };
    llvm.compile(kernel, &machine, output)
}

/// The instruction set of the `cpu` device: what `ZERUN_CPU_ISA` names, else the widest.
pub fn host_isa() -> Result<Isa> {
    let named = Settings::get().cpu_isa.clone()?;
    Ok(named.unwrap_or_else(llvm::best_isa))
}
