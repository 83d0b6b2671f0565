//! Values that move between lanes.

use zerun_types::Isa;

use super::Emitter;
use crate::analysis::Shape;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::types::{Reg, Ty};
use crate::ir::Value;

impl Emitter<'_> {
    pub(super) fn shuffle(&mut self, result: Value, data: Value, source: Value) -> Reg {
        if self.shapes.is_uniform(data) {
            return self.shaped(data, self.shapes.of(result));
        }
        let (data, lanes) = (self.vector(data), self.target.lanes);
        let source = self.shaped(source, self.shapes.of(result));
        let source = self.w.binary_with(Opcode::And, &source, (lanes - 1).into());
        let (name, width) = match (self.target.isa, lanes) {
            _ if source.ty.count == 1 => return self.w.extract(&data, &source),
            (Isa::Avx512, 16..) => ("llvm.x86.avx512.permvar.si.512", 16),
            (Isa::Avx512 | Isa::Avx2, 8..) => ("llvm.x86.avx2.permd", 8),
            _ => return self.shuffle_by_lane(&data, &source),
        };
        // Each register of the result picks from each of the data.
        let [data, source] = [&data, &source].map(|all| {
            let starts = (0..lanes).step_by(width as usize);
            Vec::from_iter(starts.map(|start| self.w.shuffle(all, None, start..start + width)))
        });
        let permute = |source: &Reg| {
            let w = &mut self.w;
            let mut picked = w.call(source.ty, name, &[&data[0], source]);
            for (index, part) in (1..).zip(&data[1..]) {
                let other = w.call(source.ty, name, &[part, source]);
                let is_earlier = w.compare_with(Predicate::ULt, source, index * i64::from(width));
                picked = w.select(&is_earlier, &picked, &other);
            }
            picked
        };
        let parts: Vec<_> = source.iter().map(permute).collect();
        self.concatenate(&parts)
    }

    fn shuffle_by_lane(&mut self, data: &Reg, source: &Reg) -> Reg {
        let pick = |lane| {
            let source = self.w.extract_at(source, lane);
            self.w.extract(data, &source)
        };
        let picked: Vec<_> = (0..self.target.lanes).map(pick).collect();
        self.w.vector_of(&picked)
    }

    /// The value in the lowest lane that runs.
    pub(super) fn of_lowest_lane(&mut self, value: Value) -> Reg {
        let (held, lane) = (self.scalar(value), self.lowest_lane(&self.mask.clone()));
        match self.shapes.of(value) {
            Shape::UNIFORM => held,
            Shape::Linear(stride) => {
                let lane = self.w.cast(Conversion::ZExt, &lane, Ty::I64);
                let distance = self.w.binary_with(Opcode::Mul, &lane, stride);
                if held.ty == Ty::PTR {
                    return self.w.offset(&held, &distance);
                }
                let distance = self.w.cast(Conversion::Trunc, &distance, held.ty);
                self.w.binary(Opcode::Add, &held, &distance)
            }
            _ => self.w.extract(&held, &lane),
        }
    }
}
