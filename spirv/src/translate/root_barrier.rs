//! The barrier of all the groups of a launch.
//!
//! One work-item of each group counts itself in the lower half of a word. The last to come clears
//! that half and advances the upper one, which the others are watching.

use super::Translator;
use super::checks::{noted_atomic, strongest_ordering};
use crate::ir::{
    Atomic, AtomicKind, Binary, Builder, Cast, Compare, End, Op, Scope, Space, Type, Value,
};
use crate::{Trap, header};

impl Translator<'_, '_> {
    pub(super) fn root_barrier(&mut self) {
        self.interface.joins_groups = true;
        let index = self.local_index();
        let b = &mut self.b;
        let is_leader = b.compare_with(Compare::Eq, index, 0);
        b.effect(Op::Fence(Scope::Device), &[]);
        b.effect(Op::Barrier, &[]);
        b.when(is_leader, |b| {
            let word = b.argument(Type::Ptr, header::ROOT_BARRIER);
            let address = b.reinterpret(Type::I64, word);
            let all_run_together = b.compare_with(Compare::Ne, address, 0);
            b.when(all_run_together, |b| arrive_and_wait(b, word));
            let would_hang = b.not(all_run_together);
            b.when(would_hang, |b| b.effect(Op::Trap(Trap::TooManyGroups), &[]));
        });
        b.effect(Op::Barrier, &[]);
    }
}

fn arrive_and_wait(b: &mut Builder<'_>, word: Value) {
    let atomic = |b: &mut Builder<'_>, kind, operands: &[Value]| {
        let atomic = Atomic {
            kind,
            space: Space::Global,
            scope: Scope::Device,
            is_ordered: true,
        };
        let ordering = strongest_ordering(b);
        noted_atomic(
            b,
            atomic,
            Type::I64,
            &[&[word], operands].concat(),
            ordering,
        )
    };
    let halves =
        |b: &mut Builder<'_>, word| [0, 32].map(|low| b.emit(Op::Slice(low), Type::I32, &[word]));
    let [x, y, z] = [0, 1, 2].map(|axis| b.argument(Type::I32, header::GROUP_COUNT + 4 * axis));
    let groups = [y, z]
        .into_iter()
        .fold(x, |x, y| b.binary(Binary::Mul, x, y));

    let one = b.bits(Type::I64, 1);
    let found = atomic(b, AtomicKind::Update(Binary::Add), &[one]);
    let [earlier, round] = halves(b, found);
    let arrived = b.binary_with(Binary::Add, earlier, 1);
    let is_last = b.compare(Compare::Eq, arrived, groups);
    b.when(is_last, |b| {
        // The count overflows into the round.
        let rest = b.binary_with(Binary::Mul, groups, u64::MAX);
        let rest = b.cast(Cast::ZExt, Type::I64, rest);
        atomic(b, AtomicKind::Update(Binary::Add), &[rest]);
    });
    let [watch, after] = [(); 2].map(|()| b.add_block());
    b.end(End::Jump(watch.into()));
    b.block = watch;
    let found = atomic(b, AtomicKind::Load, &[]);
    let [_, current] = halves(b, found);
    let is_same = b.compare(Compare::Eq, current, round);
    b.end(End::Branch(is_same, [watch.into(), after.into()]));
    b.block = after;
}
