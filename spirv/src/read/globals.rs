//! Lays out the block of device memory for program-scope variables.
//!
//! Constant data is compiled into each kernel that reads it. It needs a place in the block only if
//! it holds a variable's address, or its own address is held.

use std::collections::BTreeSet;

use spirv::{Decoration, Op, StorageClass};

use super::support::PROVISIONAL_HOST_ACCESS;
use super::{BLOCK_ALIGNMENT, Id, Item, Part, Program, Unit};
use crate::error::{Result, check_limit};
use crate::reflect::GlobalVariable;

const MAX_GLOBAL_BYTES: u64 = 1 << 32;
const HOST_ACCESS: [u32; 2] = [Decoration::HostAccessINTEL as u32, PROVISIONAL_HOST_ACCESS];

/// Where the variables of one module lie.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// In the block. If the variables lie elsewhere, only their address is there.
    pub offset: u64,
    pub elsewhere: Option<u64>,
}

impl Program {
    pub(super) fn place_globals(&mut self, parts: &[Part<'_>]) -> Result<()> {
        for (module, (unit, part)) in self.units.iter().zip(parts).enumerate() {
            let mut end = 0u64;
            for id in unit.variables_for_block()? {
                unit.check_decorations(id)?;
                let info = unit.ty(unit.pointee(unit.declaration(id)?.id(0)?)?.1)?;
                let (offset, bytes) = (
                    end.next_multiple_of(unit.static_alignment(id, info)?),
                    info.bytes,
                );
                end = offset + bytes.max(1);
                check_limit(
                    "the bytes of variables",
                    self.globals.bytes + end,
                    MAX_GLOBAL_BYTES,
                )?;
                self.global_offsets.insert((module, id), offset);
                let named = |name| GlobalVariable {
                    name,
                    module,
                    offset,
                    bytes,
                };
                self.globals
                    .variables
                    .extend(unit.host_names(id).map(named));
            }
            let offset = self.globals.bytes.next_multiple_of(BLOCK_ALIGNMENT);
            let elsewhere = part.variables_at.filter(|_| end > 0);
            if end > 0 {
                self.globals.bytes = offset + elsewhere.map_or(end, |_| size_of::<u64>() as u64);
            }
            self.sections.push(Section { offset, elsewhere });
        }
        Ok(())
    }

    /// In the order of the modules.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Each variable that lies in the block itself, with its offset.
    pub fn placed_globals(&self) -> impl Iterator<Item = (Item<'_>, u64)> {
        self.global_offsets.iter().filter_map(|(&place, &offset)| {
            let section = self.sections[place.0];
            let is_here = section.elsewhere.is_none();
            is_here.then(|| (self.item(place), section.offset + offset))
        })
    }

    /// The section of a variable that has one, and its offset there.
    pub fn global_offset(&self, variable: Item<'_>) -> Option<(Section, u64)> {
        let place = self.place(variable)?;
        Some((self.sections[place.0], *self.global_offsets.get(&place)?))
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

    /// The initializer of a variable that neither kernels nor the host may change, unless it holds
    /// an address.
    pub fn lasting_contents(&self, variable: Id) -> Option<Id> {
        self.decoration(variable, Decoration::Constant)?;
        let initializer = self.declaration(variable).ok()?.id(3).ok()?;
        let is_exported = self.linkage(variable).is_some() && !self.is_linked_once(variable);
        let is_decorated = |kind| self.decorations(variable, kind).next().is_some();
        let is_open = is_exported || HOST_ACCESS.into_iter().any(is_decorated);
        (!is_open && self.addresses_in(vec![initializer]).is_empty()).then_some(initializer)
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
        let access =
            HOST_ACCESS.map(|kind| Some(self.decorations(variable, kind).next()?.skip(1).string()));
        let linked = self.linkage(variable).map(|(name, _)| name);
        let names = access.into_iter().chain([linked, self.name(variable)]);
        names.flatten().collect::<BTreeSet<_>>().into_iter()
    }
}
