//! Follows the source lines, for reports and debuggers.

use std::collections::HashMap;

use spirv::Op as Spv;

use super::Translator;
use crate::error::Result;
use crate::ir::Place;
use crate::read::{Id, Instruction};

/// The number of `DebugLine` among the debugging instructions.
const DEBUG_LINE: u32 = 103;

/// The number of each place. There is none on a target that has no use for them.
pub type PlaceNumbers = Option<HashMap<Place, u32>>;

impl Translator<'_, '_> {
    /// Makes the place of `i` the current one.
    pub(super) fn follow_line(&mut self, i: Instruction<'_>) -> Result<()> {
        match i.op() {
            _ if self.place_numbers.is_none() => {}
            Spv::Line => self.set_line(i.id(0)?, i.word(1)?),
            Spv::ExtInst if self.unit().is_debug_information(i)? && i.word(3)? == DEBUG_LINE => {
                self.set_line(i.id(4)?, self.unit().literal(i.id(5)?)? as u32);
            }
            _ => {}
        }
        self.b.place = self.frame.place;
        Ok(())
    }

    fn set_line(&mut self, file: Id, line: u32) {
        let (unit, caller) = (self.unit(), self.frame.calling_place);
        self.frame.place = caller;
        let file = unit.file_name(file).filter(|_| line > 0);
        let Some((file, numbers)) = file.zip(self.place_numbers.as_mut()) else {
            return;
        };
        let name = |id| {
            unit.linkage(id)
                .map(|(name, _)| name)
                .or_else(|| unit.name(id))
        };
        let function = self.frame.function.and_then(name).unwrap_or_default();
        let place = Place {
            file,
            line,
            function,
            caller,
        };
        self.frame.place = *numbers.entry(place).or_insert_with_key(|place| {
            self.b.places.push(place.clone());
            self.b.places.len() as u32
        });
    }
}
