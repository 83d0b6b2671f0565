//! Replaces branches around a little arithmetic by selects, which cost a vector less than masks do.

use crate::analysis::Cfg;
use crate::ir::{Binary, Block, Builder, Edge, End, Function, Op, Space, Type, Unary, Value};

/// What may be computed in vain for each branch that is saved.
const MAX_COST: usize = 10;

pub fn flatten_branches(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        changed |= flatten(&mut Builder::new(f, block), &cfg).is_some();
    }
    changed
}

fn flatten(b: &mut Builder<'_>, cfg: &Cfg) -> Option<()> {
    let End::Branch(condition, [yes, no]) = b.blocks[b.block].end.clone() else {
        return None;
    };
    let [past_yes, past_no] = [&yes, &no].map(|edge| {
        let cheap = cfg.incoming[edge.to].len() == 1 && is_cheap(b, edge.to);
        cheap.then(|| b.blocks[edge.to].end.clone())
    });
    let end = match (past_yes, past_no) {
        _ if yes.to == no.to => End::Jump(merge(b, condition, &yes, &no)),
        (Some(End::Jump(first)), Some(End::Jump(second))) if first.to == second.to => {
            hoist(b, yes.to);
            hoist(b, no.to);
            End::Jump(merge(b, condition, &first, &second))
        }
        (Some(end), _) if end.edges().iter().any(|edge| edge.to == no.to) => {
            absorb(b, condition, yes.to, end, &no)
        }
        (_, Some(end)) if end.edges().iter().any(|edge| edge.to == yes.to) => {
            let negated = b.not(condition);
            absorb(b, negated, no.to, end, &yes)
        }
        _ => return None,
    };
    b.end(end);
    Some(())
}

/// Takes in `side`, which runs if `condition` holds and may go on to where `bypass` leads.
fn absorb(b: &mut Builder<'_>, condition: Value, side: Block, mut end: End, bypass: &Edge) -> End {
    hoist(b, side);
    let index = usize::from(end.edges()[0].to != bypass.to);
    end.edges_mut()[index] = merge(b, condition, &end.edges()[index], bypass);
    if let End::Branch(inner, _) = &mut end {
        let takes_bypass = b.bits(Type::Bool, 1 - index as u64);
        *inner = b.select(condition, *inner, takes_bypass);
    }
    end
}

fn merge(b: &mut Builder<'_>, condition: Value, yes: &Edge, no: &Edge) -> Edge {
    let pairs = yes.args.iter().zip(&no.args);
    let args = pairs.map(|(&x, &y)| b.select(condition, x, y)).collect();
    Edge { to: yes.to, args }
}

fn hoist(b: &mut Builder<'_>, from: Block) {
    for value in std::mem::take(&mut b.blocks[from]).body {
        b.append(value);
    }
}

fn is_cheap(f: &Function, block: Block) -> bool {
    let data = &f.blocks[block];
    let total: Option<usize> = data.body.iter().map(|&value| cost(f, value)).sum();
    data.params.is_empty() && total.is_some_and(|total| total <= MAX_COST)
}

/// None if the instruction must not run in vain.
fn cost(f: &Function, value: Value) -> Option<usize> {
    match f.view(value) {
        (Op::Load(access), &[pointer]) if access.space == Space::Constant => {
            f.pointer_root(pointer).1.map(|_| 0)
        }
        (Op::Offset, &[_, bytes]) if f.constant(bytes).is_some() => Some(0),
        (Op::Binary(op), _) if op.is_integer_division() => None,
        (Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt | Unary::InverseSqrt), _) => Some(6),
        (op, _) => op.is_pure().then_some(1),
    }
}
