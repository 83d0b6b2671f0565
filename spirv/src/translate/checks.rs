//! What a checked kernel keeps of its source: the bounds of its variables, and its lines.

use std::collections::HashMap;

use spirv::Op as Spv;

use super::Translator;
use crate::checking::Memory;
use crate::error::Result;
use crate::ir::{Block, Op, Type, Value};
use crate::read::{Id, Instruction};

/// The number of `DebugLine` among the debugging instructions.
const DEBUG_LINE: u32 = 103;
/// A line in these says less than the line that called it.
const LIBRARY_FOLDERS: [&str; 2] = ["include/sycl/", "include/c++/"];

/// Lines are numbered as in a [`Site`](crate::checking::Site).
#[derive(Default)]
pub struct Lines {
    numbers: HashMap<String, u32>,
    /// The marker that was emitted last.
    marked: Option<(Block, u32)>,
}

impl<'p> Translator<'p, '_> {
    /// `address`, which a checked kernel may not use to reach beyond `bytes`.
    pub(super) fn object(&mut self, memory: Memory, address: Value, bytes: Value) -> Value {
        if !self.b.checked {
            return address;
        }
        self.b
            .emit(Op::Object(memory), Type::Ptr, &[address, bytes])
    }

    /// Follows the source line up to `i`, and marks where it changes.
    pub(super) fn follow_line(&mut self, i: Instruction<'_>) -> Result<()> {
        if !self.b.checked {
            return Ok(());
        }
        match i.op() {
            Spv::Line => self.set_line(i.id(0)?, i.word(1)?.into()),
            Spv::ExtInst if self.unit().is_debug_information(i)? => {
                if i.word(3)? == DEBUG_LINE {
                    self.set_line(i.id(4)?, self.unit().literal(i.id(5)?)?);
                }
            }
            _ if self.lines.numbers.is_empty() => {}
            _ => {
                let here = (self.b.block, self.frame.line);
                if self.lines.marked.replace(here) != Some(here) {
                    self.b.effect(Op::Line(here.1), &[]);
                }
            }
        }
        Ok(())
    }

    fn set_line(&mut self, file: Id, line: u64) {
        self.frame.line = self.frame.calling_line;
        let Some(file) = self.unit().file_name(file).filter(|_| line > 0) else {
            return;
        };
        let is_library = LIBRARY_FOLDERS.iter().any(|folder| file.contains(folder));
        if is_library && self.frame.calling_line != 0 {
            return;
        }
        let known = &mut self.interface.lines;
        let entry = self.lines.numbers.entry(format!("{file}:{line}"));
        self.frame.line = *entry.or_insert_with_key(|text| {
            known.push(text.clone());
            known.len() as u32
        });
    }
}
