//! On any graph, the votes for PTX name the lanes that the convergence rule brings together. The
//! interpreter also finds a vote that would wait for a lane which never comes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::interpreter;
use crate::ir::parse::parse;
use crate::ir::verify;
use crate::passes::{active_lanes, clean, collectives, reducible, variables};

const BLOCKS: usize = 9;

/// Whether it asks for its lanes, what its branch depends on, and where its two sides lead.
type Shape = (bool, &'static str, usize, usize);

/// Variable 0 counts the blocks that have run, which ends all cycles. Variable 1 mixes what they saw.
fn block(index: usize, (asks, source, anywhere, ahead): Shape) -> String {
    let seen = if asks {
        "activelanes"
    } else {
        "add lane, i32 1"
    };
    let ahead = index + 1 + ahead % (BLOCKS - index);
    format!(
        "b@:
        count@: i32 = get.0
        next@: i32 = add count@, i32 1
        set.0 next@
        seen@: i32 = {seen}
        old@: i32 = get.1
        scaled@: i32 = mul old@, i32 31
        mixed@: i32 = add scaled@, seen@
        set.1 mixed@
        varied@: i32 = add {source}, next@
        choice@: i32 = urem varied@, i32 3
        wants@: bool = ne choice@, i32 0
        may@: bool = ult count@, i32 20
        goes@: bool = and wants@, may@
        branch goes@, b{anywhere}, b{ahead}\n"
    )
    .replace('@', &index.to_string())
}

fn shapes() -> impl Strategy<Value = Vec<Shape>> {
    let source = proptest::sample::select(vec!["lane", "mixed@", "subgroupid", "subgroupid"]);
    proptest::collection::vec((any::<bool>(), source, 0..=BLOCKS, 0..3usize), BLOCKS)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if zerun_test_support::full() { 10_000 } else { 300 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn votes_find_the_active_lanes(shapes in shapes()) {
        let blocks: String = shapes.into_iter().enumerate().map(|(index, shape)| block(index, shape)).collect();
        let text = format!(
            "start:\nset.0 i32 0\nset.1 i32 0\njump b0\n{blocks}b{BLOCKS}:
            result: i32 = get.1
            place: i64 = mul localid.0, i64 4
            out: ptr = offset ptr 4096, place
            store.global.4 out, result"
        );
        let f = &mut parse(&text).unwrap().f;
        variables::promote(f);
        reducible::make_reducible(f);
        clean(f);
        collectives::reconverge_at_collectives(f);
        let expected = interpreter::run(f).unwrap();
        active_lanes::track_active_lanes(f);
        prop_assert_eq!(verify(f), Ok(()));
        prop_assert_eq!(interpreter::run(f), Ok(expected), "{}", f);
    }
}
