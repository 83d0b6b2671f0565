//! Random control flow, with each barrier and collective where all that it needs will reach it.

use zerun_conformance::Random;

use super::expressions::simple;
use super::program::{Block, Collective, Item, Jump, LoopKind, Statement, VARIABLES};

/// Which work-items are sure to run a statement together, if any of them runs it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    None,
    SubGroup,
    Group,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    agreement: Agreement,
    /// For each [`Jump`] that is possible here, who must take it together.
    jumps: [Option<Agreement>; 3],
    /// Whether the source says which lanes run here together, when they are not all.
    has_known_lanes: bool,
}

impl Place {
    fn inside(self, agreement: Agreement) -> Self {
        Self {
            depth: self.depth.saturating_sub(1),
            agreement,
            ..self
        }
    }

    fn with_jump(mut self, jump: Jump, agreement: Option<Agreement>) -> Self {
        self.jumps[jump as usize] = agreement;
        self
    }

    /// For work that only some lanes do, before they catch up with the others.
    fn catching_up(self) -> Self {
        Self {
            jumps: [None; 3],
            has_known_lanes: false,
            ..self.inside(Agreement::None)
        }
    }
}

/// Beyond so many statements no more are nested, which keeps a kernel quick to compile.
const NESTING_BUDGET: u32 = 24;

pub struct Generator {
    random: Random,
    names: u32,
    statements: u32,
}

impl Generator {
    /// A kernel's body. LLVM's optimiser may move or merge what only some lanes run, so a kernel
    /// that it will see has collectives only where whole sub-groups run.
    pub fn body(seed: u64, is_optimised: bool) -> Block {
        let mut generator = Self {
            random: Random::new(seed),
            names: 0,
            statements: 0,
        };
        let together = Place {
            depth: 3,
            agreement: Agreement::Group,
            jumps: [None, None, Some(Agreement::Group)],
            has_known_lanes: !is_optimised,
        };
        let apart = Place {
            agreement: Agreement::None,
            ..together
        };
        let mut body = generator.block(together);
        body.0.extend(
            generator
                .block(apart.with_jump(Jump::Return, Some(Agreement::None)))
                .0,
        );
        let text = "out[id] ^= v0 + 3 * v1 + 5 * v2 + 7 * v3 + 9 * v4 + 11 * v5;";
        body.0.push(simple(text.into(), |item| {
            let weighted = (1u32..).step_by(2).zip(item.variables);
            item.outputs[0] ^= weighted
                .map(|(w, v)| w.wrapping_mul(v))
                .fold(0, u32::wrapping_add);
        }));
        body
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        self.random.within(0..=count - 1)
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// Mostly the same, sometimes less.
    fn at_most(&mut self, agreement: Agreement) -> Agreement {
        use Agreement::*;
        agreement.min(self.random.pick(&[Group, Group, Group, SubGroup, None]))
    }

    fn block(&mut self, place: Place) -> Block {
        Block((0..=self.below(3)).map(|_| self.statement(place)).collect())
    }

    fn statement(&mut self, place: Place) -> Statement {
        let inner = place.inside(self.at_most(place.agreement));
        self.statements += 1;
        let may_nest = place.depth > 0 && self.statements < NESTING_BUDGET;
        match self.below(if may_nest { 13 } else { 6 }) {
            0 | 1 => self.write(),
            2 => self.jump(place),
            3 | 4 => self.collective(place),
            5 => self.barrier(place),
            6 | 7 => Statement::If(
                self.condition(inner.agreement),
                self.block(inner),
                self.block(inner),
            ),
            8 | 9 => Statement::Loop {
                kind: self
                    .random
                    .pick(&[LoopKind::For, LoopKind::While, LoopKind::DoWhile]),
                counter: self.name(),
                trips: self.trips(inner.agreement, 5),
                body: self.loop_body(inner),
            },
            10 => Statement::Nest {
                counter: self.name(),
                trips: self.trips(inner.agreement, 4),
                start: self.expression(1),
                inner: self.block(inner.catching_up()),
                rest: self.loop_body(inner),
            },
            11 => {
                let cases = inner.with_jump(Jump::Break, None);
                Statement::Switch(
                    self.value(inner.agreement),
                    [(); 3].map(|()| self.block(cases)),
                )
            }
            _ => self.loop_with_two_entries(inner),
        }
    }

    fn jump(&mut self, place: Place) -> Statement {
        let jump = self
            .random
            .pick(&[Jump::Break, Jump::Continue, Jump::Return]);
        match place.jumps[jump as usize] {
            Some(needed) if needed <= place.agreement => {
                Statement::Jump(self.condition(needed), jump)
            }
            _ => self.write(),
        }
    }

    fn collective(&mut self, place: Place) -> Statement {
        use Collective::*;
        let of_all = [Sum, InclusiveMax, ExclusiveSum, BroadcastLast, Any, Rotate];
        let of_active = [Ballot, ActiveSum, ActiveExclusiveSum, BroadcastFirst];
        let collective = match place.agreement {
            Agreement::None if !place.has_known_lanes => return self.write(),
            Agreement::None => self.random.pick(&of_active),
            _ => self.random.pick(&[&of_all[..], &of_active].concat()),
        };
        Statement::Collective(self.below(VARIABLES), collective, self.expression(1))
    }

    fn barrier(&mut self, place: Place) -> Statement {
        match (place.agreement, self.below(4)) {
            (Agreement::None, _) => self.write(),
            (Agreement::SubGroup, _) | (_, 0) => Statement::SubGroupBarrier,
            (_, 1) => Statement::Barrier,
            _ => Statement::Exchange {
                variable: self.below(VARIABLES),
                distance: self.below(40),
                sent: self.expression(2),
            },
        }
    }

    /// Changes a variable on which the loop's work-items agree, so that its trips differ.
    fn count_trip(&mut self, agreement: Agreement) -> Statement {
        let variable = self.below(VARIABLES);
        match agreement {
            Agreement::Group => simple("of_group++;".into(), |i| i.of_group += 1),
            Agreement::SubGroup => simple("of_sub_group++;".into(), |i| i.of_sub_group += 1),
            Agreement::None => simple(format!("v{variable}++;"), move |i: &mut Item| {
                i.variables[variable] = i.variables[variable].wrapping_add(1)
            }),
        }
    }

    /// Half of the bodies end by parting the lanes, some of which go on to the next trip early.
    fn loop_body(&mut self, place: Place) -> Block {
        let all = Some(place.agreement);
        let place = place
            .with_jump(Jump::Break, all)
            .with_jump(Jump::Continue, all);
        let mut body = vec![self.count_trip(place.agreement)];
        body.extend(self.block(place).0);
        if self.below(2) == 0 {
            let apart = place
                .inside(Agreement::None)
                .with_jump(Jump::Continue, Some(Agreement::None));
            let leaving = Statement::Jump(self.condition(Agreement::None), Jump::Continue);
            let waiting = match self.below(3) {
                0 => self.collective(place),
                _ => self.barrier(place),
            };
            body.push(Statement::If(
                self.condition(place.agreement),
                Block(vec![waiting]),
                Block(vec![leaving]),
            ));
            body.extend(self.block(apart).0);
        }
        Block(body)
    }

    fn loop_with_two_entries(&mut self, place: Place) -> Statement {
        let (last, entry) = (
            self.below(2),
            self.random.pick(&[place.agreement, Agreement::None]),
        );
        let other = match entry {
            Agreement::None => place.catching_up(),
            _ => place,
        };
        let mut halves = [self.block(other), self.block(place)];
        halves[1].0.push(self.count_trip(place.agreement));
        halves.swap(last, 1);
        Statement::TwoEntries {
            counter: self.name(),
            trips: self.trips(place.agreement, 3),
            skips: self.condition(entry),
            halves,
            last,
        }
    }
}
