//! Chains: small programs that turn a voxel's components into one value.

use std::array;
use std::str::FromStr;

use zerun_types::{Error, Result};

use super::{InvalidSetting, interface};

/// Turns the components of a sample into the value that is coloured.
///
/// The text is up to 8 stages with `|` between them, run from left to right. White space is
/// ignored, empty text does nothing, and the value is the first component of the result.
///
/// | Stage | Effect |
/// |---|---|
/// | `idem` | none |
/// | `add(p…)`, `mul(p…)`, `pow(p…)` | each component x becomes x + p, x·p or xᵖ |
/// | `length`, `sum` | one component remains: the Euclidean norm, or the sum |
///
/// `add`, `mul` and `pow` take a number for each component, and the last number repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    stages: Vec<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Add([f32; 4]),
    Multiply([f32; 4]),
    Power([f32; 4]),
    Length,
    Sum,
}

const MOST_STAGES: usize = 8;

impl FromStr for Chain {
    type Err = InvalidSetting;

    fn from_str(text: &str) -> Result<Self, InvalidSetting> {
        let text: String = text.split_whitespace().collect();
        if text.is_empty() {
            return Ok(Self::default());
        }
        let mut stages = Vec::new();
        for (index, word) in text.split('|').enumerate() {
            let stage = match index {
                ..MOST_STAGES => parse_stage(word),
                _ => Err(format!("a chain has at most {MOST_STAGES} stages")),
            };
            stages.extend(stage.map_err(|rule| {
                let argument = format!("stage {} of the chain", index + 1);
                Error::invalid(argument, format!("{word:?}"), rule)
            })?);
        }
        Ok(Self { stages })
    }
}

/// Gives `None` for `idem`, and for an error the rule that is broken.
fn parse_stage(word: &str) -> Result<Option<Stage>, String> {
    let (name, rest) = word.split_at(word.find('(').unwrap_or(word.len()));
    let plain = |stage| match rest {
        "" | "()" => Ok(stage),
        _ => Err(format!("{name} takes no numbers")),
    };
    let operands = || {
        parse_operands(rest).ok_or_else(|| {
            format!("{name} takes 1 to 4 decimal numbers that fit f32, as in {name}(0.5, 2e-3)")
        })
    };
    match name {
        "idem" => plain(None),
        "length" => plain(Some(Stage::Length)),
        "sum" => plain(Some(Stage::Sum)),
        "add" => Ok(Some(Stage::Add(operands()?))),
        "mul" => Ok(Some(Stage::Multiply(operands()?))),
        "pow" => Ok(Some(Stage::Power(operands()?))),
        _ => Err("must be idem, add(…), mul(…), pow(…), length or sum".into()),
    }
}

fn parse_operands(text: &str) -> Option<[f32; 4]> {
    let list = text.strip_prefix('(')?.strip_suffix(')')?;
    let finite = |number: &str| number.parse().ok().filter(|x: &f32| x.is_finite());
    let given: Vec<f32> = list.split(',').map(finite).collect::<Option<_>>()?;
    (given.len() <= 4).then(|| array::from_fn(|c| given[c.min(given.len() - 1)]))
}

impl Chain {
    /// The stages as the kernels run them on values of `components`.
    pub(super) fn lower(&self, components: u32) -> Vec<interface::Stage> {
        let mut live = components as usize;
        let lower = |stage: &Stage| {
            let (operation, operands, neutral) = match *stage {
                Stage::Add(operands) => (interface::ADD, operands, 0.0),
                Stage::Multiply(operands) => (interface::MULTIPLY, operands, 1.0),
                Stage::Power(operands) => (interface::POWER, operands, 1.0),
                Stage::Length => (interface::LENGTH, [0.0; 4], 0.0),
                Stage::Sum => (interface::SUM, [0.0; 4], 0.0),
            };
            if matches!(stage, Stage::Length | Stage::Sum) {
                live = 1;
            }
            interface::Stage {
                operands: array::from_fn(|c| if c < live { operands[c] } else { neutral }),
                operation,
                padding: [0; 3],
            }
        };
        self.stages.iter().map(lower).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stages(text: &str) -> Vec<Stage> {
        text.parse::<Chain>().unwrap().stages
    }

    #[test]
    fn the_last_number_repeats_and_white_space_is_ignored() {
        let expected = [
            Stage::Multiply([0.5, 2.0, 2.0, 2.0]),
            Stage::Length,
            Stage::Add([-1.0, 0.002, 3.0, 4.0]),
            Stage::Sum,
        ];
        let text = " mul(.5, 2)|idem()\n| len gth | add(-1, 2e-3, +3., 4) | sum()";
        assert_eq!(stages(text), expected);
        assert_eq!(stages(" \t"), []);
    }

    #[test]
    fn an_error_names_the_stage() {
        let bad = [
            "",
            "mul",
            "mul()",
            "mul(1,)",
            "mul(1",
            "mul(1))",
            "add(1,2,3,4,5)",
            "pow(inf)",
            "pow(nan)",
            "add(1e39)",
            "add(0x10)",
            "sum(1)",
            "Length",
            "sqrt",
        ];
        for word in bad {
            let error = format!("idem|{word}").parse::<Chain>().unwrap_err();
            let start = format!("stage 2 of the chain is {word:?}");
            assert!(error.to_string().starts_with(&start), "{error}");
        }
    }

    #[test]
    fn eight_stages_are_the_most() {
        assert_eq!(stages(&["sum"; 8].join("|")).len(), 8);
        let error = ["idem"; 9].join("|").parse::<Chain>().unwrap_err();
        assert!(error.to_string().contains("at most 8"), "{error}");
    }

    #[test]
    fn absent_components_stay_zero() {
        let chain: Chain = "add(7) | pow(0) | sum | add(3)".parse().unwrap();
        let lowered = chain.lower(2);
        assert_eq!(lowered[0].operands, [7.0, 7.0, 0.0, 0.0]);
        assert_eq!(lowered[1].operands, [0.0, 0.0, 1.0, 1.0]);
        assert_eq!(lowered[3].operands, [3.0, 0.0, 0.0, 0.0]);
    }
}
