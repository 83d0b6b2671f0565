//! The functions of LLVM's C API that zerun calls. All have been stable from version 15 on.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// Any of LLVM's opaque references.
pub(super) type Ref = *mut c_void;
pub(super) type DiagnosticHandler = extern "C" fn(info: Ref, context: *mut c_void);
pub(super) type ErrorReporter = extern "C" fn(context: *mut c_void, error: Ref);
pub(super) type LinkerCreator =
    extern "C" fn(context: *mut c_void, session: Ref, triple: Text) -> Ref;

pub(super) const SEVERITY_ERROR: c_int = 0;
pub(super) const VERIFIER_RETURNS_STATUS: c_int = 2;
pub(super) const LEVEL_DEFAULT: c_int = 2;
pub(super) const LEVEL_AGGRESSIVE: c_int = 3;
pub(super) const RELOC_DEFAULT: c_int = 0;
pub(super) const RELOC_STATIC: c_int = 1;
pub(super) const RELOC_PIC: c_int = 2;
pub(super) const CODE_MODEL_DEFAULT: c_int = 0;
pub(super) const CODE_MODEL_LARGE: c_int = 6;
pub(super) const FILE_ASSEMBLY: c_int = 0;
pub(super) const FILE_OBJECT: c_int = 1;

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// # Safety
            /// The library is LLVM, and outlives the result.
            pub unsafe fn find_in(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is the one that LLVM's headers declare.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

type Text = *const c_char;
type OwnedText = *mut c_char;

functions! {
    fn LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    fn LLVMDisposeMessage(OwnedText);
    fn LLVMGetErrorMessage(Ref) -> OwnedText;
    fn LLVMDisposeErrorMessage(OwnedText);
    fn LLVMGetHostCPUName() -> OwnedText;
    fn LLVMGetHostCPUFeatures() -> OwnedText;

    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Ref;
    fn LLVMGetBufferStart(Ref) -> *const u8;
    fn LLVMGetBufferSize(Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(Ref);

    fn LLVMContextCreate() -> Ref;
    fn LLVMContextDispose(Ref);
    fn LLVMContextSetDiagnosticHandler(Ref, DiagnosticHandler, *mut c_void);
    fn LLVMGetDiagInfoSeverity(Ref) -> c_int;
    fn LLVMGetDiagInfoDescription(Ref) -> OwnedText;
    fn LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut OwnedText) -> c_int;
    fn LLVMVerifyModule(Ref, c_int, *mut OwnedText) -> c_int;
    fn LLVMPrintModuleToString(Ref) -> OwnedText;

    fn LLVMGetTargetFromTriple(Text, *mut Ref, *mut OwnedText) -> c_int;
    fn LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    fn LLVMDisposeTargetMachine(Ref);
    fn LLVMCreateTargetDataLayout(Ref) -> Ref;
    fn LLVMCopyStringRepOfTargetData(Ref) -> OwnedText;
    fn LLVMDisposeTargetData(Ref);
    fn LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut OwnedText, *mut Ref) -> c_int;

    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMDisposePassBuilderOptions(Ref);
    fn LLVMPassBuilderOptionsSetLoopVectorization(Ref, c_int);
    fn LLVMPassBuilderOptionsSetSLPVectorization(Ref, c_int);
    fn LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;

    fn LLVMOrcCreateLLJITBuilder() -> Ref;
    fn LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(Ref, LinkerCreator, *mut c_void);
    fn LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(Ref) -> Ref;
    fn LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(Ref, Ref);
    fn LLVMCreateGDBRegistrationListener() -> Ref;
    fn LLVMOrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    fn LLVMOrcDisposeLLJIT(Ref) -> Ref;
    fn LLVMOrcLLJITGetExecutionSession(Ref) -> Ref;
    fn LLVMOrcExecutionSessionSetErrorReporter(Ref, ErrorReporter, *mut c_void);
    fn LLVMOrcLLJITGetMainJITDylib(Ref) -> Ref;
    fn LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(*mut Ref, Text, c_char, Ref, Ref) -> Ref;
    fn LLVMOrcJITDylibAddGenerator(Ref, Ref);
    fn LLVMOrcLLJITAddObjectFile(Ref, Ref, Ref) -> Ref;
    fn LLVMOrcLLJITLookup(Ref, *mut u64, Text) -> Ref;
}

/// The major version, or None before 15.
///
/// # Safety
/// The library is LLVM.
pub(super) unsafe fn version(library: &Library) -> Option<u32> {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
    // SAFETY: the type is the one that LLVM's headers declare, and the other symbol is not used.
    unsafe {
        let Ok(get_version) = library.get::<GetVersion>("LLVMGetVersion") else {
            // That function came with 16, and this one with 15.
            let newest = library.get::<Ref>("LLVMOrcExecutionSessionLookup");
            return newest.is_ok().then_some(15);
        };
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        get_version(&mut major, &mut minor, &mut patch);
        Some(major)
    }
}
