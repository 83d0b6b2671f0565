//! Checks each access against the object that its pointer was derived from, on a CPU.
//!
//! Beside a pointer travels its extent: how far into its object it is, and how large that is.
//! Variables bring their own. A pointer that comes from memory or from an integer is looked up in
//! the heap's table. All of that is ordinary arithmetic, so the kernel stays vectorised, and what
//! is the same for all lanes or is constant costs next to nothing.

use std::array::from_fn;
use std::collections::HashMap;

use super::rewrite::{Rewrite, Substitution, rewrite};
use crate::analysis::Cfg;
use crate::checking::{
    CheckHooks, ENTRY_BYTES, Event, GRANULE_BYTES, GRANULES, MIRROR_BYTES, Memory, REGION_BYTES,
    SPARE_BYTES,
};
use crate::ir::{
    Access, AtomicKind, Binary, Block, Builder, Compare, Function, Input, Op, Space, Type, Value,
};
use crate::stack::with_stack;

/// Where one of the program's own accesses goes.
#[derive(Clone, Copy)]
pub struct Reach {
    pub bytes: u32,
    pub writes: bool,
    /// The pointer as the program knows it. The access itself now takes that of the bytes.
    pub pointer: Value,
    /// Whether it goes ahead.
    pub runs: Value,
    /// From its bytes to their mirror.
    pub mirror: Value,
    /// All ones if the mirror counts, else zero.
    pub is_tracked: Value,
}

/// By the load, store or atomic.
pub type Reaches = HashMap<Value, Reach>;

impl Reach {
    /// Taking a private array's address would keep its lanes from being interleaved.
    pub fn address(&self, b: &mut Builder<'_>) -> Value {
        match b.op(b.pointer_root(self.pointer).0) {
            Op::Alloca { .. } => b.bits(Type::I64, 0),
            _ => b.reinterpret(Type::I64, self.pointer),
        }
    }

    /// Whether it may go to memory that the program shares among work-items.
    pub fn may_be_shared(&self, f: &Function) -> bool {
        let root = f.op(f.pointer_root(self.pointer).0);
        !matches!(
            root,
            Op::Alloca { .. } | Op::Input(_) | Op::Object(Memory::Private | Memory::Constant)
        )
    }
}

/// All parts are `I64`.
#[derive(Clone, Copy)]
struct Extent {
    offset: Value,
    bytes: Value,
    /// A [`Memory`].
    memory: Value,
    /// What to add to the address to reach the bytes.
    shift: Value,
    mirror: Value,
    is_tracked: Value,
}

impl Extent {
    fn from_parts([offset, bytes, memory, shift, mirror, is_tracked]: [Value; 6]) -> Self {
        Self {
            offset,
            bytes,
            memory,
            shift,
            mirror,
            is_tracked,
        }
    }

    fn parts(self) -> [Value; 6] {
        [
            self.offset,
            self.bytes,
            self.memory,
            self.shift,
            self.mirror,
            self.is_tracked,
        ]
    }

    /// At the start of an object outside the heap.
    fn of_own(b: &mut Builder<'_>, memory: Memory, bytes: u64) -> Self {
        let plain = Self::from_parts(
            [0, bytes, memory as u64, 0, 0, 0].map(|bits| b.bits(Type::I64, bits)),
        );
        match memory {
            Memory::Private | Memory::Local => Self {
                mirror: b.hook_field(Type::I64, CheckHooks::WORKSPACE_MIRROR),
                is_tracked: b.bits(Type::I64, u64::MAX),
                ..plain
            },
            _ => plain,
        }
    }

    /// For a pointer whose object is unknown: bounds so wide that no access fails them.
    fn unbounded(b: &mut Builder<'_>, memory: Memory) -> Self {
        let offset = b.bits(Type::I64, 1 << 61);
        Self {
            offset,
            ..Self::of_own(b, memory, 1 << 62)
        }
    }

    fn select(b: &mut Builder<'_>, condition: Value, yes: Self, no: Self) -> Self {
        let (yes, no) = (yes.parts(), no.parts());
        Self::from_parts(from_fn(|part| b.select(condition, yes[part], no[part])))
    }
}

struct Extents {
    of_params: HashMap<Value, Extent>,
    /// Those that the current block has worked out.
    known: HashMap<Value, Extent>,
    /// The local variables and arguments, which the entry block defines.
    locals: Vec<Value>,
    argument_bytes: u64,
    goes_on: bool,
}

/// If the kernel `goes_on` after an error, an access that the checker stops goes to spare memory.
pub fn check_bounds(f: &mut Function, argument_bytes: u32, goes_on: bool) -> Reaches {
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
        goes_on,
    };
    let mut substitution = Substitution::new(f);
    let mut reaches = Reaches::new();
    for &block in &cfg.order {
        extents.known.clear();
        substitution.rewrite_block(f, block, |b, value| {
            reaches.extend(extents.check(b, value).map(|reach| (value, reach)));
            Rewrite::Keep
        });
        extents.pass_along(&mut Builder::new(f, block));
    }
    reaches
}

pub fn forget_objects(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| match b.view(value) {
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
                let parts = from_fn(|_| f.add_param(block, Type::I64));
                extents.insert(param, Extent::from_parts(parts));
            }
        }
    }
    extents
}

impl Extents {
    fn check(&mut self, b: &mut Builder<'_>, value: Value) -> Option<Reach> {
        let (count, writes) = match b.op(value) {
            Op::Load(access) => (access.count, false),
            Op::Store(access) => (access.count, true),
            Op::Atomic(atomic) => (1, atomic.kind != AtomicKind::Load),
            _ => return None,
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
        let mut reach = Reach {
            bytes: bytes as u32,
            writes,
            pointer,
            runs: b.bits(Type::Bool, 1),
            mirror: extent.mirror,
            is_tracked: extent.is_tracked,
        };
        let mut target = b.offset(pointer, extent.shift);
        if b.constant(is_outside) != Some(0) {
            let found = [reach.address(b), extent.offset, extent.bytes, extent.memory];
            let stopped = b.notify_if(
                is_outside,
                Event::Outside {
                    bytes: reach.bytes,
                    writes,
                },
                &found,
            );
            if self.goes_on {
                let (lane, zero) = (b.input(Input::Lane), b.bits(Type::I64, 0));
                let own = b.binary(Binary::LShr, stopped, lane);
                let own = b.binary_with(Binary::And, own, 1);
                reach.runs = b.compare_with(Compare::Eq, own, 0);
                let spare = b.hook_field(Type::Ptr, CheckHooks::SPARE);
                let spare = b.offset_by(spare, u64::from(writes) * SPARE_BYTES);
                target = b.select(reach.runs, target, spare);
                reach.mirror = b.select(reach.runs, reach.mirror, zero);
                reach.is_tracked = b.select(reach.runs, reach.is_tracked, zero);
            }
        }
        b.values[value].args[0] = target;
        Some(reach)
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
                    Memory::Variable => {
                        let Extent { shift, mirror, .. } = in_heap(b, address);
                        Extent {
                            shift,
                            mirror,
                            ..own
                        }
                    }
                    _ => own,
                }
            }
            (Op::Alloca { bytes, .. }, _) => Extent::of_own(b, Memory::Private, bytes),
            (Op::Input(Input::Arguments), _) => {
                Extent::of_own(b, Memory::Arguments, self.argument_bytes)
            }
            // What no variable covers is the compiler's own.
            (Op::Input(Input::Tables), _) => Extent::unbounded(b, Memory::Constant),
            (Op::Input(_), _) => Extent::unbounded(b, Memory::Private),
            (Op::Undef, _) => Extent::of_own(b, Memory::Heap, 0),
            (Op::Load(access), _) if is_argument(b, pointer, access) => in_heap(b, pointer),
            _ => self.anywhere(b, pointer),
        });
        self.known.insert(pointer, extent);
        extent
    }

    /// For a pointer that the kernel may have stored itself. Private and constant memory are only
    /// recognised, as their objects lie side by side.
    fn anywhere(&mut self, b: &mut Builder<'_>, pointer: Value) -> Extent {
        let is_private = b.emit(Op::PointsInto(Space::Private), Type::Bool, &[pointer]);
        let is_local = b.emit(Op::PointsInto(Space::Local), Type::Bool, &[pointer]);
        let is_own = b.binary(Binary::Or, is_private, is_local);
        let mut is_constant = b.bits(Type::Bool, 0);
        let blocks = [
            (Input::Tables, b.tables.len() as u64),
            (Input::Arguments, self.argument_bytes),
        ];
        for (block, bytes) in blocks {
            let start = b.input(block);
            let offset = distance(b, start, pointer);
            let is_inside = b.compare_with(Compare::ULe, offset, bytes);
            is_constant = b.binary(Binary::Or, is_constant, is_inside);
        }
        let mut extent = in_heap(b, pointer);
        for (is_there, memory) in [(is_constant, Memory::Constant), (is_own, Memory::Private)] {
            let there = Extent::unbounded(b, memory);
            extent = Extent::select(b, is_there, there, extent);
        }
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
    let [heap, table] = [CheckHooks::HEAP, CheckHooks::TABLE].map(|at| b.hook_field(Type::Ptr, at));
    let place = distance(b, heap, pointer);
    let granule = b.binary_with(Binary::LShr, place, GRANULE_BYTES.ilog2().into());
    let index = b.binary_with(Binary::UMin, granule, GRANULES);
    let entry = b.element(table, index, ENTRY_BYTES);
    let (start, bytes) = (field(b, Type::Ptr, entry, 0), field(b, Type::I64, entry, 8));
    Extent {
        offset: distance(b, start, pointer),
        bytes,
        memory: b.bits(Type::I64, Memory::Heap as u64),
        shift: b.binary_with(Binary::And, place, REGION_BYTES),
        mirror: b.bits(Type::I64, MIRROR_BYTES),
        is_tracked: field(b, Type::I64, entry, 16),
    }
}
