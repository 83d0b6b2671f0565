//! A block's instructions, with a second copy for when no access in it needs a test of its own.
//!
//! What does not depend on memory is computed first. One branch then asks whether all lanes run and
//! no index wraps round, so that the usual case is straight-line code.

use std::collections::HashSet;

use super::Emitter;
use crate::analysis::Shape;
use crate::emit::opcodes::Opcode;
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::Ty;
use crate::ir::{Op, Type, Value};

/// With fewer tests to save, a copy is not worth compiling.
const MIN_ACCESSES: usize = 2;
const MOST_ANALYSED_ACCESSES: usize = 64;

impl Emitter<'_> {
    pub(super) fn body(&mut self, body: &[Value]) {
        self.spilled_indices.clear();
        self.hide_from_dependence_analysis(body);
        let mut late = HashSet::new();
        let is_early = |&value: &Value| {
            let (op, args) = self.f.view(value);
            let early = (op.is_pure() || matches!(op, Op::Restore(_)))
                && self.is_cheap(value)
                && !args.iter().any(|a| late.contains(a));
            if !early {
                late.insert(value);
            }
            early
        };
        let (early, rest): (Vec<_>, Vec<_>) = body.iter().copied().partition(is_early);
        let pointers = rest.iter().filter_map(|&value| self.tested_pointer(value));
        let pointers: Vec<_> = pointers.filter(|pointer| !late.contains(pointer)).collect();
        if pointers.len() < MIN_ACCESSES {
            return self.instructions(body);
        }
        self.instructions(&early);

        let (mask, mut usual) = (self.mask.clone(), self.all_running());
        for &pointer in &pointers {
            if let Some(guard) = self.strided(pointer).and_then(|at| at.guard) {
                usual = self.w.binary(Opcode::And, &usual, &guard);
            }
        }
        let has_result = |&&value: &&Value| match self.f.op(value) {
            Op::Load(access) => access.count == 1,
            Op::Atomic(_) => self.used[value],
            _ => self.f.ty(value) != Type::Void,
        };
        let results: Vec<_> = rest.iter().filter(has_result).copied().collect();
        let slot = |&value| {
            let ty = self.holder(self.f.ty(value), self.shapes.of(value));
            self.w.slot(ty)
        };
        let slots: Vec<_> = results.iter().map(slot).collect();
        let copy = |e: &mut Self| {
            e.instructions(&rest);
            for (&value, slot) in results.iter().zip(&slots) {
                let reg = e.scalar(value);
                e.w.set(slot, &reg);
            }
            e.spilled_indices.clear();
        };

        self.if_else(
            Likely(&usual),
            |e| {
                (e.mask, e.proven) = (e.full_mask(), pointers);
                copy(e);
            },
            |e| {
                (e.mask, e.proven, e.is_unusual) = (mask, Vec::new(), true);
                copy(e);
                e.is_unusual = false;
            },
        );
        for &value in &rest {
            self.regs[value] = None;
        }
        for (&value, slot) in results.iter().zip(&slots) {
            let reg = self.w.get(slot);
            self.define(value, reg);
        }
    }

    /// LLVM compares all pairs of accesses in an innermost loop, unless it holds an unknown call.
    fn hide_from_dependence_analysis(&mut self, body: &[Value]) {
        let is_access = |&&value: &&Value| matches!(self.f.op(value), Op::Load(_) | Op::Store(_));
        if body.iter().filter(is_access).count() > MOST_ANALYSED_ACCESSES {
            self.w
                .line(r#"call void asm sideeffect "", ""() nounwind inaccessiblememonly"#);
        }
    }

    fn instructions(&mut self, values: &[Value]) {
        for &value in values {
            self.instruction(value);
        }
    }

    /// Only values with a stride are computed early. Others would just fill vector registers.
    fn is_cheap(&self, value: Value) -> bool {
        self.shapes.of(value).stride().is_some()
    }

    /// The pointer of an access that has an even way, and needs a test to take it.
    fn tested_pointer(&self, value: Value) -> Option<Value> {
        let (Op::Load(access) | Op::Store(access), &[pointer, ..]) = self.f.view(value) else {
            return None;
        };
        let part = Ty::from(self.f.element_type(value)).times(access.count);
        match self.shapes.of(pointer) {
            Shape::UNIFORM | Shape::Varying => None,
            Shape::Linear(stride) if self.is_whole() || self.masks_freely(access, part, stride) => {
                None
            }
            _ => Some(pointer),
        }
    }
}
