//! Labelling, and the exclusion of labels, on Intel's OpenCL CPU runtime.

use zerun::Scalar;
use zerun_builtins::{components, labels};
use zerun_conformance::Random;
use zerun_conformance::components::patterns;
use zerun_conformance::labels::{Problem, Spread};

use super::GPU;
use super::runtime::{Memory, OpenCl};

#[test]
fn small_and_huge_ids() {
    let Some(runtime) = OpenCl::open() else {
        return;
    };
    let random = &mut Random::new(1);
    for id_type in [Scalar::U16, Scalar::I32] {
        for spread in [
            Spread::Small,
            Spread::Wide,
            Spread::Noise,
            Spread::Clustered,
        ] {
            for extent in [[33, 31, 1], [21, 19, 11]] {
                let problem = Problem::random(random, id_type, extent, spread);
                let [mut input, mut output] = [(); 2].map(|()| Memory::new(&problem.bytes()));
                let mut counts = Memory::new(&[[u32::MAX; 2]]);
                let request = problem.request(input.span(), output.span(), counts.span());
                // SAFETY: the memories outlive the run.
                unsafe { runtime.run(&labels::plan(&request, &GPU).unwrap(), &[]) };
                problem
                    .check(output.contents(), counts.contents()[0])
                    .unwrap();
            }
        }
    }
}

#[test]
fn pieces_of_a_mask_and_of_several_values() {
    let Some(runtime) = OpenCl::open() else {
        return;
    };
    let random = &mut Random::new(2);
    for (extent, ids) in [([67, 31, 1], &[0, 1][..]), ([21, 19, 11], &[0, 0, 1, 2])] {
        let ids = patterns::noise(random, extent, ids);
        let mut output = Memory::new(&ids);
        let problem = zerun_conformance::components::Problem::new(Scalar::U8, extent, ids);
        let (mut input, mut count) = (Memory::new(&problem.bytes()), Memory::new(&[u32::MAX]));
        let request = problem.request(input.span(), output.span(), count.span());
        // SAFETY: the memories outlive the run.
        unsafe { runtime.run(&components::plan(&request, &GPU).unwrap(), &[]) };
        problem
            .check(output.contents(), count.contents()[0])
            .unwrap();
    }
}
