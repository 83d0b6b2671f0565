//! Follows the source lines, for reports and debuggers.

use std::collections::HashMap;

use spirv::Op as Spv;

use super::Translator;
use crate::error::Result;
use crate::ir::Place;
use crate::read::debugging::{self, SourceLine};
use crate::read::{Id, Instruction};

/// The number of each place. There is none on a target that has no use for them.
pub type PlaceNumbers = Option<HashMap<Place, u32>>;

/// What the debugging instructions of the current block have said so far.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// The file and the number.
    line: Option<(Id, u32)>,
    scope: Option<Id>,
    inlined_at: Option<Id>,
    /// Whether the frame's place is out of date.
    has_changed: bool,
}

impl Translator<'_, '_> {
    /// Makes the place of `i` the current one.
    pub(super) fn follow_line(&mut self, i: Instruction<'_>) -> Result<()> {
        if self.place_numbers.is_none() {
            return Ok(());
        }
        let (unit, position) = (self.unit(), &mut self.frame.position);
        match i.op() {
            Spv::Line => position.line = Some((i.id(0)?, i.word(1)?)),
            Spv::ExtInst if unit.is_debug_information(i)? => match i.word(3)? {
                debugging::LINE => position.line = Some((i.id(4)?, unit.literal(i.id(5)?)? as u32)),
                debugging::SCOPE | debugging::NO_SCOPE => {
                    (position.scope, position.inlined_at) = (i.id(4).ok(), i.id(5).ok())
                }
                _ => return Ok(()),
            },
            _ => {
                if std::mem::take(&mut position.has_changed) {
                    self.frame.place = self.current_place();
                }
                self.b.place = self.frame.place;
                return Ok(());
            }
        }
        position.has_changed = true;
        Ok(())
    }

    fn current_place(&mut self) -> u32 {
        let Position {
            line,
            scope,
            inlined_at,
            ..
        } = self.frame.position;
        let own = line.map(|(file, line)| SourceLine { file, line, scope });
        let lines: Vec<_> = own
            .into_iter()
            .chain(self.unit().inlined_calls(inlined_at))
            .collect();
        lines
            .iter()
            .rfold(self.frame.calling_place, |caller, line| {
                self.place_of(line, caller).unwrap_or(caller)
            })
    }

    fn place_of(
        &mut self,
        &SourceLine { file, line, scope }: &SourceLine,
        caller: u32,
    ) -> Option<u32> {
        let unit = self.unit();
        let file = unit.text(file).filter(|_| line > 0)?;
        let name = |id| {
            unit.linkage(id)
                .map(|(name, _)| name)
                .or_else(|| unit.name(id))
        };
        let inlined = scope
            .filter(|_| caller != self.frame.calling_place)
            .and_then(|scope| unit.function_around(scope));
        let function = inlined
            .or_else(|| self.frame.function.and_then(name))
            .unwrap_or_default();
        let place = Place {
            file,
            line,
            function,
            caller,
        };
        Some(
            *self
                .place_numbers
                .as_mut()?
                .entry(place)
                .or_insert_with_key(|place| {
                    self.b.places.push(place.clone());
                    self.b.places.len() as u32
                }),
        )
    }
}
