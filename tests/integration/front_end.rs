//! Makes SPIR-V of OpenCL C, of LLVM IR and of assembly, with Debian's tools.

use std::fs;
use std::process::Command;

use zerun_test_support::{output_of, program};

/// Runs a tool, which reads the file `in` and writes the file `out`.
fn convert(tool: &str, package: &str, flags: &str, input: &[u8]) -> Option<Vec<u8>> {
    let (tool, folder) = (program(tool, package)?, tempfile::tempdir().unwrap());
    fs::write(folder.path().join("in"), input).unwrap();
    let arguments = flags.split(' ').chain(["in", "-o", "out"]);
    output_of(Command::new(tool).args(arguments).current_dir(&folder));
    Some(fs::read(folder.path().join("out")).unwrap())
}

/// At `-O0` the SPIR-V has the source's control flow and keeps its locals in memory.
pub fn from_opencl(source: &str, level: &str) -> Option<Vec<u8>> {
    let flags = format!("-S -target spir64 -cl-std=CL2.0 {level} -w -emit-llvm -x cl");
    let llvm =
        String::from_utf8(convert("clang-15", "clang-15", &flags, source.as_bytes())?).unwrap();
    from_llvm(&llvm.lines().map(without_freeze).collect::<String>())
}

pub fn from_llvm(text: &str) -> Option<Vec<u8>> {
    // The translator stops at a switch on an integer of an odd width.
    let bitcode = convert("opt-15", "llvm-15", "-passes=lowerswitch", text.as_bytes())?;
    let flags = "--spirv-ext=+SPV_INTEL_arbitrary_precision_integers";
    convert("llvm-spirv-15", "llvm-spirv-15", flags, &bitcode)
}

pub fn from_assembly(text: &str) -> Option<Vec<u8>> {
    convert(
        "spirv-as",
        "spirv-tools",
        "--target-env spv1.4",
        text.as_bytes(),
    )
}

/// This translator stops at `freeze`, which changes nothing in a kernel with no undefined value.
fn without_freeze(line: &str) -> String {
    let parts = line.split_once(" = freeze ");
    match parts.and_then(|(result, operand)| Some((result, operand.rsplit_once(' ')?))) {
        Some((result, (ty, value))) => {
            format!("{result} = select i1 true, {ty} {value}, {ty} {value}\n")
        }
        None => format!("{line}\n"),
    }
}

/// The module with `size` in place of the sub-group size that its kernels require.
pub fn with_sub_group_size(spirv: &[u8], size: u32) -> Vec<u8> {
    const EXECUTION_MODE: u32 = 4 << 16 | 16;
    const SUBGROUP_SIZE: u32 = 35;
    let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
    let mut at = 5;
    while at < words.len() {
        if let [EXECUTION_MODE, _, SUBGROUP_SIZE, required, ..] = &mut words[at..] {
            *required = size;
        }
        at += (words[at] >> 16) as usize;
    }
    bytemuck::cast_slice(&words).to_vec()
}
