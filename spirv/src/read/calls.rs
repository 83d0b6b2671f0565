//! Which functions may call which, and the addresses of those that pointers can lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use spirv::{Decoration, Op};

use super::program::Place;
use super::{Id, Instruction, Item, Program, Unit};

/// Indirect calls with so many arguments stand between their callers and all that they could reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Function(Place),
    Indirect { arguments: usize },
}

type Edges = BTreeMap<Node, BTreeSet<Node>>;

#[derive(Debug, Default)]
pub(super) struct CallGraph {
    callers: Edges,
    /// What lies on a cycle of calls, or between two.
    recursive: BTreeSet<Node>,
    /// The functions that a pointer can lead to, by their addresses.
    addressable: BTreeMap<u64, Place>,
}

impl Program {
    pub(super) fn call_graph(&self) -> CallGraph {
        let mut addressable = BTreeMap::new();
        let mut callees = Edges::new();
        for (number, unit) in self.units.iter().enumerate() {
            let defined = |id| self.place(self.resolve(Item { unit, id }).ok()?);
            for place in unit.addressable().into_iter().filter_map(defined) {
                let Item { unit, id } = self.item(place);
                let Ok(body) = unit.function(id) else {
                    continue;
                };
                let arguments = body.parameters.len();
                let targets = callees.entry(Node::Indirect { arguments }).or_default();
                targets.insert(Node::Function(place));
                addressable.insert(self.address_at(place), place);
            }
            let callee = |i: Instruction<'_>| match i.op() {
                Op::FunctionCall => defined(i.id(2).ok()?).map(Node::Function),
                _ => Some(Node::Indirect {
                    arguments: i.skip(3).operands.len(),
                }),
            };
            for (&id, body) in &unit.functions {
                let calls = body.calls.iter().flat_map(|&at| unit.instruction(at));
                callees.insert(
                    Node::Function((number, id)),
                    calls.filter_map(callee).collect(),
                );
            }
        }
        let mut callers = Edges::new();
        for (&caller, all) in &callees {
            for &callee in all {
                callers.entry(callee).or_default().insert(caller);
            }
        }
        let leading_to_cycles = without_dead_ends(&callees, &callers);
        CallGraph {
            recursive: &leading_to_cycles & &without_dead_ends(&callers, &callees),
            callers,
            addressable,
        }
    }

    pub fn is_recursive(&self, function: Item<'_>) -> bool {
        let place = self.place(function);
        place.is_some_and(|place| self.calls.recursive.contains(&Node::Function(place)))
    }

    /// The functions that a pointer can lead to, with their addresses.
    pub fn addressable_functions(&self) -> impl Iterator<Item = (u64, Item<'_>)> {
        let all = self.calls.addressable.iter();
        all.map(|(&address, &place)| (address, self.item(place)))
    }

    /// None unless a pointer can lead to this definition.
    pub fn function_address(&self, function: Item<'_>) -> Option<u64> {
        let address = self.address_at(self.place(function)?);
        self.calls
            .addressable
            .contains_key(&address)
            .then_some(address)
    }

    /// No code lies at such an address: calls only compare it. As it comes from the name, it is the
    /// same in every program that has the function, and no other function's in any.
    fn address_at(&self, place: Place) -> u64 {
        let (Item { unit, id }, hasher) =
            (self.item(place), BuildHasherDefault::<DefaultHasher>::new());
        let hash = match unit.linkage(id) {
            Some((name, _)) => hasher.hash_one(name),
            None => hasher.hash_one((unit.name(id), place)),
        };
        // C++ keeps a flag in the lowest bit of a pointer to a member function.
        hash >> 8 << 4 | 1 << 60
    }

    /// The functions that use sub-groups, themselves or through calls.
    pub(super) fn sub_group_users(&self) -> BTreeSet<Place> {
        let mut pending = Vec::new();
        for (number, unit) in self.units.iter().enumerate() {
            let is_builtin = |id| {
                let import = unit.linkage(id).filter(|(_, is_imported)| *is_imported);
                import.is_some_and(|(name, _)| name.contains("sub_group"))
            };
            for (&id, body) in &unit.functions {
                let mut calls = body
                    .calls
                    .iter()
                    .flat_map(|&at| unit.instruction(at)?.id(2));
                if body.uses_sub_groups || calls.any(is_builtin) {
                    pending.push(Node::Function((number, id)));
                }
            }
        }
        let mut found = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(self.calls.callers.get(&node).into_iter().flatten());
            }
        }
        let function = |node| match node {
            Node::Function(place) => Some(place),
            Node::Indirect { .. } => None,
        };
        found.into_iter().filter_map(function).collect()
    }
}

/// The nodes from which a path along `forward` can go on for ever.
fn without_dead_ends(forward: &Edges, backward: &Edges) -> BTreeSet<Node> {
    let ways_on = |&node: &Node| (node, forward.get(&node).map_or(0, BTreeSet::len));
    let mut left: BTreeMap<_, _> = forward.keys().chain(backward.keys()).map(ways_on).collect();
    let mut dead: Vec<_> = left.extract_if(.., |_, ways| *ways == 0).collect();
    while let Some((node, _)) = dead.pop() {
        for &before in backward.get(&node).into_iter().flatten() {
            left.entry(before).and_modify(|ways| *ways -= 1);
            dead.extend(left.extract_if(before..=before, |_, ways| *ways == 0));
        }
    }
    left.into_keys().collect()
}

impl Unit {
    /// The functions that the module takes the address of or marks as called indirectly. If it does
    /// neither, only the host can ask for an address, of any function that is exported.
    fn addressable(&self) -> Vec<Id> {
        let functions = || self.functions.keys().copied();
        let declarations = self
            .declarations
            .values()
            .flat_map(|&at| self.instruction(at));
        let pointers = declarations.filter(|i| i.op() == Op::ConstantFunctionPointerINTEL);
        let is_marked = |&id: &Id| {
            self.decoration(id, Decoration::ReferencedIndirectlyINTEL)
                .is_some()
        };
        let named: Vec<_> = pointers
            .flat_map(|i| i.id(2))
            .chain(functions().filter(is_marked))
            .collect();
        if !named.is_empty() {
            return named;
        }
        let kernels: BTreeSet<_> = self.entry_points.iter().map(|(_, name)| name).collect();
        let is_exported =
            |(name, is_imported): (String, bool)| !is_imported && !kernels.contains(&name);
        functions()
            .filter(|&id| self.linkage(id).is_some_and(is_exported))
            .collect()
    }
}
