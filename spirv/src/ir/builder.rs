//! Appends instructions to a block, folding what can be folded.

use std::ops::{Deref, DerefMut};

use super::*;
use crate::checking::Event;
use crate::header;

pub struct Builder<'f> {
    function: &'f mut Function,
    pub block: Block,
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.fold(op, ty, args).unwrap_or_else(|| {
            let instruction = Instruction {
                place: self.place,
                ..Instruction::new(op, ty, args.to_vec())
            };
            let value = self.values.push(instruction);
            self.append(value);
            value
        })
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, Type::Void, args);
    }

    /// Places an instruction that exists already.
    pub fn append(&mut self, value: Value) {
        self.function.blocks[self.block].body.push(value);
    }

    pub fn end(&mut self, end: End) {
        self.function.blocks[self.block].end = end;
    }

    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.all_ones()), ty)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.bits(ty, float_bits(ty, value))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    pub fn input(&mut self, input: Input) -> Value {
        self.floating(Op::Input(input), input.ty())
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// The promise is lost if the operation is folded into another.
    pub fn binary_without_wrap(&mut self, op: Binary, [a, b]: [Value; 2], how: NoWrap) -> Value {
        let first_new = self.values.len();
        let result = self.binary(op, a, b);
        let (found, args) = self.view(result);
        let is_same = found == Op::Binary(op) && (args == [a, b] || args == [b, a]);
        if is_same && result.0 as usize >= first_new {
            self.values[result].no_wrap = how;
        }
        result
    }

    /// `a` and a constant.
    pub fn binary_with(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.bits(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(Binary::Xor, a, u64::MAX)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op), Type::Bool, &[a, b])
    }

    pub fn compare_with(&mut self, op: Compare, a: Value, bits: u64) -> Value {
        let b = self.bits(self.ty(a), bits);
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select, self.ty(a), &[condition, a, b])
    }

    /// 1 if the condition holds, else 0.
    pub fn bool_as(&mut self, ty: Type, condition: Value) -> Value {
        let [zero, one] = [0, 1].map(|bits| self.bits(ty, bits));
        self.select(condition, one, zero)
    }

    pub fn cast(&mut self, op: Cast, ty: Type, a: Value) -> Value {
        self.emit(Op::Cast(op), ty, &[a])
    }

    /// Cuts an integer down to `ty`, or widens it with `extension`.
    pub fn resize(&mut self, extension: Cast, ty: Type, a: Value) -> Value {
        if ty.bits() <= self.ty(a).bits() {
            self.emit(Op::Slice(0), ty, &[a])
        } else {
            self.cast(extension, ty, a)
        }
    }

    /// The same bits as another type of the same size.
    pub fn reinterpret(&mut self, ty: Type, a: Value) -> Value {
        let integer = self.cast(Cast::Bits, self.ty(a).as_integer(), a);
        self.cast(Cast::Bits, ty, integer)
    }

    /// The `ty` that starts at byte `offset` of `parts` laid end to end, which must cover it.
    pub fn extract(&mut self, parts: &[Value], offset: u64, ty: Type) -> Value {
        let (mut at, end) = (offset, offset + ty.bytes());
        let mut pieces = Vec::new();
        let mut part_start = 0;
        for &part in parts {
            let part_end = part_start + self.ty(part).bytes();
            while at < part_end.min(end) {
                let piece = Type::integer(part_end.min(end) - at);
                let whole = self.reinterpret(self.ty(part).as_integer(), part);
                pieces.push(self.emit(Op::Slice(8 * (at - part_start) as u32), piece, &[whole]));
                at += piece.bytes();
            }
            part_start = part_end;
        }
        let joined = self.emit(Op::Join, ty.as_integer(), &pieces);
        self.reinterpret(ty, joined)
    }

    /// The bits of `parts` as a run of `ty`.
    pub fn regroup(&mut self, parts: &[Value], ty: Type) -> Vec<Value> {
        let bytes: u64 = parts.iter().map(|&part| self.ty(part).bytes()).sum();
        let size = ty.bytes().max(1);
        (0..bytes / size)
            .map(|index| self.extract(parts, index * size, ty))
            .collect()
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::Offset, Type::Ptr, &[pointer, bytes])
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.bits(Type::I64, bytes);
        self.offset(pointer, bytes)
    }

    /// The address of element `index`, which is signed.
    pub fn element(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        let index = self.resize(Cast::SExt, Type::I64, index);
        let bytes = self.binary_with(Binary::Mul, index, stride);
        self.offset(pointer, bytes)
    }

    pub fn load(&mut self, access: Access, ty: Type, pointer: Value) -> Value {
        self.emit(Op::Load(Access { count: 1, ..access }), ty, &[pointer])
    }

    pub fn load_run(&mut self, access: Access, ty: Type, count: u32, pointer: Value) -> Vec<Value> {
        let load = self.emit(Op::Load(Access { count, ..access }), ty, &[pointer]);
        if count == 1 {
            return vec![load];
        }
        let part = |index| self.emit(Op::Part(index), ty, &[load]);
        (0..count).map(part).collect()
    }

    pub fn store(&mut self, access: Access, pointer: Value, elements: &[Value]) {
        let count = elements.len() as u32;
        let args = [&[pointer], elements].concat();
        self.effect(Op::Store(Access { count, ..access }), &args);
    }

    /// Reads the packed arguments.
    pub fn argument(&mut self, ty: Type, offset: u32) -> Value {
        let arguments = self.input(Input::Arguments);
        let pointer = self.offset_by(arguments, offset.into());
        let access = Access::new(Space::Constant, 16).at(offset.into());
        self.load(access, ty, pointer)
    }

    /// Tells the checker of an event in the lanes where `condition` holds. Gives the lanes that it stops.
    pub fn notify_if(&mut self, condition: Value, event: Event, operands: &[Value]) -> Value {
        let mut args = vec![condition];
        for &operand in operands {
            let bits = self.reinterpret(self.ty(operand).as_integer(), operand);
            args.push(self.resize(Cast::ZExt, Type::I64, bits));
        }
        self.emit(Op::Notify(event), Type::I32, &args)
    }

    pub fn notify(&mut self, event: Event, operands: &[Value]) {
        let always = self.bits(Type::Bool, 1);
        self.notify_if(always, event, operands);
    }

    /// A field of the launch's [`CheckHooks`](crate::checking::CheckHooks).
    pub fn hook_field(&mut self, ty: Type, offset: u64) -> Value {
        let hooks = self.argument(Type::Ptr, header::CHECKER);
        let field = self.offset_by(hooks, offset);
        self.load(Access::new(Space::Constant, 8), ty, field)
    }

    /// A new variable that holds `value`.
    pub fn variable(&mut self, value: Value) -> Variable {
        let variable = self.function.variables.push(self.function.ty(value));
        self.set(variable, value);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit(Op::Get(variable), self.variables[variable], &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.effect(Op::Set(variable), &[value]);
    }

    /// `if condition { body }`
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (inside, after) = (self.add_block(), self.add_block());
        self.end(End::Branch(condition, [inside.into(), after.into()]));
        self.block = inside;
        body(self);
        self.end(End::Jump(after.into()));
        self.block = after;
    }

    /// `for index in (start..end).step_by(step) { body }`, unsigned.
    pub fn repeat(&mut self, [start, end, step]: [Value; 3], body: impl FnOnce(&mut Self, Value)) {
        let [header, inside, after] = [(); 3].map(|()| self.add_block());
        let again = |index| {
            let args = vec![index];
            End::Jump(Edge { to: header, args })
        };
        let index = self.function.add_param(header, self.function.ty(start));
        self.end(again(start));
        self.block = header;
        let more = self.compare(Compare::ULt, index, end);
        self.end(End::Branch(more, [inside.into(), after.into()]));
        self.block = inside;
        body(self, index);
        let next = self.binary(Binary::Add, index, step);
        self.end(again(next));
        self.block = after;
    }

    /// `for index in 0..count { body }`
    pub fn repeat_times(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let [zero, one] = [0, 1].map(|bits| self.bits(self.ty(count), bits));
        self.repeat([zero, count, one], body);
    }
}
