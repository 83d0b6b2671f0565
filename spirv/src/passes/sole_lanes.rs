//! Makes scalar code of what only one lane runs, as behind `if (get_local_id(0) == 0)`.
//!
//! On the way in, each value from outside is replaced by that lane's own. All that is computed from
//! those is then uniform.

use std::collections::{BTreeMap, BTreeSet};

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Cfg, Loops, Shape, Shapes, reachable};
use crate::ir::{Binary, Block, Builder, Compare, End, Function, Op, Value};

/// How far a condition is searched.
const MAX_DEPTH: u32 = 4;

/// The function must be in loop form, and stays so. Returns whether it has changed.
pub fn narrow_to_sole_lanes(f: &mut Function, cfg: &Cfg, loops: &Loops, shapes: &Shapes) -> bool {
    let (homes, mut narrowed) = (cfg.homes(f), BTreeSet::new());
    for &block in &cfg.order {
        // Such a block uses new values, which have no shapes.
        if narrowed.contains(&block) {
            continue;
        }
        let End::Branch(condition, edges) = &f.blocks[block].end else {
            continue;
        };
        let is_sole = |&side: &usize| picks_one_lane(f, shapes, *condition, side == 0, MAX_DEPTH);
        let Some(entry) = (0..2).find(is_sole).map(|side| edges[side].to) else {
            continue;
        };
        // Lanes that leave a loop in different trips go on together.
        let stays = |&to: &Block| loops.left(block, to).next().is_none();
        if cfg.incoming[entry].len() > 1 || !stays(&entry) {
            continue;
        }
        let region = reachable([entry], |at| {
            cfg.dominated[at].iter().copied().filter(stays)
        });
        let needs_lanes = |op: Op| op.is_convergent() || matches!(op, Op::Save(_));
        if region.iter().any(|&block| f.holds(block, needs_lanes)) {
            continue;
        }
        let used = region.iter().flat_map(|&block| f.uses(block));
        let is_foreign = |&value: &Value| {
            (!region.contains(&homes[value]) || f.blocks[entry].params.contains(&value))
                && !shapes.is_uniform(value)
        };
        let foreign: BTreeSet<_> = used.filter(is_foreign).collect();
        narrow(f, entry, &region, foreign);
        narrowed.extend(region);
    }
    // An atomic gives each lane its own result, whatever its operands.
    rewrite(f, cfg, |b, value| {
        if !matches!(b.op(value), Op::Atomic(_)) || !narrowed.contains(&b.block) {
            return Rewrite::Keep;
        }
        let copy = b.values[value].clone();
        let old = b.emit(copy.op, copy.ty, &copy.args);
        Rewrite::Replace(b.emit(Op::OfSoleLane, copy.ty, &[old]))
    });
    !narrowed.is_empty()
}

fn narrow(f: &mut Function, entry: Block, region: &BTreeSet<Block>, foreign: BTreeSet<Value>) {
    let body = std::mem::take(&mut f.blocks[entry].body);
    let mut b = Builder::new(f, entry);
    let pick = |value| (value, b.emit(Op::OfSoleLane, b.ty(value), &[value]));
    let own: BTreeMap<_, _> = foreign.into_iter().map(pick).collect();
    let picks = std::mem::replace(&mut f.blocks[entry].body, body);
    for &block in region {
        f.map_uses(block, |value| own.get(&value).copied().unwrap_or(value));
    }
    f.blocks[entry].body.splice(..0, picks);
}

/// Whether at most one lane can find `condition` to be `truth`.
fn picks_one_lane(
    f: &Function,
    shapes: &Shapes,
    condition: Value,
    truth: bool,
    depth: u32,
) -> bool {
    let picks = |part, truth| depth > 0 && picks_one_lane(f, shapes, part, truth, depth - 1);
    let is = |part, truth: bool| f.constant(part) == Some(truth.into());
    match f.view(condition) {
        (Op::Compare(op @ (Compare::Eq | Compare::Ne)), &[a, b])
            if (op == Compare::Eq) == truth =>
        {
            let (Shape::Linear(x), Shape::Linear(y)) = (shapes.of(a), shapes.of(b)) else {
                return false;
            };
            // Then the differences of up to 32 lanes are all distinct.
            x.wrapping_sub(y).trailing_zeros() + 5 <= f.ty(a).bits()
        }
        (Op::Binary(Binary::And), &[a, b]) if truth => picks(a, true) || picks(b, true),
        (Op::Binary(Binary::Or), &[a, b]) if !truth => picks(a, false) || picks(b, false),
        (Op::Binary(Binary::Xor), &[a, b]) if is(b, true) => picks(a, !truth),
        (Op::Select, &[c, a, b]) if is(b, !truth) => picks(c, true) || picks(a, truth),
        (Op::Select, &[c, a, b]) if is(a, !truth) => picks(c, false) || picks(b, truth),
        _ => false,
    }
}
