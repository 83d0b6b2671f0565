//! A damaged module compiles or is refused as such. It never trips the compiler up.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use zerun_spirv::{Error, Module, Target};

const MODULES: [&[u8]; 2] = [
    include_bytes!("../../../tests/kernels/user.spv"),
    include_bytes!("../../../tests/kernels/language.spv"),
];

fn compile_all(spirv: &[u8]) -> Result<(), Error> {
    let module = Module::parse(spirv)?;
    module.initial_globals(1 << 20, &[])?;
    module.check_imports(&[])?;
    for kernel in module.kernels() {
        module.compile(&kernel.name, &[], crate::cpu())?;
        module.compile(&kernel.name, &[], Target::ptx(32, [1; 3]))?;
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if zerun_test_support::full() { 20_000 } else { 100 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_changed_word(module in 0..MODULES.len(), at: Index, low_byte: u8) {
        let mut spirv = MODULES[module].to_vec();
        let word = at.index(spirv.len() / 4);
        spirv[4 * word] = low_byte;
        let outcome = compile_all(&spirv);
        prop_assert!(!matches!(outcome, Err(Error::Internal(_))), "{outcome:?}");
    }
}

#[test]
fn a_module_that_is_cut_off_within_a_function() {
    let whole = MODULES[0];
    assert_eq!(compile_all(whole), Ok(()));
    for length in [0, 3, 19, 21, whole.len() - 4, whole.len() - 9] {
        let outcome = compile_all(&whole[..length]);
        assert!(matches!(outcome, Err(Error::Malformed(_))), "{length}");
    }
}

#[test]
fn either_byte_order_is_read() {
    let swap = |word: &[u8]| [word[3], word[2], word[1], word[0]];
    let swapped: Vec<_> = MODULES[0].chunks(4).flat_map(swap).collect();
    let [a, b] = [MODULES[0], &swapped].map(|spirv| Module::parse(spirv).unwrap());
    assert_eq!(a.kernels(), b.kernels());
}
