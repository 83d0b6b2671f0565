//! Modules linked together, and the device library that they all may call.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use spirv::Decoration;

use super::calls::CallGraph;
use super::{Id, Section, Unit};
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

/// One of the modules that make up a program.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub spirv: &'a [u8],
    /// Those that set the length of an array or the size of a group cannot change later.
    pub constants: Option<&'a Specialization>,
    /// Where its variables lie, if it shares those of an earlier program.
    pub variables_at: Option<u64>,
}

impl<'a> From<&'a [u8]> for Part<'a> {
    fn from(spirv: &'a [u8]) -> Self {
        Self {
            spirv,
            constants: None,
            variables_at: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Program {
    pub(super) units: Vec<Unit>,
    exports: HashMap<String, Place>,
    pub kernels: Vec<Kernel>,
    /// The function of each kernel.
    pub(super) entries: Vec<Place>,
    pub globals: Globals,
    pub(super) calls: CallGraph,
    pub(super) sections: Vec<Section>,
    /// Where each variable lies in its module's section.
    pub(super) global_offsets: BTreeMap<Place, u64>,
    pub constant_sizes: Vec<BTreeMap<u32, u32>>,
}

impl Program {
    pub fn link(parts: &[Part<'_>]) -> Result<Self> {
        let mut program = Self::default();
        for (number, part) in parts.iter().enumerate() {
            let unit = Unit::read(part.spirv, part.constants.cloned().unwrap_or_default())?;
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
        program.calls = program.call_graph();
        program.reflect_kernels()?;
        program.place_globals(parts)?;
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

    /// False for an item of the device library.
    pub fn declares(&self, item: Item<'_>) -> bool {
        self.place(item).is_some()
    }

    /// The bits that a specialization constant is given, if any.
    pub fn specialized(&self, constant: Item<'_>, given: &[Specialization]) -> Option<u64> {
        let id = constant
            .unit
            .decoration_word(constant.id, Decoration::SpecId)?;
        given.get(self.place(constant)?.0)?.get(&id).copied()
    }

    /// The kernel at this index, and its function.
    pub fn kernel(&self, index: usize) -> (&Kernel, Item<'_>) {
        (&self.kernels[index], self.item(self.entries[index]))
    }

    pub fn export(&self, name: &str) -> Option<Item<'_>> {
        self.exports.get(name).map(|&place| self.item(place))
    }

    /// The definition of `item`, which is itself unless it is imported or one of several copies.
    pub fn resolve<'p>(&'p self, item: Item<'p>) -> Result<Item<'p>> {
        match item.unit.linkage(item.id) {
            Some((name, true)) => {
                let found = self.export(&name).or_else(|| library_function(&name));
                found.ok_or(Error::Unresolved(name))
            }
            Some((name, false)) if item.unit.is_linked_once(item.id) => {
                Ok(self.export(&name).unwrap_or(item))
            }
            _ => Ok(item),
        }
    }

    /// The names of the functions and variables that are imported and that no module defines.
    pub fn undefined(&self) -> impl Iterator<Item = String> {
        let items = self.units.iter().flat_map(|unit| {
            let ids = unit.functions.keys().chain(unit.declarations.keys());
            ids.map(move |&id| Item { unit, id })
        });
        let imports =
            items.filter(|item| item.unit.decoration(item.id, Decoration::BuiltIn).is_none());
        imports.filter_map(|item| match self.resolve(item) {
            Err(Error::Unresolved(name)) => Some(name),
            _ => None,
        })
    }

    /// Types are laid out when a module is read, so an array's length cannot change after that. Nor
    /// can the group size that a kernel requires.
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
    static LIBRARY: LazyLock<Program> = LazyLock::new(|| {
        let parts: Vec<_> = MODULES.iter().map(|&spirv| spirv.into()).collect();
        Program::link(&parts).expect("the checked-in library is valid")
    });
    LIBRARY.export(name)
}
