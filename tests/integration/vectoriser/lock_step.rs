//! The reference: a whole group runs each statement of the source before any of it runs the next.

use super::program::{Block, Collective, Expression, Item, Jump, LoopKind, Statement};

/// Work-items by their index in the group, in order.
type Active = Vec<usize>;

pub struct Group<'a, 'i> {
    items: &'a mut [Item<'i>],
    /// The jump that each work-item has taken, until it gets to where that leads.
    jumps: Vec<Option<Jump>>,
}

impl<'a, 'i> Group<'a, 'i> {
    pub fn run(items: &'a mut [Item<'i>], body: &Block) {
        let (all, jumps) = (Vec::from_iter(0..items.len()), vec![None; items.len()]);
        Self { items, jumps }.block(body, &all);
    }

    fn block(&mut self, block: &Block, entering: &[usize]) {
        for statement in &block.0 {
            let active = self.not_jumping(entering);
            self.statement(statement, &active);
        }
    }

    fn not_jumping(&self, items: &[usize]) -> Active {
        let items = items.iter().copied();
        items.filter(|&i| self.jumps[i].is_none()).collect()
    }

    fn select(&self, active: &[usize], x: &Expression, wanted: impl Fn(u32) -> bool) -> Active {
        let items = active.iter().copied();
        items.filter(|&i| wanted(x.1(&self.items[i]))).collect()
    }

    /// An expression's value in every work-item.
    fn values(&self, x: &Expression) -> Vec<u32> {
        self.items.iter().map(&x.1).collect()
    }

    fn land(&mut self, items: &[usize], jump: Jump) {
        for &i in items {
            self.jumps[i].take_if(|taken| *taken == jump);
        }
    }

    /// Repeats `trip` for the work-items that have trips left, and have not jumped out.
    fn repeat(
        &mut self,
        active: &[usize],
        trips: &[u32],
        mut trip: impl FnMut(&mut Self, &[usize], u32),
    ) {
        for done in 0..trips.iter().copied().max().unwrap_or(0) {
            let mut looping = self.not_jumping(active);
            looping.retain(|&i| done < trips[i]);
            trip(self, &looping, done);
        }
    }

    fn statement(&mut self, statement: &Statement, active: &[usize]) {
        let one_more = |trips: Vec<u32>| Vec::from_iter(trips.into_iter().map(|n| n + 1));
        match statement {
            Statement::Write(_, write) => active.iter().for_each(|&i| write(&mut self.items[i])),
            Statement::Jump(condition, jump) => {
                for i in self.select(active, condition, |x| x != 0) {
                    self.jumps[i] = Some(*jump);
                }
            }
            Statement::If(condition, yes, no) => {
                let [taking, others] =
                    [true, false].map(|side| self.select(active, condition, |x| (x != 0) == side));
                self.block(yes, &taking);
                self.block(no, &others);
            }
            Statement::Switch(selector, blocks) => {
                let taking = [0..=0, 0..=1, 2..=2]
                    .map(|cases| self.select(active, selector, |x| cases.contains(&(x & 3))));
                for (block, taking) in blocks.iter().zip(&taking) {
                    self.block(block, taking);
                }
            }
            Statement::Loop {
                kind, trips, body, ..
            } => {
                let trips = match kind {
                    LoopKind::For | LoopKind::While => self.values(trips),
                    LoopKind::DoWhile => one_more(self.values(trips)),
                };
                self.repeat(active, &trips, |group, looping, _| {
                    group.block(body, looping);
                    group.land(looping, Jump::Continue);
                });
                self.land(active, Jump::Break);
            }
            Statement::Nest {
                trips,
                start,
                inner,
                rest,
                ..
            } => {
                let mut places = self.values(start);
                self.repeat(
                    active,
                    &one_more(self.values(trips)),
                    |group, looping, _| {
                        let mut walking = looping.to_vec();
                        while !walking.is_empty() {
                            group.block(inner, &walking);
                            walking.retain(|&i| {
                                let word = group.items[i].input[places[i] as usize & 1023];
                                places[i] = places[i].wrapping_add(1);
                                word & 1 == 1
                            });
                        }
                        group.block(rest, looping);
                        group.land(looping, Jump::Continue);
                    },
                );
                self.land(active, Jump::Break);
            }
            Statement::TwoEntries {
                trips,
                skips,
                halves,
                last,
                ..
            } => {
                let early = self.select(active, skips, |x| (x != 0) == (*last == 0));
                self.repeat(
                    active,
                    &one_more(self.values(trips)),
                    |group, looping, done| {
                        group.block(&halves[1 - last], if done == 0 { &early } else { looping });
                        group.block(&halves[*last], looping);
                    },
                );
            }
            Statement::Collective(variable, collective, operand) => {
                let values = self.values(operand);
                let sub_groups: Vec<_> = self.items.iter().map(|item| item.sub_group).collect();
                for lanes in active.chunk_by(|&a, &b| sub_groups[a] == sub_groups[b]) {
                    let first = sub_groups.partition_point(|&id| id < sub_groups[lanes[0]]);
                    let operands: Vec<_> = lanes.iter().map(|&i| (i - first, values[i])).collect();
                    for (position, &i) in lanes.iter().enumerate() {
                        let (item, result) = (
                            &mut self.items[i],
                            combine(*collective, &operands, position),
                        );
                        item.variables[*variable] = result;
                        item.outputs[1] = item.outputs[1].wrapping_add(result);
                    }
                }
            }
            Statement::Exchange {
                variable,
                distance,
                sent,
            } => {
                let shared = self.values(sent);
                for &i in active {
                    self.items[i].variables[*variable] = shared[(i + distance) % shared.len()];
                }
            }
            Statement::Barrier | Statement::SubGroupBarrier => {}
        }
    }
}

/// The result for the operand at `position`. Each operand comes with the number of its lane.
fn combine(collective: Collective, operands: &[(usize, u32)], position: usize) -> u32 {
    let values = || operands.iter().map(|&(_, value)| value);
    match collective {
        Collective::Sum | Collective::ActiveSum => values().fold(0, u32::wrapping_add),
        Collective::ExclusiveSum | Collective::ActiveExclusiveSum => {
            values().take(position).fold(0, u32::wrapping_add)
        }
        Collective::InclusiveMax => values().take(position + 1).fold(0, u32::max),
        Collective::BroadcastFirst => operands[0].1,
        Collective::BroadcastLast => operands[operands.len() - 1].1,
        Collective::Rotate => operands[(position + 1) % operands.len()].1,
        Collective::Any => values().any(|x| x % 8 == 0).into(),
        Collective::Ballot => operands
            .iter()
            .map(|&(lane, x)| u32::from(x % 3 != 0) << lane)
            .sum(),
    }
}
