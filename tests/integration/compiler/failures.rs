//! A kernel that traps fails its launch, and one that is refused fails alone.

use std::process::Command;
use std::{env, thread};

use zerun_test_support::output_of;

use super::{devices, kernel, launch};
use crate::front_end::from_assembly;

/// Whether this is a process for the current test alone. If not, runs the test in one.
fn is_alone() -> bool {
    const MARK: &str = "ZERUN_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let mut again = Command::new(env::current_exe().unwrap());
    let report = output_of(
        again
            .args(["--exact", thread::current().name().unwrap()])
            .env(MARK, "1"),
    );
    assert!(report.contains("1 passed"), "{report}");
    false
}

/// `failure` ends the block of the work-items whose word is not zero.
fn fails_only_where_it_is_reached(
    annotations: &str,
    declarations: &str,
    failure: &str,
    cause: &str,
) {
    let body = format!(
        "%word = OpLoad %uint %own
        %is_fine = OpIEqual %bool %word %zero
        OpBranchConditional %is_fine %fine %failing
        %failing = OpLabel
        {failure}
        %fine = OpLabel
        OpStore %own %one"
    );
    let Some(spirv) = kernel(annotations, declarations, &body) else {
        return;
    };
    // A device stays lost.
    if !is_alone() {
        return;
    }
    let mut one_fails = [0u32; 64];
    one_fails[37] = 1;
    for device in devices() {
        let module = device.module(&spirv).unwrap();
        assert_eq!(
            launch(&device, &module, "k", 64, &[0u32; 64]).unwrap(),
            [1; 64]
        );
        let error = launch(&device, &module, "k", 64, &one_fails)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause) && error.contains("`k`"), "{error}");
    }
}

#[test]
fn a_trap_fails_the_launch() {
    fails_only_where_it_is_reached(
        "OpDecorate %trap LinkageAttributes \"llvm.trap\" Import",
        "%plain = OpTypeFunction %void\n%trap = OpFunction %void None %plain\nOpFunctionEnd",
        "%nothing = OpFunctionCall %void %trap\nOpUnreachable",
        "ran into a trap",
    );
}

#[test]
fn unreachable_code_fails_the_launch() {
    fails_only_where_it_is_reached("", "", "OpUnreachable", "marked as unreachable");
}

#[test]
fn endless_recursion_fails_the_launch() {
    fails_only_where_it_is_reached(
        "",
        "%plain = OpTypeFunction %void
        %again = OpFunction %void None %plain
        %again_start = OpLabel
        %deeper = OpFunctionCall %void %again
        OpReturn
        OpFunctionEnd",
        "%nothing = OpFunctionCall %void %again\nOpReturn",
        "stack",
    );
}

#[test]
fn a_refused_kernel_leaves_its_neighbours_usable() {
    let module = |others: &str| {
        from_assembly(&format!(
            "OpCapability Kernel
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %rounds \"rounds\"
            {others}
            OpExecutionMode %rounds RoundingModeRTZ 32
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %rounds = OpFunction %void None %signature
            %rounds_start = OpLabel
            OpReturn
            OpFunctionEnd
            %plain = OpFunction %void None %signature
            %plain_start = OpLabel
            OpReturn
            OpFunctionEnd"
        ))
    };
    let (Some(alone), Some(both)) = (module(""), module("OpEntryPoint Kernel %plain \"plain\""))
    else {
        return;
    };
    for device in devices() {
        let module = device.module(&both).unwrap();
        module.kernel("plain").unwrap();
        for error in [
            module.kernel("rounds").unwrap_err(),
            device.module(&alone).unwrap_err(),
        ] {
            let error = error.to_string();
            assert!(
                error.contains("RoundingModeRTZ, in kernel `rounds`"),
                "{error}"
            );
        }
    }
}
