//! Rewrites one instruction into something simpler.
//!
//! LLVM does the general algebra later. The rules here are those that the passes in between need:
//! they expose constants, pointers that went through integers, and addresses that advance evenly.

use super::*;

impl Function {
    /// How many of the lowest bits are sure to be zero, given as much `of` each operand.
    pub fn low_zeros_given(&self, value: Value, of: impl Fn(Value) -> u32) -> u32 {
        match self.view(value) {
            (Op::Const(bits), _) => bits.trailing_zeros(),
            (Op::Binary(Binary::Add), &[a, b]) => of(a).min(of(b)),
            (Op::Binary(Binary::And), &[a, b]) => of(a).max(of(b)),
            (Op::Binary(Binary::Mul), &[a, b]) => of(a) + of(b),
            (Op::Binary(Binary::Shl), &[a, b]) => {
                of(a) + self.constant(b).map_or(0, |shift| shift.min(64) as u32)
            }
            (Op::Cast(Cast::ZExt | Cast::SExt) | Op::Slice(0), &[a]) => of(a),
            _ => 0,
        }
    }
}

impl Builder<'_> {
    /// A value that can stand for the instruction, if there is a simpler one.
    pub fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if args.is_empty() || op.has_effect() {
            return None;
        }
        if args.iter().all(|&arg| self.constant(arg).is_some()) {
            let typed = |&arg| Some((self.ty(arg), self.constant(arg)?));
            let constants: Vec<_> = args.iter().filter_map(typed).collect();
            if let Some(bits) = evaluate(op, ty, &constants) {
                return Some(self.bits(ty, bits));
            }
        }
        match (op, args) {
            (Op::Binary(op), &[a, b]) if !op.is_float() => self.fold_integer(op, ty, a, b),
            (Op::Compare(op), &[a, b]) => self.fold_compare(op, a, b),
            (Op::Cast(op), &[a]) => self.fold_cast(op, ty, a),
            (Op::Slice(low), &[a]) => self.fold_slice(low, ty, a),
            (Op::Join, parts) => self.fold_join(ty, parts),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Offset, &[pointer, bytes]) => self.fold_offset(pointer, bytes),
            (Op::Load(access), &[pointer]) => self.fold_load(access, ty, pointer),
            (Op::Part(index), &[load]) => {
                let pointer = *self.args(load).first()?;
                self.read_table(ty, pointer, u64::from(index) * ty.bytes())
            }
            _ => None,
        }
    }

    /// `x` and `c`, if `value` is `x op c` for a constant `c`.
    fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        match self.view(value) {
            (Op::Binary(found), &[a, b]) if found == op => Some((a, self.constant(b)?)),
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let Some(constant) = self.constant(b) else {
            let swap = op.commutes() && self.constant(a).is_some();
            return swap.then(|| self.binary(op, b, a));
        };
        let ones = ty.all_ones();
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if constant == 0 => Some(a),
            Mul | UDiv | SDiv if constant == 1 => Some(a),
            Mul | And if constant == 0 => Some(b),
            And if constant == ones => Some(a),
            Or if constant == ones => Some(b),
            Sub => Some(self.binary_with(Add, a, constant.wrapping_neg())),
            Add | Xor => {
                let (inner, first) = self.with_constant(a, op)?;
                let first = self.bits(ty, first);
                let both = self.binary(op, first, b);
                Some(self.binary(op, inner, both))
            }
            // LLVM front ends spell additions and extensions in these ways.
            Or if self.low_zeros(a, 4) >= 64 - constant.leading_zeros() => {
                let (signed, unsigned) = (true, true);
                Some(self.binary_without_wrap(Add, [a, b], NoWrap { signed, unsigned }))
            }
            And if ty == Type::I64 && constant == u64::from(u32::MAX) => {
                let low = self.emit(Op::Slice(0), Type::I32, &[a]);
                Some(self.cast(Cast::ZExt, ty, low))
            }
            AShr if ty == Type::I64 && constant <= 32 => {
                let (inner, _) = self.with_constant(a, Shl).filter(|shift| shift.1 == 32)?;
                let low = self.emit(Op::Slice(0), Type::I32, &[inner]);
                let extended = self.cast(Cast::SExt, ty, low);
                Some(self.binary_with(Shl, extended, 32 - constant))
            }
            _ => None,
        }
    }

    fn low_zeros(&self, value: Value, depth: u32) -> u32 {
        let of = |operand| (depth.checked_sub(1)).map_or(0, |depth| self.low_zeros(operand, depth));
        self.low_zeros_given(value, of)
    }

    /// A bool that was stored as an integer is the bool again.
    fn fold_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let (Op::Select, &[condition, yes, no]) = self.view(a) else {
            return None;
        };
        for operand in [yes, no, b] {
            self.constant(operand)?;
        }
        let [yes, no] = [yes, no].map(|choice| self.compare(op, choice, b));
        Some(self.select(condition, yes, no))
    }

    fn fold_cast(&mut self, op: Cast, ty: Type, a: Value) -> Option<Value> {
        match (op, self.view(a)) {
            _ if self.ty(a) == ty => Some(a),
            (Cast::Bits, (Op::Undef, _)) => Some(self.undef(ty)),
            (Cast::Bits, (Op::Cast(Cast::Bits), &[inner])) if self.ty(inner) == ty => Some(inner),
            (Cast::ZExt | Cast::SExt, (Op::Cast(Cast::ZExt), &[inner])) => {
                Some(self.cast(Cast::ZExt, ty, inner))
            }
            (Cast::SExt, (Op::Cast(Cast::SExt), &[inner])) => Some(self.cast(op, ty, inner)),
            // Local ids are small.
            (Cast::ZExt | Cast::SExt, (Op::Slice(0), &[inner]))
                if self.ty(a) == Type::I32
                    && ty == Type::I64
                    && matches!(self.op(inner), Op::Input(Input::LocalId(_))) =>
            {
                Some(inner)
            }
            _ => None,
        }
    }

    fn fold_slice(&mut self, low: u32, ty: Type, a: Value) -> Option<Value> {
        match self.view(a) {
            _ if low == 0 && self.ty(a) == ty => Some(a),
            (Op::Undef, _) => Some(self.undef(ty)),
            (Op::Slice(first), &[inner]) => Some(self.emit(Op::Slice(first + low), ty, &[inner])),
            (Op::Cast(extension @ (Cast::ZExt | Cast::SExt)), &[inner]) if low == 0 => {
                Some(self.resize(extension, ty, inner))
            }
            (Op::Join, parts) if low.is_multiple_of(8) => {
                let parts = parts.to_vec();
                Some(self.extract(&parts, u64::from(low / 8), ty))
            }
            _ => None,
        }
    }

    fn fold_join(&mut self, ty: Type, parts: &[Value]) -> Option<Value> {
        if let &[only] = parts {
            return Some(only);
        }
        let (Op::Slice(low), &[whole]) = self.view(parts[0]) else {
            return None;
        };
        let mut next = low;
        for &part in parts {
            if self.view(part) != (Op::Slice(next), &[whole]) {
                return None;
            }
            next += self.ty(part).bits();
        }
        Some(self.emit(Op::Slice(low), ty, &[whole]))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(holds) = self.constant(condition) {
            return Some(if holds == 0 { b } else { a });
        }
        match (self.op(a), self.op(b)) {
            _ if a == b => Some(a),
            (Op::Const(1), Op::Const(0)) if self.ty(a) == Type::Bool => Some(condition),
            (Op::Const(0), Op::Const(1)) if self.ty(a) == Type::Bool => Some(self.not(condition)),
            (Op::Undef, _) if !self.checked => Some(b),
            (_, Op::Undef) if !self.checked => Some(a),
            _ => None,
        }
    }

    fn fold_offset(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        let bytes = self.constant(bytes)?;
        match self.view(pointer) {
            _ if bytes == 0 => Some(pointer),
            (Op::Offset, &[base, first]) => {
                let sum = self.constant(first)?.wrapping_add(bytes);
                Some(self.offset_by(base, sum))
            }
            _ => None,
        }
    }

    fn fold_load(&mut self, access: Access, ty: Type, pointer: Value) -> Option<Value> {
        let (root, _) = self.pointer_root(pointer);
        let read_only = matches!(self.op(root), Op::Input(Input::Arguments | Input::Tables));
        if read_only && access.space != Space::Constant {
            let space = Space::Constant;
            return Some(self.emit(Op::Load(Access { space, ..access }), ty, &[pointer]));
        }
        (access.count == 1).then(|| self.read_table(ty, pointer, 0))?
    }

    fn read_table(&mut self, ty: Type, pointer: Value, skip: u64) -> Option<Value> {
        let (root, offset) = self.pointer_root(pointer);
        if self.op(root) != Op::Input(Input::Tables) {
            return None;
        }
        let start = usize::try_from(offset?).ok()?.checked_add(skip as usize)?;
        let bytes = self.tables.get(start..)?.get(..ty.bytes() as usize)?;
        let prepend = |high: u64, &low: &u8| high << 8 | u64::from(low);
        let bits = bytes.iter().rev().fold(0, prepend);
        Some(self.bits(ty, bits))
    }
}
