//! Remap on Intel's OpenCL CPU runtime.

use zerun_builtins::{DeviceTraits, remap};
use zerun_conformance::Random;
use zerun_conformance::remap::{Kind, Placement, Problem};

use super::GPU;
use super::runtime::{Memory, OpenCl};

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
            let mut source = Memory::new(&problem.source.bytes);
            let mut maps: Vec<_> = problem
                .maps
                .iter()
                .map(|map| Memory::new(&map.bytes))
                .collect();
            let mut destination = Memory::new(&problem.destination.bytes);
            let map_spans: Vec<_> = maps.iter_mut().map(Memory::span).collect();
            let request = problem.request(source.span(), &map_spans, destination.span());
            // SAFETY: the memories outlive the run.
            unsafe { runtime.run(&remap::plan(&request, &device).unwrap(), &[]) };
            problem.check(destination.contents()).unwrap();
        }
    }
}
