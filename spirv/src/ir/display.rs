//! The IR as text, for tests and for `ZERUN_LOG=zerun_spirv=trace`.

use std::fmt;

use super::*;
use crate::analysis::Cfg;

impl Function {
    fn operand(&self, value: Value) -> String {
        match (self.op(value), self.ty(value)) {
            (Op::Const(bits), ty) if ty.is_float() => format!("{:?}", float_value(ty, bits)),
            (Op::Const(bits), Type::Bool) => (bits != 0).to_string(),
            (Op::Const(bits), ty) => ty.sign_extend(bits).to_string(),
            (Op::Input(input), _) => format!("{input:?}"),
            (Op::Undef, _) => "undef".into(),
            _ => format!("v{}", value.0),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        let names: Vec<_> = values.iter().map(|&value| self.operand(value)).collect();
        names.join(", ")
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edge = |edge: &Edge| format!("b{}({})", edge.to.0, self.operands(&edge.args));
        for &block in &Cfg::new(self).order {
            let data = &self.blocks[block];
            writeln!(out, "b{}({}):", block.0, self.operands(&data.params))?;
            for &value in &data.body {
                let Instruction { op, ty, args } = &self.values[value];
                let args = self.operands(args);
                writeln!(out, "  v{}: {ty:?} = {op:?} {args}", value.0)?;
            }
            match &data.end {
                End::Return => writeln!(out, "  return"),
                End::Suspend(point) => writeln!(out, "  suspend {point}"),
                End::Jump(to) => writeln!(out, "  jump {}", edge(to)),
                End::Branch(condition, [yes, no]) => {
                    let condition = self.operand(*condition);
                    writeln!(out, "  branch {condition}, {}, {}", edge(yes), edge(no))
                }
            }?;
        }
        Ok(())
    }
}
