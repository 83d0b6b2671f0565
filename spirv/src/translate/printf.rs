//! `printf` and failed assertions, as calls into `library/print.cl`.

use super::Translator;
use crate::error::Result;
use crate::ir::{Access, Cast, Op, Space, Type, Value};
use crate::printing::{HEADER_BYTES, SCALAR_BYTES};
use crate::read::Instruction;
use crate::{PRINT_BUFFER_BYTES, Trap, header};

impl<'p> Translator<'p, '_> {
    pub(super) fn printf(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (format, scalars) = (self.scalar(i.id(0)?)?, self.all_scalars(i.skip(1))?);
        let array = self.alloca((SCALAR_BYTES * scalars.len().max(1)) as u64, 8)?;
        for (index, &scalar) in scalars.iter().enumerate() {
            let width = self.b.ty(scalar).bits().max(8);
            let fields = [self.as_word(scalar), self.b.bits(Type::I64, width.into())];
            let place = self.b.offset_by(array, (SCALAR_BYTES * index) as u64);
            self.b.store(Access::new(Space::Private, 8), place, &fields);
        }
        let capacity = self
            .b
            .bits(Type::I32, PRINT_BUFFER_BYTES - HEADER_BYTES as u64);
        let last_pointer = scalars.iter().rposition(|&x| self.b.ty(x) == Type::Ptr);
        let [count, searched] = [scalars.len(), last_pointer.map_or(0, |last| last + 1)]
            .map(|number| self.b.bits(Type::I32, number as u64));
        let arguments = [
            self.print_buffer(),
            capacity,
            format,
            array,
            count,
            searched,
        ];
        self.library("zerun_printf", &arguments)
    }

    /// Reports the assertion and ends the work-item, which must not run the code that it guards.
    pub(super) fn fail_assertion(&mut self, operands: Instruction<'_>) -> Result<Vec<Value>> {
        let arguments = self.all_scalars(operands)?;
        self.library("zerun_assert_fail", &arguments)?;
        Ok(self.trap(Trap::Assertion))
    }

    /// Fails the launch, and ends the work-item.
    pub(super) fn trap(&mut self, trap: Trap) -> Vec<Value> {
        self.b.effect(Op::Trap(trap), &[]);
        self.end_work_item()
    }

    /// What follows goes into a block that nothing leads to.
    pub(super) fn end_work_item(&mut self) -> Vec<Value> {
        self.b.block = self.b.add_block();
        Vec::new()
    }

    fn print_buffer(&mut self) -> Value {
        self.interface.prints = true;
        self.b.argument(Type::Ptr, header::PRINT_BUFFER)
    }

    /// A float as the bits of a double, and anything else extended with zeros.
    fn as_word(&mut self, x: Value) -> Value {
        match self.b.ty(x) {
            Type::Bool => self.b.bool_as(Type::I64, x),
            Type::Ptr => self.b.reinterpret(Type::I64, x),
            ty if ty.is_float() => {
                let double = self.b.cast(Cast::FloatResize, Type::F64, x);
                self.b.reinterpret(Type::I64, double)
            }
            _ => self.b.resize(Cast::ZExt, Type::I64, x),
        }
    }
}
