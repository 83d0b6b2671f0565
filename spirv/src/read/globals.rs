//! Lays out the block of device memory for program-scope variables.
//!
//! Constant data is compiled into each kernel that reads it. It needs a place in the block only if
//! it holds a variable's address, or its own address is held.

use std::collections::BTreeSet;

use spirv::{Decoration, Op, StorageClass};

use super::support::PROVISIONAL_HOST_ACCESS;
use super::{Id, Item, Program, Unit};
use crate::error::{Result, check_limit};
use crate::reflect::GlobalVariable;

const MAX_GLOBAL_BYTES: u64 = 1 << 32;

impl Program {
    pub(super) fn place_globals(&mut self) -> Result<()> {
        for (number, unit) in self.units.iter().enumerate() {
            for id in unit.variables_for_block()? {
                unit.check_decorations(id)?;
                let info = unit.ty(unit.pointee(unit.declaration(id)?.id(0)?)?.1)?;
                let offset = self
                    .globals
                    .bytes
                    .next_multiple_of(unit.static_alignment(id, info)?);
                let bytes = info.bytes;
                self.globals.bytes = offset + bytes.max(1);
                check_limit("the bytes of variables", offset + bytes, MAX_GLOBAL_BYTES)?;
                self.global_offsets.insert((number, id), offset);
                let named = |name| GlobalVariable {
                    name,
                    offset,
                    bytes,
                };
                self.globals
                    .variables
                    .extend(unit.host_names(id).map(named));
            }
        }
        Ok(())
    }

    /// Each variable in the block, with its offset.
    pub fn placed_globals(&self) -> impl Iterator<Item = (Item<'_>, u64)> {
        let places = self.global_offsets.iter();
        places.map(|(&place, &offset)| (self.item(place), offset))
    }

    pub fn global_offset(&self, variable: Item<'_>) -> Option<u64> {
        self.global_offsets.get(&self.place(variable)?).copied()
    }
}

impl Unit {
    fn variables_for_block(&self) -> Result<BTreeSet<Id>> {
        let mut chosen = BTreeSet::new();
        for (&id, &at) in &self.declarations {
            let declaration = self.instruction(at)?;
            if declaration.op() != Op::Variable {
                continue;
            }
            let held = self.addresses_in(declaration.skip(3).ids().collect());
            if !held.is_empty() || declaration.word(2)? == StorageClass::CrossWorkgroup as u32 {
                chosen.insert(id);
                chosen.extend(held);
            }
        }
        chosen.retain(|&id| !self.linkage(id).is_some_and(|(_, imported)| imported));
        Ok(chosen)
    }

    /// The variables whose addresses go into these constants.
    fn addresses_in(&self, mut pending: Vec<Id>) -> Vec<Id> {
        let mut seen = BTreeSet::new();
        let mut variables = Vec::new();
        while let Some(id) = pending.pop() {
            let Some(declaration) = self.declaration(id).ok().filter(|_| seen.insert(id)) else {
                continue;
            };
            match declaration.op() {
                Op::Variable => variables.push(id),
                Op::SpecConstantOp => pending.extend(declaration.skip(3).ids()),
                Op::ConstantComposite | Op::SpecConstantComposite => {
                    pending.extend(declaration.skip(2).ids());
                }
                _ => {}
            }
        }
        variables
    }

    fn host_names(&self, variable: Id) -> impl Iterator<Item = String> {
        let kinds = [Decoration::HostAccessINTEL as u32, PROVISIONAL_HOST_ACCESS];
        let access =
            kinds.map(|kind| Some(self.decorations(variable, kind).next()?.skip(1).string()));
        let linked = self.linkage(variable).map(|(name, _)| name);
        let names = access.into_iter().chain([linked, self.name(variable)]);
        names.flatten().collect::<BTreeSet<_>>().into_iter()
    }
}
