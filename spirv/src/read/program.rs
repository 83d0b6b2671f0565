//! Modules linked together, and the device library that they all may call.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use spirv::Decoration;

use super::{Id, Unit};
use crate::Specialization;
use crate::error::{Error, Result, unsupported};
use crate::reflect::{Globals, Kernel};

/// A function, constant or variable, with the module that declares it.
#[derive(Clone, Copy)]
pub struct Item<'p> {
    pub unit: &'p Unit,
    pub id: Id,
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.unit, other.unit) && self.id == other.id
    }
}

impl Eq for Item<'_> {}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// An [`Item`] that does not borrow: the number of its module, and its id.
pub(super) type Place = (usize, Id);

#[derive(Debug, Default)]
pub struct Program {
    pub(super) units: Vec<Unit>,
    exports: HashMap<String, Place>,
    pub kernels: Vec<Kernel>,
    /// The function of each kernel.
    pub(super) entries: Vec<Place>,
    pub globals: Globals,
    /// Where each variable lies in the block of globals.
    pub(super) global_offsets: BTreeMap<Place, u64>,
    pub constant_sizes: Vec<BTreeMap<u32, u32>>,
}

impl Program {
    pub fn link(modules: &[&[u8]]) -> Result<Self> {
        let mut program = Self::default();
        for (number, bytes) in modules.iter().enumerate() {
            let unit = Unit::read(bytes)?;
            let mut constant_sizes = BTreeMap::new();
            for &id in unit.functions.keys().chain(unit.declarations.keys()) {
                if let Some((name, false)) = unit.linkage(id) {
                    program.exports.entry(name).or_insert((number, id));
                }
                if let Some(constant) = unit.decoration_word(id, Decoration::SpecId) {
                    let bytes = unit.ty(unit.declaration(id)?.id(0)?)?.bytes;
                    constant_sizes.insert(constant, bytes as u32);
                }
            }
            program.units.push(unit);
            program.constant_sizes.push(constant_sizes);
        }
        program.reflect_kernels()?;
        program.place_globals()?;
        Ok(program)
    }

    pub(super) fn item(&self, (number, id): Place) -> Item<'_> {
        let unit = &self.units[number];
        Item { unit, id }
    }

    /// None for an item of the device library.
    pub(super) fn place(&self, item: Item<'_>) -> Option<Place> {
        let mut units = self.units.iter();
        let number = units.position(|unit| std::ptr::eq(unit, item.unit))?;
        Some((number, item.id))
    }

    /// The bits that a specialization constant is given, if any.
    pub fn specialized(&self, constant: Item<'_>, given: &[Specialization]) -> Option<u64> {
        let id = constant
            .unit
            .decoration_word(constant.id, Decoration::SpecId)?;
        given.get(self.place(constant)?.0)?.get(&id).copied()
    }

    /// The kernel of this name, and its function.
    pub fn kernel(&self, name: &str) -> Result<(&Kernel, Item<'_>)> {
        let position = self.kernels.iter().position(|kernel| kernel.name == name);
        let position = position.ok_or_else(|| Error::NoSuchKernel(name.into()))?;
        Ok((&self.kernels[position], self.item(self.entries[position])))
    }

    /// The definition of `item`, which is itself unless it is imported.
    pub fn resolve<'p>(&'p self, item: Item<'p>) -> Result<Item<'p>> {
        let Some((name, true)) = item.unit.linkage(item.id) else {
            return Ok(item);
        };
        let exported = self.exports.get(&name).map(|&place| self.item(place));
        let found = exported.or_else(|| library_function(&name));
        found.ok_or(Error::Unresolved(name))
    }

    /// Types are laid out before constants are given, so an array's length cannot change. Nor can
    /// the group size that a kernel requires.
    pub fn check_layout_constants(&self, constants: &[Specialization]) -> Result<()> {
        for unit in &self.units {
            for &id in &unit.layout_constants {
                if let Some(given) = self.specialized(Item { unit, id }, constants)
                    && given != unit.literal(id)?
                {
                    return Err(unsupported!(
                        "specializing an array's length or a group's size to {given}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// A function of the device library, whose sources are in `library/`.
pub fn library_function(name: &str) -> Option<Item<'static>> {
    const MODULES: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/library.rs"));
    static LIBRARY: LazyLock<Program> =
        LazyLock::new(|| Program::link(MODULES).expect("the checked-in library is valid"));
    Some(LIBRARY.item(*LIBRARY.exports.get(name)?))
}
