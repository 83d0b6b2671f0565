//! The names under which OpenCL C's overloaded functions are imported, such as `_Z3maxDv4_jS_`.

/// A function outside any namespace, as the Itanium ABI names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MangledName<'a> {
    pub name: &'a str,
    /// Whether the first parameter is an unsigned integer, a vector of them or a pointer to one.
    pub is_unsigned: bool,
}

impl<'a> MangledName<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let (name, mut rest) = counted(symbol.strip_prefix("_Z")?)?;
        loop {
            rest = rest.trim_start_matches(['P', 'K', 'V', 'r']);
            rest = match (rest.strip_prefix('U'), rest.strip_prefix("Dv")) {
                // An address space, or `_Atomic`.
                (Some(qualifier), _) => counted(qualifier)?.1,
                (_, Some(vector)) => vector.split_once('_')?.1,
                _ => break,
            };
        }
        let is_unsigned = rest.starts_with(['h', 't', 'j', 'm', 'y']);
        Some(Self { name, is_unsigned })
    }
}

/// A word with its length in front, and what follows it.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn finds_the_name_and_the_first_parameter() {
        for (symbol, name, is_unsigned) in [
            ("_Z12get_local_idj", "get_local_id", true),
            ("_Z3maxDv4_iS_", "max", false),
            ("_Z3maxDv16_tS_", "max", true),
            (
                "_Z16atomic_fetch_minPU3AS4VU7_Atomicmm",
                "atomic_fetch_min",
                true,
            ),
        ] {
            assert_eq!(
                MangledName::parse(symbol),
                Some(MangledName { name, is_unsigned })
            );
        }
        assert_eq!(MangledName::parse("_ZN4sycl3maxEii"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_symbol_gives_a_part_of_itself_or_nothing(symbol in "_Z[0-9]{0,2}([0-9PUDvKj_é]|AS1){0,12}") {
            prop_assert!(MangledName::parse(&symbol).is_none_or(|found| symbol.contains(found.name)));
        }
    }
}
