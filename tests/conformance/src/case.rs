//! Cases, and the checks that they are written with.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

use serde::{Deserialize, Serialize};
use zerun::{CommandList, Device, DeviceKind};

/// How a case ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "outcome", content = "reason")]
pub enum Outcome {
    Passed,
    Failed(String),
    /// The device lacks something that it need not have.
    Skipped(String),
}

impl From<zerun::Error> for Outcome {
    fn from(error: zerun::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Outcome {
    /// Says which of a sweep's inputs failed.
    pub(crate) fn given(self, inputs: impl Debug) -> Self {
        match self {
            Self::Failed(reason) => Self::Failed(format!("{reason}, given {inputs:?}")),
            other => other,
        }
    }
}

/// An error ends the case early.
pub(crate) type Check<T = ()> = Result<T, Outcome>;

pub(crate) struct Case {
    pub name: &'static str,
    pub body: fn(&Device) -> Check,
}

/// A case for each of these functions, named after it.
macro_rules! cases {
    ($($body:ident),* $(,)?) => {
        &[$($crate::case::Case { name: stringify!($body), body: $body }),*]
    };
}

/// Fails the case with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Outcome::Failed(format!($($message)*)));
        }
    };
}

impl Case {
    pub fn outcome(&self, device: &Device) -> Outcome {
        match panic::catch_unwind(AssertUnwindSafe(|| (self.body)(device))) {
            Ok(result) => result.err().unwrap_or(Outcome::Passed),
            Err(_) => Outcome::Failed("it panicked".into()),
        }
    }
}

/// Whether the registry gives `device` the variants that are meant for CPUs.
pub(crate) fn is_cpu(device: &Device) -> bool {
    device.kind() == DeviceKind::Cpu
}

/// Requires two arrays to be equal, and names the first difference.
pub(crate) fn expect_equal<T: PartialEq + Debug>(got: &[T], expected: &[T]) -> Check {
    if got == expected {
        return Ok(());
    }
    let same = got.iter().zip(expected).take_while(|(a, b)| a == b).count();
    let [got, expected] = [got, expected].map(|all| &all[same..all.len().min(same + 8)]);
    Err(Outcome::Failed(format!(
        "from element {same} on there is {got:?}, not {expected:?}"
    )))
}

/// Requires the command appended last to have become launches of exactly these variants.
pub(crate) fn expect_variants(list: &CommandList, expected: &[&str]) -> Check {
    let choices = list.last_choices();
    let chosen: Vec<_> = choices.iter().map(|choice| &choice.variant).collect();
    ensure!(
        chosen == expected,
        "the variants are {chosen:?}, not {expected:?}"
    );
    Ok(())
}

/// Requires a refusal of the arguments, whose message contains `words`.
pub(crate) fn expect_refusal<T>(result: zerun::Result<T>, words: &str) -> Check {
    let reason = match result {
        Err(zerun::Error::InvalidArgument(message)) if message.contains(words) => return Ok(()),
        Err(error) => format!("the error \"{error}\" does not say \"{words}\""),
        Ok(_) => format!("a request was not refused with \"{words}\""),
    };
    Err(Outcome::Failed(reason))
}
