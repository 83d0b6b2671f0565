//! The IR as text, for tests and for `ZERUN_LOG=zerun_spirv=trace`. `parse` reads it back.
//!
//! ```text
//! b0:
//!   jump b1(i64 0)
//! b1(v0: i64):
//!   v1: ptr = offset localmemory, v0
//!   store.local.1 v1, i8 7
//!   v2: i64 = add v0, localid.0
//!   v3: bool = ult v2, i64 64
//!   branch v3, b1(v2), b2
//! b2:
//!   return
//! ```
//!
//! An operation is its name in lower case, with its fields behind dots. Blocks and values are
//! numbered as they are printed, so the text does not depend on what earlier passes threw away.

use std::fmt::{self, Debug, Display};

use super::*;
use crate::analysis::Cfg;
use crate::checking::Event;

fn word(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LocalId(axis) => write!(out, "localid.{axis}"),
            Self::GroupId(axis) => write!(out, "groupid.{axis}"),
            _ => out.write_str(&word(self)),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", word(self.space), self.align)?;
        if self.count != 1 {
            write!(out, ".x{}", self.count)?;
        }
        if self.hint != Hint::Plain {
            write!(out, ".{}", word(self.hint))?;
        }
        Ok(())
    }
}

impl Display for Atomic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            AtomicKind::Update(op) => word(op),
            kind => word(kind),
        };
        let order = if self.is_ordered { ".ordered" } else { "" };
        write!(
            out,
            "{kind}.{}.{}{order}",
            word(self.space),
            word(self.scope)
        )
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match *self {
            Self::Input(input) => input.to_string(),
            Self::Unary(op) => word(op),
            Self::Binary(op) => word(op),
            Self::Compare(op) => word(op),
            Self::Cast(op) => word(op),
            Self::Alloca { bytes, align } => format!("alloca.{bytes}.{align}"),
            Self::Copy { bytes, align } => format!("copy.{bytes}.{align}"),
            Self::Load(access) => format!("load.{access}"),
            Self::Store(access) => format!("store.{access}"),
            Self::Atomic(atomic) => format!("atomic.{atomic}"),
            Self::Get(variable) => format!("get.{}", variable.0),
            Self::Set(variable) => format!("set.{}", variable.0),
            Self::Notify(event) => format!("notify.{}", event_text(event)),
            // The others have at most one field, which is a number or a word.
            op => word(op).replace('(', ".").replace(')', ""),
        };
        out.write_str(&text)
    }
}

/// Such as `Reads.bytes:4.is_volatile:false`.
fn event_text(event: Event) -> String {
    format!("{event:?}")
        .replace([' ', '}'], "")
        .replace(['{', ','], ".")
}

struct Printer<'f> {
    f: &'f Function,
    cfg: Cfg,
    numbers: HashMap<Value, usize>,
}

impl Printer<'_> {
    fn operand(&self, value: Value) -> String {
        let ty = self.f.ty(value);
        match self.f.op(value) {
            Op::Const(bits) if ty == Type::Bool => (bits != 0).to_string(),
            Op::Const(bits) if !ty.is_float() => format!("{} {}", word(ty), ty.sign_extend(bits)),
            Op::Const(bits) if float_value(ty, bits).is_nan() => format!("{} {bits:#x}", word(ty)),
            Op::Const(bits) => format!("{} {:?}", word(ty), float_value(ty, bits)),
            Op::Undef => format!("{} undef", word(ty)),
            Op::Input(input) => input.to_string(),
            _ => self
                .numbers
                .get(&value)
                .map_or("undefined".into(), |number| format!("v{number}")),
        }
    }

    fn definition(&self, value: Value) -> String {
        format!("{}: {}", self.operand(value), word(self.f.ty(value)))
    }

    fn list(&self, values: &[Value], each: fn(&Self, Value) -> String) -> String {
        Vec::from_iter(values.iter().map(|&value| each(self, value))).join(", ")
    }

    fn block(&self, block: Block, values: &[Value], each: fn(&Self, Value) -> String) -> String {
        match values {
            [] => format!("b{}", self.cfg.rank[block]),
            _ => format!("b{}({})", self.cfg.rank[block], self.list(values, each)),
        }
    }

    fn instruction(&self, value: Value) -> String {
        let (op, args) = self.f.view(value);
        let NoWrap { signed, unsigned } = self.f.values[value].no_wrap;
        let flag = |is_set, flag| if is_set { flag } else { "" };
        let (nsw, nuw) = (flag(signed, "+nsw"), flag(unsigned, "+nuw"));
        let text = format!("{op}{nsw}{nuw} {}", self.list(args, Self::operand));
        match self.f.ty(value) {
            Type::Void => text.trim_end().into(),
            _ => format!("{} = {}", self.definition(value), text.trim_end()),
        }
    }

    fn end(&self, end: &End) -> String {
        let edge = |edge: &Edge| self.block(edge.to, &edge.args, Self::operand);
        match end {
            End::Return => "return".into(),
            End::Suspend(point) => format!("suspend {point}"),
            End::Call([callee, after]) => format!("call {}, {}", edge(callee), edge(after)),
            End::Leave => "leave".into(),
            End::Jump(to) => format!("jump {}", edge(to)),
            End::Branch(condition, [yes, no]) => {
                format!(
                    "branch {}, {}, {}",
                    self.operand(*condition),
                    edge(yes),
                    edge(no)
                )
            }
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cfg = Cfg::new(self);
        let defined = cfg.order.iter().flat_map(|&block| self.definitions(block));
        let numbers = defined
            .filter(|&value| self.ty(value) != Type::Void)
            .zip(0..)
            .collect();
        let printer = Printer {
            f: self,
            cfg,
            numbers,
        };
        if self.checked {
            writeln!(out, "checked")?;
        }
        if !self.tables.is_empty() {
            let bytes: String = self.tables.iter().map(|byte| format!(" {byte}")).collect();
            writeln!(out, "tables{bytes}")?;
        }
        for &block in &printer.cfg.order {
            let data = &self.blocks[block];
            writeln!(
                out,
                "{}:",
                printer.block(block, &data.params, Printer::definition)
            )?;
            for &value in &data.body {
                writeln!(out, "  {}", printer.instruction(value))?;
            }
            writeln!(out, "  {}", printer.end(&data.end))?;
        }
        Ok(())
    }
}
