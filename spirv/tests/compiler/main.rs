//! What the compiler says about modules. The conformance suite runs the code that it makes.

mod branches;
mod damaged;
mod effort;
mod honoured;
mod interface;
mod ptx;
mod refusals;
mod remarks;

use std::fs;
use std::process::Command;

use zerun_spirv::{Compiled, CpuTarget, Error, Module, Target};
use zerun_test_support::{output_of, program, root};
use zerun_types::Isa;

fn cpu() -> Target {
    Target::Cpu(CpuTarget::new(Isa::Avx2, 8, [64, 1, 1]))
}

/// Compiles the kernel `k` for the CPU.
fn compile(spirv: &[u8]) -> Result<Compiled, Error> {
    Module::parse(spirv)?.compile("k", &[], cpu())
}

fn from_opencl(source: &str) -> Option<Vec<u8>> {
    program("clang-15", "clang-15")?;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cl");
    fs::write(&file, source).unwrap();
    output_of(Command::new(root().join("builtins/regenerate")).arg(&file));
    Some(fs::read(file.with_extension("spv")).unwrap())
}

/// A module with these declarations, whose kernel `k` has this body. It need not be valid.
fn from_assembly(declarations: &str, body: &str) -> Option<Vec<u8>> {
    let assembler = program("spirv-as", "spirv-tools")?;
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "OpCapability Kernel\nOpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"
        %void = OpTypeVoid\n%uint = OpTypeInt 32 0\n%plain = OpTypeFunction %void
        %one = OpConstant %uint 1\n{declarations}
        %k = OpFunction %void None %plain\n%start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
    );
    fs::write(folder.path().join("k.txt"), text).unwrap();
    output_of(Command::new(assembler).arg("k.txt").current_dir(&folder));
    Some(fs::read(folder.path().join("out.spv")).unwrap())
}
