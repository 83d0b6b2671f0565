//! What a module may say besides its code: what is honoured, and what is safe to ignore.
//!
//! Anything that is on no list here is refused by name. Plain numbers are those that Intel's
//! translator uses for extensions that Khronos has not registered.

use std::fmt::Debug;

use spirv::{
    Capability, Decoration, ExecutionMode, FPRoundingMode, FunctionParameterAttribute, MemoryModel,
    Op,
};

use super::Instruction;
use crate::error::{Result, unsupported};

pub const DEBUG_SETS: [&str; 3] = ["DebugInfo", "OpenCL.DebugInfo.100", "SPIRV.debug"];

pub const PROVISIONAL_HOST_ACCESS: u32 = 6147;
/// `RuntimeAligned`, `InitMode`, `ImplementInCSR` and `ArgumentAttribute`.
const PROVISIONAL_HINTS: [u32; 4] = [5940, 6148, 6149, 6409];
/// Tokens and joint matrices.
const PROVISIONAL_TYPES: [u32; 3] = [6113, 6119, 6184];
/// `NamedSubgroupSize`, which asks for the device's usual size.
const PROVISIONAL_SUB_GROUP_MODE: u32 = 6446;
const PROVISIONAL_CAPABILITIES: [u32; 19] = [
    6093, 6112, 6118, 6134, 6146, 6167, 6192, 6226, 6238, 6257, 6411, 6414, 6434, 6435, 6436, 6437,
    6438, 6439, 6445,
];

fn name(known: Option<impl Debug>, number: u32) -> String {
    known.map_or(number.to_string(), |known| format!("{known:?}"))
}

/// A capability only permits instructions, types, decorations and modes, each of which is checked
/// where a kernel uses it. That cannot be said of one that is unknown.
pub fn check_capability(number: u32) -> Result<()> {
    if Capability::from_u32(number).is_none() && !PROVISIONAL_CAPABILITIES.contains(&number) {
        return Err(unsupported!("the capability {number}"));
    }
    Ok(())
}

pub fn check_memory_model(number: u32) -> Result<()> {
    match MemoryModel::from_u32(number) {
        Some(MemoryModel::OpenCL | MemoryModel::Simple) => Ok(()),
        other => Err(unsupported!("the memory model {}", name(other, number))),
    }
}

pub fn check_execution_mode(number: u32) -> Result<()> {
    use ExecutionMode::*;
    match ExecutionMode::from_u32(number) {
        Some(LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId | SubgroupSize) => Ok(()),
        // How arithmetic always is. Only an instruction's own flags let it be contracted.
        Some(
            DenormPreserve
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | FloatingPointModeIEEEINTEL
            | ContractionOff,
        ) => Ok(()),
        // Hints, permissions, and promises about the launch.
        Some(
            VecTypeHint
            | FPFastMathDefault
            | MaxWorkgroupSizeINTEL
            | MaxWorkDimINTEL
            | NoGlobalOffsetINTEL,
        ) => Ok(()),
        Some(MaximumRegistersINTEL | MaximumRegistersIdINTEL | NamedMaximumRegistersINTEL) => {
            Ok(())
        }
        Some(
            NumSIMDWorkitemsINTEL
            | SchedulerTargetFmaxMhzINTEL
            | StreamingInterfaceINTEL
            | RegisterMapInterfaceINTEL,
        ) => Ok(()),
        None if number == PROVISIONAL_SUB_GROUP_MODE => Ok(()),
        other => Err(unsupported!("the execution mode {}", name(other, number))),
    }
}

/// Whether a decoration only advises, or promises what a right kernel keeps anyway.
pub fn is_hint(number: u32) -> bool {
    use Decoration::*;
    let Some(decoration) = Decoration::from_u32(number) else {
        return PROVISIONAL_HINTS.contains(&number);
    };
    let for_fpgas = [
        RegisterALTERA..=BufferLocationALTERA,
        StallFreeALTERA..=StallFreeALTERA,
        LatencyControlLabelALTERA..=StableKernelArgumentALTERA,
        InitModeALTERA..=ImplementInRegisterMapALTERA,
    ];
    for_fpgas.iter().any(|range| range.contains(&decoration))
        || matches!(
            decoration,
            Restrict
                | Aliased
                | RestrictPointer
                | AliasedPointer
                | AliasScopeINTEL
                | NoAliasINTEL
                | Constant
                | NonWritable
                | NonReadable
                | MaxByteOffset
                | MaxByteOffsetId
                | NoSignedWrap
                | NoUnsignedWrap
                | RelaxedPrecision
                | Uniform
                | UniformId
                | NonUniform
                | UserSemantic
                | UserTypeGOOGLE
                | ReferencedIndirectlyINTEL
                | StackCallINTEL
                | CacheControlLoadINTEL
                | CacheControlStoreINTEL
        )
}

pub fn decoration_name(number: u32) -> String {
    format!(
        "the decoration {}",
        name(Decoration::from_u32(number), number)
    )
}

/// What to call a decoration, given its kind and operands, unless it is honoured or a hint.
pub fn refused_decoration(decoration: Instruction<'_>) -> Result<Option<String>> {
    use Decoration::*;
    let number = decoration.word(0)?;
    let is_understood = match Decoration::from_u32(number) {
        Some(FuncParamAttr) => FunctionParameterAttribute::from_u32(decoration.word(1)?).is_some(),
        Some(FPRoundingMode) => self::FPRoundingMode::from_u32(decoration.word(1)?).is_some(),
        Some(SpecId | BuiltIn | LinkageAttributes | HostAccessINTEL) => true,
        Some(CPacked | Alignment | AlignmentId | Volatile) => true,
        Some(SaturatedConversion | FPFastMathMode | NoContraction | FPMaxErrorDecorationINTEL) => {
            true
        }
        _ => number == PROVISIONAL_HOST_ACCESS || is_hint(number),
    };
    Ok((!is_understood).then(|| decoration_name(number)))
}

/// Whether an instruction only describes the source, advises, or promises.
pub fn is_ignorable(i: Instruction<'_>) -> bool {
    use Op::*;
    match i.op() {
        Nop => i.opcode == Nop as u32,
        Source | SourceContinued | SourceExtension | MemberName | ModuleProcessed | Line
        | NoLine => true,
        // An extension only permits, as a capability does. A group matters through its targets.
        Extension | DecorationGroup => true,
        SelectionMerge | AssumeTrueKHR | LifetimeStart | LifetimeStop => true,
        AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => true,
        // Inline assembly is refused where it is called.
        AsmTargetINTEL | AsmINTEL => true,
        _ => false,
    }
}

/// A type that is not supported is refused where a kernel uses it.
pub fn declares_type(i: Instruction<'_>) -> bool {
    use Op::*;
    i.op().is_type()
        || matches!(
            i.op(),
            TypeCooperativeMatrixKHR
                | TypeBufferSurfaceINTEL
                | TypeVmeImageINTEL
                | TypeTaskSequenceALTERA
        )
        || (TypeAvcImePayloadINTEL..=TypeAvcSicResultINTEL).contains(&i.op())
        || PROVISIONAL_TYPES.contains(&i.opcode)
}

/// The same holds for a constant or a program-scope variable.
pub fn declares_value(i: Instruction<'_>) -> bool {
    use Op::*;
    i.op().is_constant()
        || matches!(
            i.op(),
            Variable | Undef | ConstantFunctionPointerINTEL | ConstantPipeStorage
        )
}
