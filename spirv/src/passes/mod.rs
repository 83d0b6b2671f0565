//! The passes between translation and emission, and their order.

mod barriers;
mod checks;
mod copies;
mod dead_code;
mod if_conversion;
mod infer_spaces;
mod loop_form;
mod merge_blocks;
mod pack_accesses;
mod private_memory;
mod reducible;
mod rewrite;
mod simplify;
mod split_allocas;
mod unroll;
mod variables;

pub use copies::copy_bytes;

use crate::analysis::Cfg;
use crate::ir::{self, Function, Op};

/// Runs a pass in a span of its own. Debug builds verify what it leaves.
macro_rules! run {
    ($f:ident, $pass:path $(, $argument:expr)*) => {{
        let _span = tracing::trace_span!(stringify!($pass)).entered();
        let outcome = $pass($f $(, $argument)*);
        if cfg!(debug_assertions) && let Err(fault) = ir::verify($f) {
            panic!("after {}: {fault}", stringify!($pass));
        }
        outcome
    }};
}

/// Rounds beyond these would only find what is not worth the time.
const MAX_ROUNDS: usize = 64;

/// What every target wants: values in place of private memory, and no code that constants rule out.
pub fn optimise(f: &mut Function) {
    run!(f, variables::promote);
    run!(f, reducible::make_reducible);
    scalarise(f);
    if run!(f, copies::expand) {
        scalarise(f);
    }
    run!(f, infer_spaces::infer_spaces);
}

/// Makes an optimised kernel check its accesses and barriers.
pub fn instrument(f: &mut Function, argument_bytes: u32) {
    run!(f, checks::add_checks, argument_bytes);
    clean(f);
}

/// Returns the bytes of private memory that a work-item needs.
pub fn prepare_for_ptx(f: &mut Function) -> u64 {
    run!(f, pack_accesses::pack_accesses, false);
    clean(f);
    let size = |value| match f.op(value) {
        Op::Alloca { bytes, .. } => bytes,
        _ => 0,
    };
    Cfg::new(f).instructions(f).map(size).sum()
}

/// Leaves the function in loop form, free of barriers and allocas. Returns the bytes of private
/// memory that a work-item needs.
pub fn prepare_for_cpu(f: &mut Function, lanes: u32) -> u64 {
    let private_bytes = run!(f, private_memory::place, lanes);
    run!(f, pack_accesses::pack_accesses, true);
    clean(f);
    for _ in 0..MAX_ROUNDS {
        if !run!(f, if_conversion::flatten_branches) {
            break;
        }
        clean(f);
    }
    if run!(f, barriers::split_at_barriers) {
        run!(f, reducible::make_reducible);
        clean(f);
    }
    run!(f, loop_form::to_loop_form);
    run!(f, dead_code::remove_dead_code);
    private_bytes
}

/// Splitting one alloca frees the pointers in it, and unrolling makes indices constant, so these
/// feed each other.
fn scalarise(f: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        clean(f);
        let changed = run!(f, copies::read_in_place)
            || run!(f, split_allocas::split_allocas)
            || run!(f, unroll::unroll_loops);
        if !changed {
            return;
        }
    }
    clean(f);
}

fn clean(f: &mut Function) {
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
