//! What a variable's declaration asks for.

use super::{gives, kernel};

#[test]
fn a_local_variable_starts_as_its_initializer() {
    let declarations = "%local = OpTypePointer Workgroup %uint
        %count = OpVariable %local Workgroup %two";
    let body = "%old = OpAtomicIAdd %uint %count %two %zero %one
        OpControlBarrier %two %two %zero
        %total = OpLoad %uint %count
        OpStore %own %total";
    gives(
        kernel("", declarations, body),
        8192,
        &[0u32; 8192],
        &[34; 8192],
    );
}

#[test]
fn variables_are_aligned_beyond_their_block() {
    let annotations = "OpDecorate %shared Alignment 4096\nOpDecorate %private Alignment 1024";
    let declarations = "%local = OpTypePointer Workgroup %uint
        %function = OpTypePointer Function %uint
        %page = OpConstant %uint 4096
        %four = OpConstant %uint 4
        %other = OpVariable %local Workgroup
        %shared = OpVariable %local Workgroup";
    let body = "%private = OpVariable %function Function
        OpStore %other %one Volatile
        %first = OpConvertPtrToU %uint %shared
        %quarter = OpConvertPtrToU %uint %private
        %second = OpIMul %uint %quarter %four
        %both = OpBitwiseOr %uint %first %second
        OpStore %own %both Volatile
        %stored = OpLoad %uint %own Volatile
        %beyond = OpUMod %uint %stored %page
        OpStore %own %beyond";
    gives(
        kernel(annotations, declarations, body),
        64,
        &[1u32; 64],
        &[0; 64],
    );
}
