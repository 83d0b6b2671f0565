//! LLVM's instructions, each with its spelling.

use std::fmt::{self, Display};

macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    )*};
}

keywords! {
    /// An instruction whose two operands and result have one type.
    Opcode {
        Add = "add",
        AddNoWrap = "add nuw",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
    }

    /// A comparison, with its instruction.
    Predicate {
        Eq = "icmp eq",
        Ne = "icmp ne",
        ULt = "icmp ult",
        ULe = "icmp ule",
        UGt = "icmp ugt",
        UGe = "icmp uge",
        SLt = "icmp slt",
        SLe = "icmp sle",
        FEq = "fcmp oeq",
        FNe = "fcmp one",
        FLt = "fcmp olt",
        FLe = "fcmp ole",
        Ordered = "fcmp ord",
    }

    /// A cast.
    Conversion {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        SiToFp = "sitofp",
        UiToFp = "uitofp",
        FpToSi = "fptosi",
        FpToUi = "fptoui",
        PtrToInt = "ptrtoint",
        IntToPtr = "inttoptr",
        BitCast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }

    /// The memory order of an atomic.
    Ordering {
        Relaxed = "monotonic",
        SequentiallyConsistent = "seq_cst",
    }
}
