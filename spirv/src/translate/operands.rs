//! Looks up operands, and applies scalar operations to them component by component.

use super::{Operand, Translator};
use crate::error::{Result, malformed};
use crate::ir::{Builder, Type, Value};
use crate::read::{Id, Instruction};

impl<'p, 'f> Translator<'p, 'f> {
    /// Checks that `scalars` make a value of type `ty`.
    pub(super) fn typed(
        &self,
        ty: Id,
        scalars: Vec<Value>,
        what: impl Fn() -> String,
    ) -> Result<Operand> {
        let found = scalars.iter().map(|&scalar| self.b.ty(scalar));
        if !found.eq(self.unit().scalar_types(ty)?) {
            return Err(malformed!("{} is not of type {ty}", what()));
        }
        Ok(Operand { ty, scalars })
    }

    pub(super) fn operand(&mut self, id: Id) -> Result<Operand> {
        match self.frame.values.get(&id) {
            Some(operand) => Ok(operand.clone()),
            None => self.declaration(id),
        }
    }

    pub(super) fn scalars(&mut self, id: Id) -> Result<Vec<Value>> {
        Ok(self.operand(id)?.scalars)
    }

    pub(super) fn scalar(&mut self, id: Id) -> Result<Value> {
        match self.scalars(id)?[..] {
            [only] => Ok(only),
            _ => Err(malformed!("{id} is not a scalar")),
        }
    }

    /// The scalars of all the operands, one after the other.
    pub(super) fn all_scalars(&mut self, operands: Instruction<'_>) -> Result<Vec<Value>> {
        let each: Result<Vec<_>> = operands.ids().map(|id| self.scalars(id)).collect();
        Ok(each?.concat())
    }

    /// The value of an operand, if it is a constant here.
    pub(super) fn known(&mut self, id: Id) -> Result<Option<u64>> {
        let value = self.scalar(id)?;
        Ok(self.b.constant(value))
    }

    /// The type of a scalar, or of a vector's components, and how many there are.
    pub(super) fn components(&self, ty: Id) -> Result<(Type, usize)> {
        match self.unit().runs(ty)?[..] {
            [run] => Ok((run.ty, run.count as usize)),
            _ => Err(malformed!("{ty} is neither a scalar nor a vector type")),
        }
    }

    /// Applies `each` to the components of the first `N` operands. A scalar serves for all.
    pub(super) fn map<const N: usize>(
        &mut self,
        operands: Instruction<'_>,
        mut each: impl FnMut(&mut Builder<'f>, [Value; N]) -> Value,
    ) -> Result<Vec<Value>> {
        self.try_map(operands, |this, values| Ok(each(&mut this.b, values)))
    }

    pub(super) fn try_map<const N: usize>(
        &mut self,
        operands: Instruction<'_>,
        mut each: impl FnMut(&mut Self, [Value; N]) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        let rows = self.rows(operands, N)?.into_iter();
        rows.map(|row| each(self, std::array::from_fn(|n| row[n])))
            .collect()
    }

    /// For each component, its value in each of the first `count` operands.
    pub(super) fn rows(
        &mut self,
        operands: Instruction<'_>,
        count: usize,
    ) -> Result<Vec<Vec<Value>>> {
        let column = |position| self.scalars(operands.id(position)?);
        let columns: Vec<_> = (0..count).map(column).collect::<Result<_>>()?;
        let length = columns.iter().map(Vec::len).max().unwrap_or(0);
        if columns.iter().any(|c| c.len() != length && c.len() != 1) {
            return Err(malformed!("the operands of {operands} differ in length"));
        }
        let row = |index| columns.iter().map(|c| c[index % c.len()]).collect();
        Ok((0..length).map(row).collect())
    }
}
