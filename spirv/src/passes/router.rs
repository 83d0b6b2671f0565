//! Leads edges through shared blocks, which send each on to where it was going.
//!
//! The destination and the arguments travel in variables, so a pass that uses this ends with
//! [`restore_ssa`].

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::variables::{demote_undominated, promote};
use crate::analysis::{Cfg, reachable};
use crate::ir::{Block, Builder, Compare, Edge, EdgeId, End, Function, Op, Type, Value, Variable};

pub struct Router {
    destination: Variable,
    routes: BTreeMap<Block, Route>,
}

/// The way to one target.
struct Route {
    number: u64,
    /// A variable for each of the target's parameters.
    carriers: Vec<Variable>,
    /// The blocks where edges to the target join the shared blocks, and where they leave them.
    starts: Vec<Block>,
    ends: Vec<Block>,
}

impl Router {
    pub fn new(f: &mut Function) -> Self {
        Self {
            destination: f.variables.push(Type::I32),
            routes: BTreeMap::new(),
        }
    }

    fn route(&mut self, f: &mut Function, target: Block) -> &mut Route {
        let number = self.routes.len() as u64;
        self.routes.entry(target).or_insert_with(|| {
            let params = f.blocks[target].params.iter();
            let carriers = params
                .map(|&param| f.variables.push(f.values[param].ty))
                .collect();
            Route {
                number,
                carriers,
                starts: Vec::new(),
                ends: Vec::new(),
            }
        })
    }

    /// Makes the edge note its destination, and lead to `via`.
    pub fn divert(&mut self, f: &mut Function, edge: EdgeId, via: Block) {
        let (Edge { to, args }, destination) = (f.edge(edge).clone(), self.destination);
        let (route, start) = (self.route(f, to), f.split_edge(edge));
        route.starts.push(start);
        let mut b = Builder::new(f, start);
        let number = b.bits(Type::I32, route.number);
        b.set(destination, number);
        for (&carrier, arg) in route.carriers.iter().zip(args) {
            b.set(carrier, arg);
        }
        b.end(End::Jump(via.into()));
    }

    pub fn is_bound_for(&mut self, b: &mut Builder<'_>, target: Block) -> Value {
        let (number, noted) = (self.route(b, target).number, b.get(self.destination));
        b.compare_with(Compare::Eq, noted, number)
    }

    /// The rest of a diverted edge.
    pub fn onward(&mut self, f: &mut Function, to: Block) -> Edge {
        let (route, end) = (self.route(f, to), f.add_block());
        route.ends.push(end);
        let mut b = Builder::new(f, end);
        let args = route
            .carriers
            .iter()
            .map(|&carrier| b.get(carrier))
            .collect();
        b.end(End::Jump(Edge { to, args }));
        end.into()
    }

    /// Sends on what is bound for one of `targets`, and leaves `b` where all else arrives.
    pub fn dispatch(&mut self, b: &mut Builder<'_>, targets: impl IntoIterator<Item = Block>) {
        for target in targets {
            let (is_bound, onward) = (self.is_bound_for(b, target), self.onward(b, target));
            let next = b.add_block();
            b.end(End::Branch(is_bound, [onward, next.into()]));
            b.block = next;
        }
    }
}

/// Turns all variables into values again.
///
/// Shared blocks seem to lead from each route's start to every route's end, which would keep values
/// alive all round a loop. So each start forgets the variables that its own target does not need.
pub fn restore_ssa(f: &mut Function, routers: &[Router]) {
    demote_undominated(f);
    let cfg = Cfg::new(f);
    let routes = routers.iter().flat_map(|router| router.routes.values());
    let starts_of_end: HashMap<_, _> = routes
        .flat_map(|route| route.ends.iter().map(|&end| (end, &route.starts)))
        .collect();
    let sources = |block| match starts_of_end.get(&block) {
        Some(&starts) => starts.clone(),
        None => cfg.predecessors(block).collect(),
    };
    for (variable, (readers, setters)) in accesses(f, &cfg) {
        let live_at_end = reachable(readers.into_iter().flat_map(sources), |block| {
            if setters.contains(&block) {
                Vec::new()
            } else {
                sources(block)
            }
        });
        for router in routers {
            let starts = router.routes.values().flat_map(|route| &route.starts);
            let (needing, others): (Vec<Block>, Vec<_>) =
                starts.partition(|start| live_at_end.contains(start));
            for start in others.into_iter().filter(|_| !needing.is_empty()) {
                let mut b = Builder::new(f, start);
                let undefined = b.undef(b.variables[variable]);
                b.set(variable, undefined);
            }
        }
    }
    promote(f);
}

/// For each variable, the blocks that read what others have set, and the blocks that set it.
fn accesses(f: &Function, cfg: &Cfg) -> BTreeMap<Variable, (Vec<Block>, BTreeSet<Block>)> {
    let mut found: BTreeMap<_, (Vec<_>, BTreeSet<_>)> = BTreeMap::new();
    for &block in &cfg.order {
        for &value in &f.blocks[block].body {
            if let op @ (Op::Get(variable) | Op::Set(variable)) = f.op(value) {
                let (readers, setters) = found.entry(variable).or_default();
                if op == Op::Set(variable) {
                    setters.insert(block);
                } else if !setters.contains(&block) {
                    readers.push(block);
                }
            }
        }
    }
    found
}
