//! The statements of a random kernel, and their text in OpenCL C.

use std::fmt::{self, Display};

pub const INPUT_WORDS: u32 = 2048;
pub const OUTPUTS_PER_ITEM: usize = 4;
pub const VARIABLES: usize = 6;

/// One work-item of the reference. The kernel's variables have the same names.
pub struct Item<'a> {
    pub input: &'a [u32],
    pub id: u32,
    pub local_id: u32,
    pub group: u32,
    pub sub_group: u32,
    pub argument: u32,
    pub variables: [u32; VARIABLES],
    /// Always the same in the whole group.
    pub of_group: u32,
    /// Always the same in the whole sub-group.
    pub of_sub_group: u32,
    pub private: [u32; 8],
    pub outputs: [u32; OUTPUTS_PER_ITEM],
    pub byte: u8,
    /// Its share of the atomic sum.
    pub added: u32,
}

/// Text, and a closure that computes the same.
pub struct Expression(pub String, pub Box<dyn Fn(&Item) -> u32>);

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    Return,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collective {
    Sum,
    InclusiveMax,
    ExclusiveSum,
    BroadcastLast,
    Any,
    /// These and the following take whichever lanes run them.
    Ballot,
    ActiveSum,
    ActiveExclusiveSum,
    BroadcastFirst,
    /// Reads the next lane, which must run too.
    Rotate,
}

#[derive(Clone, Copy)]
pub enum LoopKind {
    For,
    /// Has no latch of its own: `continue` leads straight to the header.
    While,
    DoWhile,
}

pub enum Statement {
    /// Touches only what is the work-item's own.
    Write(String, Box<dyn Fn(&mut Item)>),
    Jump(Expression, Jump),
    If(Expression, Block, Block),
    /// Its first case falls through into the second.
    Switch(Expression, [Block; 3]),
    Loop {
        kind: LoopKind,
        counter: String,
        trips: Expression,
        body: Block,
    },
    /// A loop that starts with an inner one, so that a compiler can give both one header. Each
    /// work-item repeats `inner` until its walk through the input, from `start`, meets an even word.
    Nest {
        counter: String,
        trips: Expression,
        start: Expression,
        inner: Block,
        rest: Block,
    },
    /// A cycle of two halves, which is entered at the second where `skips` holds. It is left behind
    /// the half `last`, which all work-items therefore run equally often.
    TwoEntries {
        counter: String,
        trips: Expression,
        skips: Expression,
        halves: [Block; 2],
        last: usize,
    },
    /// Its result goes to the variable of this number.
    Collective(usize, Collective, Expression),
    /// Passes a value round the group through local memory, between barriers.
    Exchange {
        variable: usize,
        distance: usize,
        sent: Expression,
    },
    Barrier,
    SubGroupBarrier,
}

pub struct Block(pub Vec<Statement>);

impl Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|one| writeln!(f, "{one}"))
    }
}

impl Collective {
    fn call(self, x: &Expression) -> String {
        let (size, lane) = ("get_sub_group_size()", "get_sub_group_local_id()");
        match self {
            Self::Sum => format!("sub_group_reduce_add({x})"),
            Self::InclusiveMax => format!("sub_group_scan_inclusive_max({x})"),
            Self::ExclusiveSum => format!("sub_group_scan_exclusive_add({x})"),
            Self::BroadcastLast => format!("sub_group_broadcast({x}, {size} - 1)"),
            Self::Any => format!("sub_group_any({x} % 8 == 0) != 0"),
            Self::Ballot => format!("sub_group_ballot({x} % 3 != 0).x"),
            Self::ActiveSum => format!("sub_group_non_uniform_reduce_add({x})"),
            Self::ActiveExclusiveSum => format!("sub_group_non_uniform_scan_exclusive_add({x})"),
            Self::BroadcastFirst => format!("sub_group_broadcast_first({x})"),
            Self::Rotate => format!("sub_group_shuffle({x}, ({lane} + 1) % {size})"),
        }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(text, _) => f.write_str(text),
            Self::Jump(condition, jump) => {
                let word = ["break", "continue", "return"][*jump as usize];
                // A jump that a compiler knows to be taken would move the code before it out of its loop.
                write!(f, "if (!({condition}) == zero) {word};")
            }
            Self::If(condition, yes, no) => {
                write!(f, "if ({condition}) {{\n{yes}}} else {{\n{no}}}")
            }
            Self::Switch(selector, [a, b, c]) => write!(
                f,
                "switch ({selector} & 3) {{\ncase 0:;\n{a}case 1:;\n{b}break;\ncase 2:;\n{c}}}"
            ),
            Self::Loop {
                kind,
                counter: n,
                trips,
                body,
            } => {
                write!(f, "{{\nuint {n} = {trips};\n")?;
                match kind {
                    LoopKind::For => write!(f, "for (; {n}; {n}--) {{\n{body}}}\n}}"),
                    LoopKind::While => write!(f, "while ({n}--) {{\n{body}}}\n}}"),
                    LoopKind::DoWhile => write!(f, "do {{\n{body}}} while ({n}--);\n}}"),
                }
            }
            Self::Nest {
                counter: n,
                trips,
                start,
                inner,
                rest,
            } => write!(
                f,
                "{{\nuint {n} = {trips}, {n}at = {start};\ndo {{\ndo {{\n{inner}}} \
                 while (in[{n}at++ & 1023] & 1);\n{rest}}} while ({n}--);\n}}"
            ),
            Self::TwoEntries {
                counter: n,
                trips,
                skips,
                halves: [a, b],
                last,
            } => {
                write!(
                    f,
                    "{{\nuint {n} = {trips};\nif ({skips}) goto {n}b;\n{n}a:;\n{a}"
                )?;
                match last {
                    0 => write!(f, "if ({n}--) {{\n{n}b:;\n{b}goto {n}a;\n}}\n}}"),
                    _ => write!(f, "{n}b:;\n{b}if ({n}--) goto {n}a;\n}}"),
                }
            }
            Self::Collective(variable, collective, operand) => {
                let result = collective.call(operand);
                write!(
                    f,
                    "v{variable} = {result};\nout[count + id] += v{variable};"
                )
            }
            Self::Exchange {
                variable,
                distance,
                sent,
            } => write!(
                f,
                "shared[local_id] = {sent};\nbarrier(CLK_LOCAL_MEM_FENCE);\n\
                 v{variable} = shared[(local_id + {distance}) % size];\nbarrier(CLK_LOCAL_MEM_FENCE);"
            ),
            Self::Barrier => f.write_str("barrier(CLK_GLOBAL_MEM_FENCE);"),
            Self::SubGroupBarrier => f.write_str("sub_group_barrier(CLK_LOCAL_MEM_FENCE);"),
        }
    }
}
