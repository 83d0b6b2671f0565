//! The source lines of debugging information. What is malformed there counts as unknown.

use spirv::Op;

use super::{Id, Instruction, Unit};

/// The numbers of instructions, which all the sets of debugging information share.
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
pub const SCOPE: u32 = 23;
pub const NO_SCOPE: u32 = 24;
const INLINED_AT: u32 = 25;
const SOURCE: u32 = 35;
pub const LINE: u32 = 103;

/// Bounds the walks along scopes and calls, which a bad module can make circular.
const MOST_LINKS: usize = 64;

pub(super) fn is_looked_up(number: u32) -> bool {
    matches!(
        number,
        FUNCTION | LEXICAL_BLOCK | DISCRIMINATOR | INLINED_AT | SOURCE
    )
}

/// A line in a scope.
pub struct SourceLine {
    pub file: Id,
    pub line: u32,
    pub scope: Option<Id>,
}

impl Unit {
    fn debugging_instruction(&self, id: Id) -> Option<Instruction<'_>> {
        self.instruction(*self.debugging.get(&id)?).ok()
    }

    /// `id` is a string, or a source file.
    pub fn text(&self, id: Id) -> Option<String> {
        let mut text = self.debugging_instruction(id)?;
        if text.op() == Op::ExtInst {
            text = self.debugging_instruction(text.id(4).ok()?)?;
        }
        (text.op() == Op::String).then(|| text.skip(1).string())
    }

    pub fn function_around(&self, mut scope: Id) -> Option<String> {
        for _ in 0..MOST_LINKS {
            let i = self.debugging_instruction(scope)?;
            scope = match i.word(3).ok()? {
                FUNCTION => return self.text(i.id(4).ok()?),
                LEXICAL_BLOCK => i.id(7).ok()?,
                _ => i.id(6).ok()?,
            };
        }
        None
    }

    /// The calls that the front end has inlined, from the innermost one on.
    pub fn inlined_calls(&self, mut at: Option<Id>) -> impl Iterator<Item = SourceLine> {
        let next = move || {
            let call = self.debugging_instruction(at?)?;
            let line = match self
                .instruction_set(call.id(2).ok()?)
                .ok()?
                .starts_with("NonSemantic")
            {
                true => self.literal(call.id(4).ok()?).ok()? as u32,
                false => call.word(4).ok()?,
            };
            // The later set has a column before the scope.
            let position = (5..7).find(|&position| {
                call.id(position)
                    .is_ok_and(|id| self.debugging.contains_key(&id))
            })?;
            let scope = call.id(position).ok()?;
            let declared = self.debugging_instruction(scope)?;
            let file = declared
                .id(if declared.word(3).ok()? == FUNCTION {
                    6
                } else {
                    4
                })
                .ok()?;
            at = call.id(position + 1).ok();
            Some(SourceLine {
                file,
                line,
                scope: Some(scope),
            })
        };
        std::iter::from_fn(next).take(MOST_LINKS)
    }
}
