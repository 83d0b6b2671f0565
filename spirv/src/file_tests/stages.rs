//! The passes and analyses by the names that the test files call them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;
use std::hash::Hash;

use super::interpreter::LANES;
use crate::analysis::*;
use crate::checking::Checks;
use crate::ir::parse::Parsed;
use crate::ir::{Block, Function, Type, Value};
use crate::passes::*;
use crate::{Kernel, LaneLayout, Parameter, ParameterKind, header};

/// Gives the function that a pass leaves, or what an analysis finds.
pub fn run(stage: &str, parsed: &mut Parsed) -> String {
    let f = &mut parsed.f;
    match stage {
        "track_active_lanes" => active_lanes::track_active_lanes(f),
        "split_at_barriers" => _ = barriers::split_at_barriers(f),
        "check_bounds" => instrument(f, Checks::default(), 256),
        "add_notices" => instrument(
            f,
            Checks {
                watches: true,
                ..Checks::default()
            },
            256,
        ),
        "track_definedness" => {
            instrument(
                f,
                Checks {
                    tracks_definedness: true,
                    ..Checks::default()
                },
                256,
            );
            mirrors::reach_private_mirrors(f);
        }
        "reach_private_mirrors" => mirrors::reach_private_mirrors(f),
        "reconverge_at_collectives" => collectives::reconverge_at_collectives(f),
        "read_from_tables" => _ = constant_variables::read_from_tables(f),
        "forget_copies" => constant_variables::forget_copies(f),
        "read_in_place" => _ = copies::read_in_place(f),
        "expand" => _ = copies::expand(f),
        "remove_dead_code" => dead_code::remove_dead_code(f),
        "expand_atomics" => expand_atomics::expand_atomics(f),
        "flatten_branches" => _ = if_conversion::flatten_branches(f),
        "infer_spaces" => infer_spaces::infer_spaces(f),
        "to_loop_form" => loop_form::to_loop_form(f),
        "keep_turns_in_step" => lane_turns::keep_turns_in_step(f),
        "merge_blocks" => merge_blocks::merge_blocks(f),
        "pack_accesses" => pack_accesses::pack_accesses(f, false),
        "place" => _ = private_memory::place(f, LANES as u32),
        "make_reducible" => reducible::make_reducible(f),
        "simplify" => simplify::simplify(f),
        "remove_redundant_params" => _ = simplify::remove_redundant_params(f),
        "split_allocas" => _ = split_allocas::split_allocas(f),
        "unroll_loops" => _ = unroll::unroll_loops(f, unroll::PTX_BUDGETS),
        "lower_calls" => {
            subroutines::lower_calls(f, 256);
            variables::promote(f);
            reducible::make_reducible(f);
        }
        "multiply_by_reciprocals" => _ = reciprocals::multiply_by_reciprocals(f, &mut 256),
        "add_pauses" => _ = pauses::add_pauses(f),
        "restore_sums" => disjoint_ors::restore_sums(f),
        "widen_indices" => wide_indices::widen_indices(f),
        "join_neighbours" => _ = records::join_neighbours(f, &Cfg::new(f), &shapes_of(f)),
        "narrow_to_sole_lanes" => {
            let cfg = Cfg::new(f);
            sole_lanes::narrow_to_sole_lanes(f, &cfg, &Loops::new(f, &cfg), &shapes_of(f));
        }
        "add_prefetches" => {
            let cfg = Cfg::new(f);
            prefetches::add_prefetches(f, &cfg, &Loops::new(f, &cfg), &shapes_of(f));
        }
        "promote" => variables::promote(f),
        _ if let Some(pass) = stage.strip_suffix(" and clean") => {
            run(pass, parsed);
            clean(&mut parsed.f);
        }
        _ => {
            return analyse(stage, parsed)
                .iter()
                .map(|line| format!("{line}\n"))
                .collect();
        }
    }
    parsed.f.to_string()
}

fn shapes_of(f: &Function) -> Shapes {
    let cfg = Cfg::new(f);
    Shapes::new(
        f,
        &cfg,
        &Loops::new(f, &cfg),
        LANES as u32,
        LaneLayout::Rows,
    )
}

/// The names that the text gives to values or to blocks.
struct Names<'a, Key>(HashMap<Key, &'a str>);

impl<'a, Key: Copy + Ord + Hash> Names<'a, Key> {
    fn new(keys: &'a HashMap<String, Key>) -> Self {
        Self(
            keys.iter()
                .map(|(name, &key)| (key, name.as_str()))
                .collect(),
        )
    }

    fn list(&self, keys: impl IntoIterator<Item = Key>) -> String {
        Vec::from_iter(keys.into_iter().map(|key| self.0[&key])).join(" ")
    }

    /// A line for each that has a fact, in the order of the text.
    fn facts<Fact: Debug>(&self, fact: impl Fn(Key) -> Option<Fact>) -> Vec<String> {
        let line = |key| Some(format!("{}: {:?}", self.0[&key], fact(key)?).replace('"', ""));
        BTreeSet::from_iter(self.0.keys().copied())
            .into_iter()
            .filter_map(line)
            .collect()
    }
}

fn analyse(stage: &str, Parsed { f, values, blocks }: &Parsed) -> Vec<String> {
    let (values, blocks) = (Names::<Value>::new(values), Names::<Block>::new(blocks));
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let header_of = |id: usize| loops.all[id].header;
    match stage {
        "alloca_uses" => {
            let uses = alloca_uses(f, &cfg);
            values.facts(|value| {
                let AllocaUses { escapes, accesses, copies_in, copies_out } = uses.get(&value)?;
                let [accesses, copies_in, copies_out] = [accesses, copies_in, copies_out].map(Vec::len);
                Some(format!("{accesses} accesses, {copies_in} copies in, {copies_out} out, escapes: {escapes}"))
            })
        }
        "byte_origins" => values.facts(|value| {
            let name = |byte| match byte {
                Byte::Zero => "0".into(),
                Byte::Of(word, index) => format!("{}.{index}", values.list([word])),
            };
            (f.ty(value).bits() == 32)
                .then(|| Vec::from_iter(byte_origins(f, value).into_iter().map(name)))
        }),
        "dominators" => blocks.facts(|block| {
            let rank = cfg.order.iter().position(|&reached| reached == block)?;
            Some(format!(
                "place {rank}, below {}",
                blocks.list([cfg.dominator[block]])
            ))
        }),
        "cycles" => {
            let describe = |cycle: Cycle| {
                let entries = cycle.entering.iter().map(|&edge| f.edge(edge).to);
                format!(
                    "{}, entered at {}",
                    blocks.list(cycle.blocks),
                    blocks.list(entries)
                )
            };
            let all = cfg.order.iter().copied().collect();
            cycles(f, &cfg, &all).into_iter().map(describe).collect()
        }
        "divergence" => {
            let divergence = Divergence::new(f, &cfg, &loops, &loop_form::divergent_branches(f));
            blocks.facts(|block| {
                let skipping = divergence
                    .loops_that_skip(&loops, block)
                    .into_iter()
                    .map(header_of);
                let fact = format!("partial, skipped in trips of [{}]", blocks.list(skipping));
                divergence.is_partial(&loops, block).then_some(fact)
            })
        }
        "loops" => blocks.facts(|block| {
            let id = loops.headed_by(block)?;
            let found = &loops.all[id];
            let (steps, exits) = (
                blocks.list(loops.steps(&cfg, Some(id))),
                blocks.list(loops.exit_blocks(f, id)),
            );
            let (all, parent) = (
                blocks.list(found.blocks.clone()),
                blocks.list(found.parent.map(header_of)),
            );
            Some(format!(
                "blocks {all}; steps {steps}; exits {exits}; within [{parent}]"
            ))
        }),
        "unused_pointers" => vec![format!("{:?}", unused_pointers(f, &three_pointers()))],
        "reconvergence_points" => {
            let shapes = shapes_of(f);
            vec![
                blocks.list(
                    cfg.order
                        .iter()
                        .copied()
                        .filter(|&block| shapes.is_reconvergence_point(block)),
                ),
            ]
        }
        "regions" => {
            let regions = Regions::new(f, &cfg, &loops, &shapes_of(f)).unwrap();
            let describe = |it: &Region| format!("{} shares {:?}", it.point, it.shared_slots);
            let step = format!("in step: {}", regions.are_in_step);
            regions.all.iter().map(describe).chain([step]).collect()
        }
        "shapes" => {
            let shapes = shapes_of(f);
            values.facts(|value| Some(shapes.of(value)))
        }
        "addresses" => values.facts(|value| {
            let Address { terms, constant } = Address::new(f, value);
            (f.ty(value) == Type::Ptr).then(|| (Vec::from_iter(terms.into_values()), constant))
        }),
        "cost" => vec![format!(
            "{:.1?}",
            Cost::new(f, &cfg, &loops, &shapes_of(f), 128)
        )],
        "live_values" => {
            let live = live_values(f, &cfg, cfg.order.iter().copied());
            blocks.facts(|block| Some(values.list(live.get(&block)?.clone())))
        }
        "waiting_loops" => vec![blocks.list(waiting_loops(f, &cfg, &loops).map(header_of))],
        "maybe_undefined" => {
            let doubts = maybe_undefined(f, &cfg);
            values.facts(|value| Some(doubts[value]))
        }
        _ => panic!("no stage is called `{stage}`"),
    }
}

fn three_pointers() -> Kernel {
    let pointer = |index: u32| Parameter {
        kind: ParameterKind::Pointer,
        offset: header::BYTES + 8 * index,
    };
    Kernel {
        name: "k".into(),
        module: 0,
        parameters: (0..3).map(pointer).collect(),
        required_group_size: None,
        group_size_hint: None,
        required_sub_group_size: None,
        uses_sub_groups: false,
    }
}
