//! The types and operations of the IR.

use serde::{Deserialize, Serialize};

use crate::Trap;
use crate::checking::{Event, Memory};

/// Every value is one scalar: vectors, structs and arrays are taken apart on the way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The widest integer of at most `bytes`.
    pub fn integer(bytes: u64) -> Self {
        match bytes {
            0..2 => Self::I8,
            2..4 => Self::I16,
            4..8 => Self::I32,
            _ => Self::I64,
        }
    }

    /// The integer of the same size.
    pub fn as_integer(self) -> Self {
        Self::integer(self.bytes())
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = (64 - self.bits()).min(63);
        (bits << unused) as i64 >> unused
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    Undef,
    Input(Input),
    /// A block's parameter, given by the edge that was taken.
    Param,

    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    Cast(Cast),
    /// The bits of an integer from this one upwards.
    Slice(u32),
    /// Integers side by side, the first in the lowest bits.
    Join,
    Select,
    Fma,
    /// Multiplies and adds, with one rounding or two.
    Mad,
    /// A pointer plus an `I64` of bytes.
    Offset,
    PointsInto(Space),

    /// Private memory that lives as long as the work-item.
    Alloca {
        bytes: u64,
        align: u32,
    },
    /// Takes a pointer. With a count above one, only [`Op::Part`]s right behind it may use it.
    Load(Access),
    Part(u32),
    /// Takes a pointer and the elements.
    Store(Access),
    /// Takes the destination and the source.
    Copy {
        bytes: u64,
        align: u32,
    },
    /// Takes a pointer and the operands. Gives the old value.
    Atomic(Atomic),
    Prefetch,
    Fence(Scope),
    /// Makes the launch fail. The work-item goes on to the end of the block.
    Trap(Trap),

    /// On a CPU, in a loop that may be waiting: lets other sub-groups run now and then.
    Pause,
    /// Waits for the whole group.
    Barrier,
    /// Waits for the lanes in its operand, a bit for each.
    LaneBarrier,
    /// Starts a collective that all lanes of the sub-group take part in.
    Reconverge,
    /// A bit for each lane that runs this instruction.
    ActiveLanes,
    /// Takes a condition and the lanes taking part. Gives a bit for each where it holds.
    Ballot,
    /// Takes a value, the lane to read it from, and the lanes taking part.
    Shuffle,
    /// On a CPU, where only one lane runs: that lane's operand, which makes it uniform.
    OfSoleLane,
    /// Asks for the loop around it to be unrolled so many times, or completely for 0.
    Unroll(u32),

    /// Reads a variable. Variables stand in for SSA while control flow is rearranged.
    Get(Variable),
    Set(Variable),
    /// Keeps a value in a numbered slot while the sub-group is suspended.
    Save(u32),
    Restore(u32),

    /// Takes the address of a constant variable and that of its copy in the tables. Gives the first.
    Tabulated,
    /// In a checked kernel: takes the address of a variable and its size, and gives the address.
    Object(Memory),
    /// Takes a condition, and `I64` to give the checker where it holds. Gives the lanes that it stops.
    Notify(Event),
}

impl Op {
    /// Belongs to no block and may be used anywhere.
    pub fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Input(_))
    }

    /// The result depends on the operands alone.
    pub fn is_pure(self) -> bool {
        match self {
            Self::Load(access) => access.space == Space::Constant,
            Self::Unary(_) | Self::Binary(_) | Self::Compare(_) | Self::Cast(_) => true,
            Self::Slice(_) | Self::Join | Self::Select | Self::Fma | Self::Mad => true,
            Self::Offset | Self::PointsInto(_) | Self::Part(_) => true,
            Self::Object(_) | Self::Tabulated => true,
            _ => self.is_floating(),
        }
    }

    /// Must run even if nothing uses the result.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(access) => access.hint == Hint::Volatile,
            Self::Store(_) | Self::Copy { .. } | Self::Atomic(_) | Self::Prefetch => true,
            Self::Fence(_) | Self::Trap(_) | Self::Pause | Self::Unroll(_) => true,
            Self::Barrier | Self::LaneBarrier | Self::Reconverge => true,
            Self::Set(_) | Self::Save(_) => true,
            Self::Notify(_) => true,
            _ => false,
        }
    }

    /// A right program brings all lanes of the sub-group here.
    pub fn needs_all_lanes(self) -> bool {
        matches!(self, Self::Barrier | Self::LaneBarrier | Self::Reconverge)
    }

    /// What it does depends on which lanes run it together.
    pub fn is_convergent(self) -> bool {
        self.needs_all_lanes() || matches!(self, Self::ActiveLanes | Self::Ballot | Self::Shuffle)
    }
}

/// What a work-item knows from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The packed arguments of the launch.
    Arguments,
    /// The kernel's constant data.
    Tables,
    LocalMemory,
    /// On a CPU, the private memory of the whole sub-group.
    PrivateMemory,
    LocalId(u32),
    GroupId(u32),
    SubGroupId,
    Lane,
    /// On a CPU, where to go on: 0 at the start, else the number given by `Suspend`.
    ResumePoint,
}

impl Input {
    pub fn ty(self) -> Type {
        match self {
            Self::Arguments | Self::Tables | Self::LocalMemory | Self::PrivateMemory => Type::Ptr,
            Self::LocalId(_) | Self::GroupId(_) => Type::I64,
            Self::SubGroupId | Self::Lane | Self::ResumePoint => Type::I32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Unary {
    FNeg,
    FAbs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Sqrt,
    /// Of an `F32`, or with AVX-512 of an `F64`, to within two units in the last place.
    InverseSqrt,
    /// These five are of an `F32`, and as accurate as NVIDIA's instructions. A CPU has none of them.
    NativeSqrt,
    NativeExp2,
    NativeLog2,
    NativeSin,
    NativeCos,
    Clz,
    Ctz,
    PopCount,
    BitReverse,
}

impl Unary {
    pub fn is_float(self) -> bool {
        use Unary::*;
        !matches!(self, Clz | Ctz | PopCount | BitReverse)
    }
}

/// Integer division never traps; by zero it gives some value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UMulHi,
    SMulHi,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// On NVIDIA, of `F32`, to within two units in the last place.
    NativeDiv,
    /// With AVX-512: times two to the power of a whole number, which is a float too.
    Scale,
    FMin,
    FMax,
    CopySign,
}

impl Binary {
    pub fn is_float(self) -> bool {
        use Binary::*;
        matches!(
            self,
            FAdd | FSub | FMul | FDiv | NativeDiv | Scale | FMin | FMax | CopySign
        )
    }

    pub fn is_integer_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax)
    }

    /// The bits of the value that leaves the other operand as it is, for reductions.
    pub fn identity(self, ty: Type) -> u64 {
        match self {
            Self::Mul => 1,
            Self::And | Self::UMin => ty.all_ones(),
            Self::SMin => ty.all_ones() >> 1,
            Self::SMax => !(ty.all_ones() >> 1) & ty.all_ones(),
            Self::FMul => super::float_bits(ty, 1.0),
            Self::FMin => super::float_bits(ty, f64::INFINITY),
            Self::FMax => super::float_bits(ty, f64::NEG_INFINITY),
            _ => 0,
        }
    }
}

/// The comparisons of floats are false if either operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Compare {
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    FEq,
    FNe,
    FLt,
    FLe,
    Ordered,
}

impl Compare {
    pub fn is_float(self) -> bool {
        use Compare::*;
        matches!(self, FEq | FNe | FLt | FLe | Ordered)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cast {
    ZExt,
    SExt,
    FloatResize,
    SToF,
    UToF,
    FToS,
    FToU,
    /// Between an integer and the float or pointer of the same size.
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Space {
    Generic,
    Global,
    Local,
    Private,
    /// The arguments and the tables, which nothing writes.
    Constant,
}

/// `count` elements, one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub align: u32,
    pub count: u32,
    pub hint: Hint,
}

impl Access {
    pub fn new(space: Space, align: u64) -> Self {
        Self {
            space,
            align: 1 << align.trailing_zeros().min(7),
            count: 1,
            hint: Hint::Plain,
        }
    }

    /// The same kind of access, `offset` bytes on.
    pub fn at(self, offset: u64) -> Self {
        let align = 1 << (u64::from(self.align) | offset).trailing_zeros();
        Self { align, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Hint {
    Plain,
    Volatile,
    /// Not worth caching.
    Streaming,
    /// Goes to the [mirror](crate::checking) of private memory, once that has been placed.
    Mirror,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub kind: AtomicKind,
    pub space: Space,
    /// Whom it is atomic for.
    pub scope: Scope,
    /// Whether it also orders the accesses around it.
    pub is_ordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicKind {
    Load,
    Store,
    Exchange,
    /// Takes the expected value, then the new one.
    CompareExchange,
    Update(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Scope {
    Group,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);
