//! Building and taking apart vectors, arrays and structs, which only rearranges scalars.

use std::ops::Range;

use spirv::Op as Spv;

use super::{Operation, Outcome, Translator};
use crate::error::{Result, malformed};
use crate::ir::{Builder, Compare, Value};
use crate::read::{Id, Instruction, Kind};

impl<'p> Translator<'p, '_> {
    pub(super) fn composite(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        Ok(Some(match i.op() {
            Spv::Undef => {
                let types = self.unit().scalar_types(ty)?.into_iter();
                types.map(|ty| self.b.undef(ty)).collect()
            }
            Spv::CopyObject | Spv::CopyLogical | Spv::ExpectKHR | Spv::ArithmeticFenceEXT => {
                self.scalars(i.id(0)?)?
            }
            Spv::CompositeConstruct | Spv::SampledImage => self.all_scalars(i)?,
            Spv::CompositeExtract => {
                let whole = self.operand(i.id(0)?)?;
                whole.scalars[self.part(whole.ty, i.skip(1))?].to_vec()
            }
            Spv::CompositeInsert => {
                let mut whole = self.operand(i.id(1)?)?;
                let part = self.part(whole.ty, i.skip(2))?;
                whole.scalars.splice(part, self.scalars(i.id(0)?)?);
                whole.scalars
            }
            Spv::VectorShuffle => {
                let both = self.all_scalars(i.take(2))?;
                let undefined = self.b.undef(self.components(ty)?.0);
                let chosen = |&index: &u32| both.get(index as usize).copied().unwrap_or(undefined);
                i.skip(2).operands.iter().map(chosen).collect()
            }
            Spv::VectorExtractDynamic => {
                let (vector, index) = (self.scalars(i.id(0)?)?, self.scalar(i.id(1)?)?);
                vec![pick(&mut self.b, &vector, index)?]
            }
            Spv::VectorInsertDynamic => {
                let vector = self.scalars(i.id(0)?)?;
                let (new, index) = (self.scalar(i.id(1)?)?, self.scalar(i.id(2)?)?);
                let replace = |(position, old)| {
                    let here = self.b.compare_with(Compare::Eq, index, position);
                    self.b.select(here, new, old)
                };
                (0..).zip(vector).map(replace).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The scalars of the part that literal indices lead to.
    fn part(&self, mut ty: Id, path: Instruction<'_>) -> Result<Range<usize>> {
        let unit = self.unit();
        let mut start = 0;
        for &index in path.operands {
            let (member, _) = unit.member(ty, index.into())?;
            if let Kind::Struct(members) = &unit.ty(ty)?.kind {
                for &(earlier, _) in &members[..index as usize] {
                    start += unit.ty(earlier)?.scalars as usize;
                }
            } else {
                start += index as usize * unit.ty(member)?.scalars as usize;
            }
            ty = member;
        }
        Ok(start..start + unit.ty(ty)?.scalars as usize)
    }
}

/// `choices[index]`
pub fn pick(b: &mut Builder<'_>, choices: &[Value], index: Value) -> Result<Value> {
    let first = choices
        .first()
        .ok_or_else(|| malformed!("an empty vector"))?;
    let choose = |otherwise, (position, &choice)| {
        let here = b.compare_with(Compare::Eq, index, position);
        b.select(here, choice, otherwise)
    };
    Ok((1..).zip(&choices[1..]).fold(*first, choose))
}
