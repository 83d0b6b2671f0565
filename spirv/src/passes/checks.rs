//! Checks each access against the object that its pointer was derived from, on a CPU.
//!
//! Beside a pointer travels its extent: how far into its object it is, and how large that is.
//! Variables bring their own. A pointer that comes from memory or from an integer is looked up in
//! the heap's table. All of that is ordinary arithmetic, so the kernel stays vectorised, and what
//! is the same for all lanes or is constant costs next to nothing.

use std::collections::HashMap;

use super::rewrite::{Rewrite, Substitution, rewrite};
use crate::analysis::Cfg;
use crate::checking::{CheckHooks, GRANULE_BYTES, GRANULES, Memory, REGION_BYTES, Site};
use crate::header;
use crate::ir::{
    Access, AtomicKind, Binary, Block, Builder, Compare, Function, Input, Op, Space, Type, Value,
};
use crate::stack::with_stack;

/// All parts are `I64`.
#[derive(Clone, Copy)]
struct Extent {
    offset: Value,
    bytes: Value,
    /// A [`Memory`].
    memory: Value,
    /// What to add to the address to reach the bytes.
    shift: Value,
}

impl Extent {
    fn from_parts([offset, bytes, memory, shift]: [Value; 4]) -> Self {
        Self {
            offset,
            bytes,
            memory,
            shift,
        }
    }

    fn parts(self) -> [Value; 4] {
        [self.offset, self.bytes, self.memory, self.shift]
    }

    /// At the start of an object that the kernel has to itself.
    fn of_own(b: &mut Builder<'_>, memory: Memory, bytes: u64) -> Self {
        Self::from_parts([0, bytes, memory as u64, 0].map(|bits| b.bits(Type::I64, bits)))
    }

    /// For a pointer whose object is unknown: bounds so wide that no access fails them.
    fn unbounded(b: &mut Builder<'_>) -> Self {
        let offset = b.bits(Type::I64, 1 << 61);
        Self {
            offset,
            ..Self::of_own(b, Memory::Private, 1 << 62)
        }
    }

    fn select(b: &mut Builder<'_>, condition: Value, yes: Self, no: Self) -> Self {
        let (yes, no) = (yes.parts(), no.parts());
        Self::from_parts([0, 1, 2, 3].map(|part| b.select(condition, yes[part], no[part])))
    }
}

struct Extents {
    of_params: HashMap<Value, Extent>,
    /// Those that the current block has worked out.
    known: HashMap<Value, Extent>,
    /// The local variables and arguments, which the entry block defines.
    locals: Vec<Value>,
    argument_bytes: u64,
}

pub fn add_checks(f: &mut Function, argument_bytes: u32) {
    let cfg = Cfg::new(f);
    let is_local = |&value: &Value| f.op(value) == Op::Object(Memory::Local);
    let mut extents = Extents {
        locals: f.blocks[Block::ENTRY]
            .body
            .iter()
            .copied()
            .filter(is_local)
            .collect(),
        of_params: add_params(f, &cfg),
        known: HashMap::new(),
        argument_bytes: argument_bytes.into(),
    };
    let mut substitution = Substitution::new(f);
    let mut last_lines = f.blocks.companion(0);
    for &block in &cfg.order {
        extents.known.clear();
        let mut line = last_lines[cfg.dominator[block]];
        substitution.rewrite_block(f, block, |b, value| {
            if let Op::Line(marked) = b.op(value) {
                line = marked;
                return Rewrite::Remove;
            }
            extents.check(b, value, line);
            Rewrite::Keep
        });
        last_lines[block] = line;
        extents.pass_along(&mut Builder::new(f, block));
    }
    rewrite(f, &cfg, |b, value| match b.view(value) {
        (Op::Object(_), &[address, _]) => Rewrite::Replace(address),
        _ => Rewrite::Keep,
    });
}

/// Gives each parameter that is a pointer an extent, behind the block's other parameters.
fn add_params(f: &mut Function, cfg: &Cfg) -> HashMap<Value, Extent> {
    let mut extents = HashMap::new();
    for &block in &cfg.order {
        for param in f.blocks[block].params.clone() {
            if f.ty(param) == Type::Ptr {
                let parts = [(); 4].map(|()| f.add_param(block, Type::I64));
                extents.insert(param, Extent::from_parts(parts));
            }
        }
    }
    extents
}

impl Extents {
    fn check(&mut self, b: &mut Builder<'_>, value: Value, line: u32) {
        let (count, writes) = match b.op(value) {
            Op::Load(access) => (access.count, false),
            Op::Store(access) => (access.count, true),
            Op::Atomic(atomic) => (1, atomic.kind != AtomicKind::Load),
            Op::Barrier => return b.effect(Op::Arrive(line), &[]),
            _ => return,
        };
        let (pointer, bytes) = (
            b.args(value)[0],
            u64::from(count) * b.element_type(value).bytes(),
        );
        let extent = self.of(b, pointer);
        // The offsets at which the access fits: none if the object is too small.
        let slack = b.binary_with(Binary::Sub, extent.bytes, bytes - 1);
        let places = b.binary_with(Binary::SMax, slack, 0);
        let is_outside = b.compare(Compare::ULe, places, extent.offset);
        if b.constant(is_outside) != Some(0) {
            // Taking a private array's address would keep its lanes from being interleaved.
            let address = match b.op(b.pointer_root(pointer).0) {
                Op::Alloca { .. } => b.bits(Type::I64, 0),
                _ => b.reinterpret(Type::I64, pointer),
            };
            let bytes = bytes.try_into().unwrap_or(u16::MAX);
            let found = [
                is_outside,
                address,
                extent.offset,
                extent.bytes,
                extent.memory,
            ];
            b.effect(
                Op::Report(Site {
                    line,
                    bytes,
                    writes,
                }),
                &found,
            );
        }
        b.values[value].args[0] = b.offset(pointer, extent.shift);
    }

    fn pass_along(&mut self, b: &mut Builder<'_>) {
        let mut end = b.blocks[b.block].end.clone();
        for edge in end.edges_mut() {
            for arg in edge.args.clone() {
                if b.ty(arg) == Type::Ptr {
                    edge.args.extend(self.of(b, arg).parts());
                }
            }
        }
        b.end(end);
    }

    fn of(&mut self, b: &mut Builder<'_>, pointer: Value) -> Extent {
        if let Some(&extent) = self.of_params.get(&pointer).or(self.known.get(&pointer)) {
            return extent;
        }
        let extent = with_stack(|| match b.view(pointer) {
            (Op::Offset, &[base, bytes]) => {
                let base = self.of(b, base);
                let offset = b.binary(Binary::Add, base.offset, bytes);
                Extent { offset, ..base }
            }
            (Op::Select, &[condition, yes, no]) => {
                let (yes, no) = (self.of(b, yes), self.of(b, no));
                Extent::select(b, condition, yes, no)
            }
            (Op::Object(memory), &[address, bytes]) => {
                let own = Extent {
                    bytes,
                    ..Extent::of_own(b, memory, 0)
                };
                match memory {
                    Memory::Variable => Extent {
                        shift: in_heap(b, address).shift,
                        ..own
                    },
                    _ => own,
                }
            }
            (Op::Alloca { bytes, .. }, _) => Extent::of_own(b, Memory::Private, bytes),
            (Op::Input(Input::Arguments), _) => {
                Extent::of_own(b, Memory::Arguments, self.argument_bytes)
            }
            // What no variable covers is the compiler's own.
            (Op::Input(_), _) => Extent::unbounded(b),
            (Op::Undef, _) => Extent::from_parts([b.undef(Type::I64); 4]),
            (Op::Load(access), _) if is_argument(b, pointer, access) => in_heap(b, pointer),
            _ => self.anywhere(b, pointer),
        });
        self.known.insert(pointer, extent);
        extent
    }

    /// For a pointer that the kernel may have stored itself. Private and constant memory are only
    /// recognised, as their objects lie side by side.
    fn anywhere(&mut self, b: &mut Builder<'_>, pointer: Value) -> Extent {
        let mut is_own = b.emit(Op::PointsInto(Space::Private), Type::Bool, &[pointer]);
        let is_local = b.emit(Op::PointsInto(Space::Local), Type::Bool, &[pointer]);
        is_own = b.binary(Binary::Or, is_own, is_local);
        let blocks = [
            (Input::Tables, b.tables.len() as u64),
            (Input::Arguments, self.argument_bytes),
        ];
        for (block, bytes) in blocks {
            let start = b.input(block);
            let offset = distance(b, start, pointer);
            let is_inside = b.compare_with(Compare::ULe, offset, bytes);
            is_own = b.binary(Binary::Or, is_own, is_inside);
        }
        let (own, allocated) = (Extent::unbounded(b), in_heap(b, pointer));
        let mut extent = Extent::select(b, is_own, own, allocated);
        for local in self.locals.clone() {
            if b.block != Block::ENTRY || b.blocks[Block::ENTRY].body.contains(&local) {
                let offset = distance(b, local, pointer);
                let inside = Extent {
                    offset,
                    ..self.of(b, local)
                };
                let is_inside = b.compare(Compare::ULe, offset, inside.bytes);
                extent = Extent::select(b, is_inside, inside, extent);
            }
        }
        extent
    }
}

/// The host cannot know an address in local or private memory.
fn is_argument(f: &Function, load: Value, access: Access) -> bool {
    let root = f.pointer_root(f.args(load)[0]).0;
    access.space == Space::Constant && f.op(root) == Op::Input(Input::Arguments)
}

fn distance(b: &mut Builder<'_>, from: Value, to: Value) -> Value {
    let [from, to] = [from, to].map(|pointer| b.reinterpret(Type::I64, pointer));
    b.binary(Binary::Sub, to, from)
}

/// Looks up the allocation that `pointer` is in or near.
fn in_heap(b: &mut Builder<'_>, pointer: Value) -> Extent {
    let field = |b: &mut Builder<'_>, ty, start, offset| {
        let place = b.offset_by(start, offset);
        b.load(Access::new(Space::Constant, 8), ty, place)
    };
    let checker = b.argument(Type::Ptr, header::CHECKER);
    let [heap, table] =
        [CheckHooks::HEAP, CheckHooks::TABLE].map(|at| field(b, Type::Ptr, checker, at));
    let place = distance(b, heap, pointer);
    let granule = b.binary_with(Binary::LShr, place, GRANULE_BYTES.ilog2().into());
    let index = b.binary_with(Binary::UMin, granule, GRANULES);
    let entry = b.element(table, index, 16);
    let (start, bytes) = (field(b, Type::Ptr, entry, 0), field(b, Type::I64, entry, 8));
    Extent {
        offset: distance(b, start, pointer),
        bytes,
        memory: b.bits(Type::I64, Memory::Heap as u64),
        shift: b.binary_with(Binary::And, place, REGION_BYTES),
    }
}
