//! Divisors that the host can work out from a launch's arguments, and their reciprocals.
//!
//! The method is Granlund and Montgomery's, in "Division by invariant integers using multiplication".

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

use crate::ir::{Binary, Cast, Op, Type, evaluate};

/// An integer that follows from the packed arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Term(pub Type, pub Formula);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Formula {
    Constant(u64),
    /// What lies at this offset.
    Argument(u32),
    Binary(Binary, Box<[Term; 2]>),
    Cast(Cast, Box<Term>),
    /// The bits from this one upwards.
    Slice(u32, Box<Term>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Divisor {
    pub term: Term,
    pub is_signed: bool,
    /// Where its [`Reciprocal`] goes among the packed arguments.
    pub offset: u32,
}

/// With `t` the high half of `n * multiplier`, the quotient of `n` is:
///
/// - unsigned: `(t + (n - t >> adjustment)) >> shift`;
/// - signed: `(t + n >> shift) + (n < 0)`, negated if `adjustment` is all ones.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Reciprocal {
    pub multiplier: u64,
    pub adjustment: u32,
    pub shift: u32,
}

impl Term {
    /// None if it takes a division by zero.
    fn value(&self, arguments: &[u8]) -> Option<u64> {
        let typed = |term: &Self| Some((term.0, term.value(arguments)?));
        match &self.1 {
            Formula::Constant(bits) => Some(*bits),
            Formula::Argument(offset) => {
                let bytes = arguments
                    .get(*offset as usize..)?
                    .get(..self.0.bytes() as usize)?;
                Some(
                    bytes
                        .iter()
                        .rfold(0, |high, &low| high << 8 | u64::from(low)),
                )
            }
            Formula::Binary(op, sides) => evaluate(
                Op::Binary(*op),
                self.0,
                &[typed(&sides[0])?, typed(&sides[1])?],
            ),
            Formula::Cast(op, inner) => evaluate(Op::Cast(*op), self.0, &[typed(inner)?]),
            Formula::Slice(low, inner) => evaluate(Op::Slice(*low), self.0, &[typed(inner)?]),
        }
    }
}

impl Divisor {
    /// Zero counts as one.
    pub fn reciprocal(&self, arguments: &[u8]) -> Reciprocal {
        let (ty, bits) = (self.term.0, self.term.value(arguments).unwrap_or(0).max(1));
        let signed = ty.sign_extend(bits);
        let size = u128::from(if self.is_signed {
            signed.unsigned_abs()
        } else {
            bits
        });
        let log = size.next_power_of_two().ilog2();
        let shift = log.saturating_sub(1);
        let (scaled, adjustment) = match self.is_signed {
            true => (1 << (ty.bits() + shift), (signed >> 63) as u32),
            false => (((1 << log) - size) << ty.bits(), log.min(1)),
        };
        Reciprocal {
            multiplier: (scaled / size + 1) as u64 & ty.all_ones(),
            adjustment,
            shift,
        }
    }
}
