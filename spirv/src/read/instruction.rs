//! The word stream of a module, and checked access to one instruction's operands.

use std::fmt;

use spirv::Op;

use crate::error::{Result, check_limit, malformed, unsupported};

pub const HEADER_WORDS: usize = 5;
const MAX_MODULE_BYTES: u64 = 256 << 20;

/// A SPIR-V id, which has a meaning only within its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// Checks the header and undoes the byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    check_limit(
        "a module's size in bytes",
        bytes.len() as u64,
        MAX_MODULE_BYTES,
    )?;
    let (chunks, rest) = bytes.as_chunks::<4>();
    let decode = match chunks.first().map(|&word| u32::from_le_bytes(word)) {
        Some(spirv::MAGIC_NUMBER) => u32::from_le_bytes,
        Some(word) if word.swap_bytes() == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err(malformed!("it does not start with SPIR-V's magic number")),
    };
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(malformed!("it is cut off after {} bytes", bytes.len()));
    }
    let words: Vec<_> = chunks.iter().map(|&word| decode(word)).collect();
    match words[1].to_be_bytes() {
        [_, 1, ..=6, _] => Ok(words),
        [_, major, minor, _] => Err(unsupported!("version {major}.{minor}")),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub opcode: u32,
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at word `at`.
    pub fn at(words: &'a [u32], at: usize) -> Result<Self> {
        let first = words.get(at).copied().unwrap_or(0);
        let operands = words.get(at + 1..at + (first >> 16) as usize);
        Ok(Self {
            opcode: first & 0xffff,
            operands: operands.ok_or_else(|| malformed!("a broken instruction at word {at}"))?,
        })
    }

    pub fn length(self) -> usize {
        self.operands.len() + 1
    }

    /// `Nop` stands for the opcodes that are newer than we are.
    pub fn op(self) -> Op {
        Op::from_u32(self.opcode).unwrap_or(Op::Nop)
    }

    /// The same instruction without its first `count` operands.
    pub fn skip(self, count: usize) -> Self {
        let operands = self.operands.get(count..).unwrap_or_default();
        Self { operands, ..self }
    }

    /// The same instruction with only its first `count` operands.
    pub fn take(self, count: usize) -> Self {
        let operands = self.operands.get(..count).unwrap_or(self.operands);
        Self { operands, ..self }
    }

    pub fn word(self, position: usize) -> Result<u32> {
        let word = self.operands.get(position).copied();
        word.ok_or_else(|| malformed!("{self} has too few operands"))
    }

    pub fn id(self, position: usize) -> Result<Id> {
        self.word(position).map(Id)
    }

    pub fn ids(self) -> impl Iterator<Item = Id> {
        self.operands.iter().copied().map(Id)
    }

    /// A literal of one word or two.
    pub fn number(self) -> Result<u64> {
        let high = self.operands.get(1).copied().unwrap_or(0);
        Ok(u64::from(high) << 32 | u64::from(self.word(0)?))
    }

    /// The string at the start of the operands.
    pub fn string(self) -> String {
        let bytes = self.operands.iter().flat_map(|word| word.to_le_bytes());
        let text: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&text).into_owned()
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Op::from_u32(self.opcode) {
            Some(op) => write!(f, "Op{op:?}"),
            None => write!(f, "the instruction with opcode {}", self.opcode),
        }
    }
}
