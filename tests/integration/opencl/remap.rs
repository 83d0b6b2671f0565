//! Remap on Intel's OpenCL CPU runtime.

use zerun::Interpolation::{Cubic, Linear, Nearest};
use zerun::Scalar;
use zerun_builtins::{DeviceTraits, remap};
use zerun_conformance::Random;
use zerun_conformance::remap::{Kind, Placement, Problem};

use super::runtime::{Memory, OpenCl};
use super::{CPU, GPU};

/// Returns the variant.
fn solve(runtime: &OpenCl, problem: &Problem, device: &DeviceTraits) -> &'static str {
    let mut source = Memory::new(&problem.source.bytes);
    let mut maps: Vec<_> = problem
        .maps
        .iter()
        .map(|map| Memory::new(&map.bytes))
        .collect();
    let mut destination = Memory::new(&problem.destination.bytes);
    let map_spans: Vec<_> = maps.iter_mut().map(Memory::span).collect();
    let request = problem.request(source.span(), &map_spans, destination.span());
    let plan = remap::plan(&request, device).unwrap();
    // SAFETY: the memories outlive the run.
    unsafe { runtime.run(&plan, &[]) };
    problem.check(destination.contents()).unwrap();
    plan.launches[0].variant.name
}

#[test]
fn every_filter_and_border() {
    let Some(runtime) = OpenCl::open() else {
        return;
    };
    let kinds = if zerun_test_support::full() { 128 } else { 12 };
    let random = &mut Random::new(1);
    for number in 0..kinds {
        let placement = Placement::ALL[number % 3];
        let device = DeviceTraits {
            serial_groups: number % 5 == 4,
            ..GPU
        };
        for _ in 0..3 {
            let problem = Problem::random(random, Kind::numbered(number), placement);
            solve(&runtime, &problem, &device);
        }
    }
}

/// zerun's own `cpu` chooses this variant only with AVX-512.
#[test]
fn windows_of_the_source() {
    let Some(runtime) = OpenCl::open() else {
        return;
    };
    let device = DeviceTraits {
        wide_shuffles: true,
        ..CPU
    };
    let random = &mut Random::new(2);
    for (channels, interpolation) in [(1, Nearest), (3, Cubic), (4, Linear)] {
        let kind = Kind::new(Scalar::U8, channels, interpolation);
        let problems = Placement::ALL.map(|placement| Problem::smooth(random, kind, placement));
        let variants = problems.map(|problem| solve(&runtime, &problem, &device));
        assert!(variants.contains(&"remap.windows"), "{variants:?}");
    }
}
