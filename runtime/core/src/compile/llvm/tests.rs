use zerun_spirv::{Compiled, Interface};
use zerun_types::Isa;

use super::*;

fn kernel(llvm_ir: &str) -> Compiled {
    Compiled {
        llvm_ir: llvm_ir.into(),
        llvm_passes: "default<O2>",
        is_scalar: true,
        interface: Interface::default(),
        remarks: Vec::new(),
    }
}

fn link(llvm_ir: &str, isa: Isa) -> Result<Linked> {
    let llvm = Llvm::get().unwrap();
    let object = llvm.compile(&kernel(llvm_ir), &Machine::cpu(llvm, isa), Output::Object)?;
    llvm.link(&object, "f", false)
}

#[test]
fn linked_code_reaches_constants_and_the_c_libraries() {
    let llvm_ir = "
        declare double @llvm.fma.f64(double, double, double)
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
        define float @f(double %x, ptr %bytes, i64 %count) {
            call void @llvm.memset.p0.i64(ptr %bytes, i8 7, i64 %count, i1 false)
            %sum = call double @llvm.fma.f64(double %x, double 3.0, double 0.25)
            %half = fptrunc double %sum to half
            %float = fpext half %half to float
            ret float %float
        }";
    let isas = [Isa::Avx512, Isa::Avx2, Isa::Sse, Isa::Neon];
    for isa in isas.into_iter().filter(|&isa| supports(isa)) {
        let linked = link(llvm_ir, isa).unwrap();
        type Function = extern "C" fn(f64, *mut u8, usize) -> f32;
        // SAFETY: that is the function's type.
        let function = unsafe { std::mem::transmute::<usize, Function>(linked.address as _) };
        let mut bytes = [0; 300];
        assert_eq!(function(1000.0, bytes.as_mut_ptr(), bytes.len()), 3000.0);
        assert_eq!(bytes, [7; 300]);
    }
}

#[test]
fn bad_code_is_an_error_that_says_why() {
    let cases = [
        ("define void @f() { frobnicate }", "expected instruction"),
        (
            "define i8 @f() { %x = add i8 %x, 1 ret i8 %x }",
            "own value",
        ),
        (
            "define void @f() { call void asm \"frobnicate\", \"\"() ret void }",
            "frobnicate",
        ),
        (
            "declare void @absent() define void @f() { call void @absent() ret void }",
            "absent",
        ),
    ];
    for (llvm_ir, cause) in cases {
        let error = link(llvm_ir, best_isa()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn compiles_for_other_processors() {
    let llvm = Llvm::get().unwrap();
    let sum = kernel(
        "define <4 x float> @f(<4 x float> %x) { %y = fadd <4 x float> %x, %x ret <4 x float> %y }",
    );
    let cases = [
        (Machine::cpu(llvm, Isa::Neon), "v0.4s"),
        (Machine::cpu(llvm, Isa::Avx2), "vaddps"),
        (Machine::ptx(llvm, 8), ".target sm_80"),
    ];
    for (machine, expected) in cases {
        let assembly = llvm.compile(&sum, &machine, Output::Assembly).unwrap();
        assert!(String::from_utf8(assembly).unwrap().contains(expected));
    }
}

#[test]
fn a_fatal_error_is_survived() {
    let llvm = Llvm::get().unwrap();
    let foreign = "
        declare i64 @llvm.x86.rdtsc()
        define i64 @f() {
            %time = call i64 @llvm.x86.rdtsc()
            ret i64 %time
        }";
    let arm = Machine::cpu(llvm, Isa::Neon);
    let error = llvm
        .compile(&kernel(foreign), &arm, Output::Object)
        .unwrap_err();
    assert!(error.to_string().contains("llvm.x86.rdtsc"), "{error}");
    link("define void @f() { ret void }", best_isa()).unwrap();
}
