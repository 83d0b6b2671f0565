//! The passes between translation and emission, and their order.

pub mod active_lanes;
pub mod barriers;
pub mod bounds;
pub mod collectives;
pub mod constant_variables;
pub mod copies;
pub mod dead_code;
pub mod definedness;
pub mod disjoint_ors;
pub mod expand_atomics;
pub mod if_conversion;
pub mod infer_spaces;
pub mod lane_turns;
pub mod loop_form;
pub mod merge_blocks;
pub mod mirrors;
pub mod notices;
pub mod pack_accesses;
pub mod pauses;
pub mod prefetches;
pub mod private_memory;
pub mod reciprocals;
pub mod records;
pub mod reducible;
mod rewrite;
mod router;
pub mod simplify;
pub mod sole_lanes;
pub mod split_allocas;
pub mod subroutines;
pub mod unroll;
pub mod variables;
pub mod wide_indices;

pub use copies::copy_bytes;

use crate::analysis::{Cfg, Loops, Shapes};
use crate::checking::Checks;
use crate::ir::{self, Function, Op};
use crate::{CpuTarget, Interface, Target};

/// Runs a pass in a span of its own. Debug builds verify all that it leaves, and others its edges.
macro_rules! run {
    ($f:ident, $pass:path $(, $argument:expr)*) => {{
        let _span = tracing::trace_span!(stringify!($pass)).entered();
        let outcome = $pass($f $(, $argument)*);
        let verify = if cfg!(debug_assertions) { ir::verify } else { ir::verify_edges };
        if let Err(fault) = verify($f) {
            panic!("after {}: {fault}", stringify!($pass));
        }
        outcome
    }};
}

/// Bounds the time of passes that feed each other. The code is right after any number of rounds.
const MAX_ROUNDS: usize = 64;
/// For each work-item that recurses. A power of two would put all lanes in one set of the cache.
const CPU_STACK_BYTES: u64 = (64 << 10) + 64;
/// A GPU sets this aside for every thread that it can hold.
const PTX_STACK_BYTES: u64 = 16 << 10;

/// What every target wants: values in place of private memory, and no code that constants rule out.
pub fn optimise(f: &mut Function, target: Target) {
    let stack_bytes = match target {
        Target::Cpu(_) => CPU_STACK_BYTES,
        Target::Ptx(_) => PTX_STACK_BYTES,
    };
    run!(f, subroutines::lower_calls, stack_bytes);
    run!(f, variables::promote);
    run!(f, reducible::make_reducible);
    let widens = matches!(target, Target::Cpu(_)) && !f.checked;
    if widens {
        run!(f, wide_indices::widen_indices);
    }
    // Unrolling copies collectives, so lanes must be in step before it.
    scalarise(f, None);
    run!(f, collectives::reconverge_at_collectives);
    let budgets = match target {
        Target::Cpu(_) => unroll::CPU_BUDGETS,
        Target::Ptx(_) => {
            run!(f, lane_turns::keep_turns_in_step);
            unroll::PTX_BUDGETS
        }
    };
    scalarise(f, Some(budgets));
    if run!(f, copies::expand) {
        scalarise(f, Some(budgets));
    }
    // Unrolling has turned `8 * i | k` into sums.
    if widens {
        run!(f, disjoint_ors::restore_sums);
        run!(f, wide_indices::widen_indices);
    }
    if let Target::Cpu(_) = target {
        run!(f, unroll::forget_hints);
    }
    run!(f, constant_variables::forget_copies);
    run!(f, infer_spaces::infer_spaces);
}

/// Returns whether a work-item of this optimised kernel may wait for another.
pub fn let_others_run(f: &mut Function) -> bool {
    run!(f, pauses::add_pauses)
}

/// Makes an optimised kernel check itself, and tell the checker what it does.
pub fn instrument(f: &mut Function, checks: Checks, argument_bytes: u32) {
    let reaches = run!(f, bounds::check_bounds, argument_bytes, checks.goes_on);
    if checks.tracks_definedness {
        run!(f, definedness::track_definedness, &reaches);
    }
    run!(f, notices::add_notices, &reaches, checks.watches);
    run!(f, bounds::forget_objects);
    clean(f);
}

/// Returns the bytes of private memory that a work-item needs.
pub fn prepare_for_ptx(f: &mut Function, interface: &mut Interface) -> u64 {
    interface.divisors = run!(
        f,
        reciprocals::multiply_by_reciprocals,
        &mut interface.argument_bytes
    );
    run!(f, pack_accesses::pack_accesses, false);
    run!(f, active_lanes::track_active_lanes);
    run!(f, expand_atomics::expand_atomics);
    clean(f);
    let size = |value| match f.op(value) {
        Op::Alloca { bytes, .. } => bytes,
        _ => 0,
    };
    Cfg::new(f).instructions(f).map(size).sum()
}

/// Leaves the function in loop form, free of barriers and allocas. Returns the bytes of private
/// memory that a work-item needs.
pub fn prepare_for_cpu(f: &mut Function, target: CpuTarget) -> u64 {
    let CpuTarget { lanes, layout, .. } = target;
    let private_bytes = run!(f, private_memory::place, lanes);
    if f.checked {
        run!(f, mirrors::reach_private_mirrors);
    }
    run!(f, pack_accesses::pack_accesses, true);
    clean(f);
    for _ in 0..MAX_ROUNDS {
        if !run!(f, if_conversion::flatten_branches) {
            break;
        }
        clean(f);
    }
    if run!(f, barriers::split_at_barriers) {
        clean(f);
    }
    run!(f, loop_form::to_loop_form);
    if lanes > 1 && !f.checked {
        let cfg = Cfg::new(f);
        let loops = Loops::new(f, &cfg);
        let mut shapes = Shapes::new(f, &cfg, &loops, lanes, layout);
        if run!(f, sole_lanes::narrow_to_sole_lanes, &cfg, &loops, &shapes) {
            shapes = Shapes::new(f, &cfg, &loops, lanes, layout);
        }
        if run!(f, prefetches::add_prefetches, &cfg, &loops, &shapes) {
            shapes = Shapes::new(f, &cfg, &loops, lanes, layout);
        }
        if run!(f, records::join_neighbours, &cfg, &shapes) {
            run!(f, pack_accesses::pack_accesses, true);
        }
    }
    run!(f, dead_code::remove_dead_code);
    private_bytes
}

/// Splitting one alloca frees the pointers in it, and unrolling makes indices constant, so these
/// feed each other.
fn scalarise(f: &mut Function, unrolling: Option<unroll::Budgets>) {
    for _ in 0..MAX_ROUNDS {
        clean(f);
        let changed = run!(f, constant_variables::read_from_tables)
            || run!(f, copies::read_in_place)
            || run!(f, split_allocas::split_allocas)
            || unrolling.is_some_and(|budgets| run!(f, unroll::unroll_loops, budgets));
        if !changed {
            return;
        }
    }
    clean(f);
}

pub fn clean(f: &mut Function) {
    let mut blocks = 0;
    for _ in 0..MAX_ROUNDS {
        let removed_params = run!(f, simplify::remove_redundant_params);
        run!(f, simplify::simplify);
        run!(f, dead_code::remove_dead_code);
        run!(f, merge_blocks::merge_blocks);
        let before = std::mem::replace(&mut blocks, Cfg::new(f).order.len());
        if blocks == before && !removed_params {
            return;
        }
    }
}
