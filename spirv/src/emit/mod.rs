//! Writes the IR as LLVM IR text that LLVM 15 and later can read.

mod access;
mod arithmetic;
mod cpu;
mod opcodes;
mod plain;
mod ptx;
mod structured;
mod types;
mod writer;

pub use cpu::emit_cpu;
pub use ptx::emit_ptx;
