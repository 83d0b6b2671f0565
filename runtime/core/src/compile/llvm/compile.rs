//! From IR text to optimised IR, assembly or an object file.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use zerun_spirv::Compiled;

use super::api::{self, Ref};
use super::machine::Architecture;
use super::{Llvm, Machine, Owned};
use crate::compile::workers;
use crate::error::{Error, Result};

/// How far to take a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// LLVM IR after LLVM's own passes.
    OptimisedIr,
    /// The CPU's assembly, or PTX.
    Assembly,
    /// An ELF object for the CPU.
    Object,
}

/// Collects errors, for which LLVM would otherwise end the process.
struct Diagnostics<'a> {
    llvm: &'a Llvm,
    errors: RefCell<Vec<String>>,
}

extern "C" fn note_diagnostic(info: Ref, diagnostics: *mut c_void) {
    // SAFETY: the diagnostics outlive the context that calls this, and `info` is live.
    unsafe {
        let Diagnostics { llvm, errors } = &*diagnostics.cast::<Diagnostics<'_>>();
        if (llvm.api.LLVMGetDiagInfoSeverity)(info) == api::SEVERITY_ERROR {
            let text = llvm.take_text((llvm.api.LLVMGetDiagInfoDescription)(info));
            errors.borrow_mut().push(text);
        }
    }
}

impl Llvm {
    pub fn compile(
        &'static self,
        kernel: &Compiled,
        machine: &Machine,
        output: Output,
    ) -> Result<Vec<u8>> {
        let _span = tracing::debug_span!("llvm", ir_bytes = kernel.llvm_ir.len()).entered();
        let (kernel, machine) = (kernel.clone(), machine.clone());
        workers::run(move || self.compile_here(&kernel, &machine, output))
    }

    fn compile_here(
        &self,
        kernel: &Compiled,
        machine: &Machine,
        output: Output,
    ) -> Result<Vec<u8>> {
        let api = &self.api;
        let target = self.target_machine(machine, kernel.interface.has_line_tables)?;
        let errors = RefCell::default();
        let diagnostics = Diagnostics { llvm: self, errors };
        // SAFETY: the context is this call's alone. It frees its module, and is dropped before the
        // diagnostics and the target machine.
        let bytes = unsafe {
            let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
            let sink = (&raw const diagnostics).cast_mut().cast();
            (api.LLVMContextSetDiagnosticHandler)(context.0, note_diagnostic, sink);
            let text = self.header(&target, machine) + &kernel.llvm_ir;
            let module = self.parse(&context, &text)?;
            self.optimise(module, &target, kernel)?;
            match output {
                Output::OptimisedIr => self.take_text((api.LLVMPrintModuleToString)(module)).into(),
                Output::Assembly => self.emit(module, &target, api::FILE_ASSEMBLY)?,
                Output::Object => self.emit(module, &target, api::FILE_OBJECT)?,
            }
        };
        match diagnostics.errors.into_inner() {
            errors if errors.is_empty() => Ok(bytes),
            errors => Err(Error::Build(errors.join("\n"))),
        }
    }

    fn target_machine(&self, machine: &Machine, has_lines: bool) -> Result<Owned> {
        self.initialise(machine.architecture.back_end())?;
        let (relocation, code_model) = match machine.architecture {
            Architecture::Ptx => (api::RELOC_DEFAULT, api::CODE_MODEL_DEFAULT),
            // That linker may put code and constants more than 2 GiB apart.
            _ if self.uses_old_linker(has_lines) => (api::RELOC_STATIC, api::CODE_MODEL_LARGE),
            _ => (api::RELOC_PIC, api::CODE_MODEL_DEFAULT),
        };
        // On x86 the highest level adds only a second scheduler, which is quadratic in a block's length.
        let level = match machine.architecture {
            Architecture::X86 => api::LEVEL_DEFAULT,
            _ => api::LEVEL_AGGRESSIVE,
        };
        let triple = c_string(machine.architecture.triple())?;
        let (processor, features) = (c_string(&machine.processor)?, c_string(&machine.features)?);
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings and the results are live, and the machine is freed once.
        unsafe {
            let failed =
                (self.api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut message);
            self.check_status(failed, message)?;
            let created = (self.api.LLVMCreateTargetMachine)(
                target,
                triple.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                level,
                relocation,
                code_model,
            );
            Ok(Owned(created, self.api.LLVMDisposeTargetMachine))
        }
    }

    /// The parser needs the data layout before it reads any type.
    fn header(&self, target: &Owned, machine: &Machine) -> String {
        // SAFETY: `target` is a target machine, and the layout and its text are new.
        let layout = unsafe {
            let layout = (self.api.LLVMCreateTargetDataLayout)(target.0);
            let layout = Owned(layout, self.api.LLVMDisposeTargetData);
            self.take_text((self.api.LLVMCopyStringRepOfTargetData)(layout.0))
        };
        let triple = machine.architecture.triple();
        format!("target datalayout = \"{layout}\" target triple = \"{triple}\" ")
    }

    unsafe fn parse(&self, context: &Owned, text: &str) -> Result<Ref> {
        let (mut module, mut message) = (null_mut(), null_mut());
        let buffer = self.buffer(text.as_bytes());
        // SAFETY: the parser frees the buffer, and the module is used only if it succeeds.
        unsafe {
            let failed =
                (self.api.LLVMParseIRInContext)(context.0, buffer, &mut module, &mut message);
            self.check_status(failed, message)?;
            let mut message = null_mut();
            let failed =
                (self.api.LLVMVerifyModule)(module, api::VERIFIER_RETURNS_STATUS, &mut message);
            self.check_status(failed, message)?;
        }
        Ok(module)
    }

    unsafe fn optimise(&self, module: Ref, target: &Owned, kernel: &Compiled) -> Result<()> {
        let (passes, vectorises) = (c_string(kernel.llvm_passes)?, kernel.is_scalar.into());
        // SAFETY: the module is valid, and the options are freed once.
        unsafe {
            let options = (self.api.LLVMCreatePassBuilderOptions)();
            let options = Owned(options, self.api.LLVMDisposePassBuilderOptions);
            (self.api.LLVMPassBuilderOptionsSetLoopVectorization)(options.0, vectorises);
            (self.api.LLVMPassBuilderOptionsSetSLPVectorization)(options.0, vectorises);
            self.check((self.api.LLVMRunPasses)(
                module,
                passes.as_ptr(),
                target.0,
                options.0,
            ))
        }
    }

    unsafe fn emit(&self, module: Ref, target: &Owned, file_type: c_int) -> Result<Vec<u8>> {
        let (mut buffer, mut message) = (null_mut(), null_mut());
        let emit = self.api.LLVMTargetMachineEmitToMemoryBuffer;
        // SAFETY: the module is valid, and the buffer is copied before it is freed.
        unsafe {
            let failed = emit(target.0, module, file_type, &mut message, &mut buffer);
            self.check_status(failed, message)?;
            let buffer = Owned(buffer, self.api.LLVMDisposeMemoryBuffer);
            let start = (self.api.LLVMGetBufferStart)(buffer.0);
            Ok(std::slice::from_raw_parts(start, (self.api.LLVMGetBufferSize)(buffer.0)).to_vec())
        }
    }

    unsafe fn check_status(&self, failed: c_int, message: *mut c_char) -> Result<()> {
        // SAFETY: the caller passes what the function that gave the status wrote.
        let message = unsafe { self.take_text(message) };
        match failed {
            0 => Ok(()),
            _ => Err(Error::Build(message)),
        }
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::Build(error.to_string()))
}
