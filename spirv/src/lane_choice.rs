//! Chooses the number of lanes for a kernel that cannot tell, by what each would cost.

use zerun_types::Isa;

use crate::analysis::{Cfg, Cost, Loops, Shapes};
use crate::ir::{Function, Hint, Input, Op, Space, Value};
use crate::{CpuTarget, Interface, LaneLayout, passes};

/// Beyond these, twice the lanes would only spill registers and lengthen the compilation.
const MOST_DOUBLED_INSTRUCTIONS: usize = 1200;
const MOST_DOUBLED_PRIVATE_BYTES: u64 = 512;

/// A kernel that is ready to be emitted.
pub struct Prepared {
    pub f: Function,
    pub target: CpuTarget,
    pub private_bytes: u64,
}

impl Prepared {
    fn new(mut f: Function, target: CpuTarget) -> Self {
        let private_bytes = passes::prepare_for_cpu(&mut f, target);
        Self {
            f,
            target,
            private_bytes,
        }
    }

    fn cost(&self) -> Cost {
        let Self { f, target, .. } = self;
        let cfg = Cfg::new(f);
        let loops = Loops::new(f, &cfg);
        let shapes = Shapes::new(f, &cfg, &loops, target.lanes, target.layout);
        let register_bits = match target.isa {
            Isa::Avx512 => 512,
            Isa::Avx2 => 256,
            _ => 128,
        };
        Cost::new(f, &cfg, &loops, &shapes, register_bits)
    }
}

/// Prepares an optimised kernel for `target`, or for other lanes if that allows and they are better.
pub fn prepare(f: Function, target: CpuTarget, interface: &Interface) -> Prepared {
    let is_free =
        target.lanes > 1 && !interface.waits && !interface.counts_lanes && !names_lanes(&f);
    let Some(multiple) = target.free_within.filter(|_| is_free) else {
        return Prepared::new(f, target);
    };
    let mut best = Prepared::new(f.clone(), target);
    let mut cost = best.cost();
    // Fewer lanes that stay within a row turn gathers into wide accesses.
    if target.layout == LaneLayout::Packed && multiple >= 4 {
        let narrow = Prepared::new(f.clone(), target.in_rows_of(multiple));
        if narrow.cost().vectorised < cost.vectorised {
            (cost, best) = (narrow.cost(), narrow);
        }
    }
    // Half of the lanes are taken to idle in a ragged loop.
    if cost.scalar < cost.vectorised + cost.ragged && !may_rely_on_lock_step(&f) {
        return Prepared::new(f, target.in_rows_of(1));
    }
    // Two registers for each value hide the latency of chains, and halve the scalar work.
    let doubles = multiple == 2 * target.lanes
        && cost.instructions <= MOST_DOUBLED_INSTRUCTIONS
        && best.private_bytes <= MOST_DOUBLED_PRIVATE_BYTES
        && (cost.by_lane + cost.ragged) * 3.0 < cost.vectorised;
    match doubles {
        true => Prepared::new(f, target.in_rows_of(multiple)),
        false => best,
    }
}

/// Whether its translation has the number of lanes built in, as a group's collectives have.
fn names_lanes(f: &Function) -> bool {
    let cfg = Cfg::new(f);
    let is_about_lanes = |value: Value| match f.op(value) {
        Op::Input(input) => matches!(input, Input::Lane | Input::SubGroupId),
        // It serves the first lane only, so its author has counted on their number.
        Op::Prefetch => true,
        op => op.is_convergent() && op != Op::Barrier,
    };
    let used = cfg.order.iter().flat_map(|&block| f.uses(block));
    used.chain(cfg.instructions(f)).any(is_about_lanes)
}

/// Ports from CUDA leave out barriers within a warp, and share memory that is local or volatile.
fn may_rely_on_lock_step(f: &Function) -> bool {
    Cfg::new(f).instructions(f).any(|value| match f.op(value) {
        Op::Load(access) | Op::Store(access) => {
            access.space == Space::Local || access.hint == Hint::Volatile
        }
        op => op == Op::Barrier,
    })
}
