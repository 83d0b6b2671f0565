//! Turns `i | 2` back into the sum that it was, where `i` is a loop's counter that steps by 4.
//!
//! Folding does the same, but cannot see round a loop. Only sums show which accesses are neighbours.

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::ir::{Binary, Function, NoWrap, Op, Table, Value};

/// More would tell little, and take more sweeps.
const MOST_ZEROS: u32 = 8;

pub fn restore_sums(f: &mut Function) {
    let cfg = Cfg::new(f);
    let zeros = low_zeros(f, &cfg);
    rewrite(f, &cfg, |b, value| {
        if let (Op::Binary(Binary::Or), &[high, low]) = b.view(value)
            && let (Some(bits), Some(zeros)) = (b.constant(low), zeros.get(high))
            && bits >> zeros == 0
        {
            let (signed, unsigned) = (true, true);
            let no_wrap = NoWrap { signed, unsigned };
            return Rewrite::Replace(b.binary_without_wrap(Binary::Add, [high, low], no_wrap));
        }
        Rewrite::Keep
    });
}

/// Every result starts with the most, until a sweep lowers none.
fn low_zeros(f: &Function, cfg: &Cfg) -> Table<Value, u32> {
    let mut zeros = f.values.companion(0);
    for value in cfg.order.iter().flat_map(|&block| f.definitions(block)) {
        zeros[value] = MOST_ZEROS;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (position, value) in f.definitions(block).enumerate() {
                let of = |it| f.constant(it).map_or(zeros[it], u64::trailing_zeros);
                let found = if f.op(value) == Op::Param {
                    let edges = cfg.incoming[block].iter();
                    let args = edges.map(|&edge| of(f.edge(edge).args[position]));
                    args.min().unwrap_or(0)
                } else {
                    f.low_zeros_given(value, of)
                };
                changed |= found < zeros[value];
                zeros[value] = found.min(zeros[value]);
            }
        }
    }
    zeros
}
