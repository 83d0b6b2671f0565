//! Reads the text that `display` writes. Blocks and values may have any names, and `;` starts a
//! comment. Nothing is folded or verified.

use std::str::{FromStr, Split};

use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::*;
use crate::checking::Event;
use serde_json::json;

type Result<T> = std::result::Result<T, String>;

/// A function, and what its text calls its parts.
#[derive(Default)]
pub struct Parsed {
    pub f: Function,
    pub values: HashMap<String, Value>,
    pub blocks: HashMap<String, Block>,
}

pub fn parse(text: &str) -> Result<Parsed> {
    let code = text
        .lines()
        .map(|line| line.split(';').next().unwrap_or_default().trim());
    let lines: Vec<_> = code.filter(|line| !line.is_empty()).collect();
    let mut parsed = Parsed::default();
    // Names may be used before the line that defines them.
    for line in &lines {
        parsed
            .declare(line)
            .map_err(|fault| format!("{fault}: {line}"))?;
    }
    let mut block = Block::ENTRY;
    for line in &lines {
        parsed
            .define(line, &mut block)
            .map_err(|fault| format!("{fault}: {line}"))?;
    }
    Ok(parsed)
}

fn variant<T: DeserializeOwned>(word: &str) -> Result<T> {
    T::deserialize(word.into_deserializer()).map_err(|_: value::Error| format!("unknown `{word}`"))
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| format!("`{word}` is no number"))
}

/// Splits at the commas that are not in parentheses.
fn items(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    };
    text.split(separates)
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}

/// `name` or `name(item, item)`.
fn name_and_items(text: &str) -> (&str, Vec<&str>) {
    match text.strip_suffix(')').and_then(|open| open.split_once('(')) {
        Some((name, list)) => (name, items(list)),
        None => (text, Vec::new()),
    }
}

impl Parsed {
    fn declare(&mut self, line: &str) -> Result<()> {
        if let Some((result, _)) = line.split_once(" = ") {
            self.declare_value(result)?;
        } else if let Some(label) = line.strip_suffix(':') {
            let (name, params) = name_and_items(label);
            let block = if self.blocks.is_empty() {
                Block::ENTRY
            } else {
                self.f.add_block()
            };
            if self.blocks.insert(name.into(), block).is_some() {
                return Err(format!("a second `{name}`"));
            }
            for param in params {
                let value = self.declare_value(param)?;
                self.f.blocks[block].params.push(value);
            }
        }
        Ok(())
    }

    fn declare_value(&mut self, definition: &str) -> Result<Value> {
        let (name, ty) = definition.split_once(": ").ok_or("expected `name: type`")?;
        let param = Instruction::new(Op::Param, variant(ty)?, Vec::new());
        let value = self.f.values.push(param);
        match self.values.insert(name.into(), value) {
            Some(_) => Err(format!("a second `{name}`")),
            None => Ok(value),
        }
    }

    fn define(&mut self, line: &str, block: &mut Block) -> Result<()> {
        let (result, statement) = match (line.split_once(" = "), line.strip_suffix(':')) {
            (Some((result, statement)), _) => (result.split(": ").next(), statement),
            (None, Some(label)) => {
                *block = self.blocks[name_and_items(label).0];
                return Ok(());
            }
            (None, None) => (None, line),
        };
        let (word, rest) = statement.split_once(' ').unwrap_or((statement, ""));
        match (word, &items(rest)[..]) {
            ("checked", []) => self.f.checked = true,
            ("tables", _) => self.f.tables = rest.split(' ').map(number).collect::<Result<_>>()?,
            ("return", []) => self.f.blocks[*block].end = End::Return,
            ("suspend", [point]) => self.f.blocks[*block].end = End::Suspend(number(point)?),
            ("leave", []) => self.f.blocks[*block].end = End::Leave,
            ("call", [callee, after]) => {
                self.f.blocks[*block].end = End::Call([self.edge(callee)?, self.edge(after)?]);
            }
            ("jump", [to]) => self.f.blocks[*block].end = End::Jump(self.edge(to)?),
            ("branch", [condition, yes, no]) => {
                let end = End::Branch(self.operand(condition)?, [self.edge(yes)?, self.edge(no)?]);
                self.f.blocks[*block].end = end;
            }
            (word, operands) => {
                let (word, promises) = word.split_once('+').unwrap_or((word, ""));
                let value = self.instruction(result, operation(word)?, operands)?;
                let [signed, unsigned] = ["nsw", "nuw"].map(|flag| promises.contains(flag));
                self.f.values[value].no_wrap = NoWrap { signed, unsigned };
                self.f.blocks[*block].body.push(value);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, result: Option<&str>, op: Op, operands: &[&str]) -> Result<Value> {
        let args = self.operands(operands)?;
        let declared = result.map(|name| self.values[name]);
        let ty = declared.map_or(Type::Void, |value| self.f.ty(value));
        if let Op::Get(variable) | Op::Set(variable) = op {
            while self.f.variables.get(variable).is_none() {
                self.f.variables.push(Type::Void);
            }
            self.f.variables[variable] = args.first().map_or(ty, |&arg| self.f.ty(arg));
        }
        let instruction = Instruction::new(op, ty, args);
        let value = declared.unwrap_or_else(|| self.f.values.push(instruction.clone()));
        self.f.values[value] = instruction;
        Ok(value)
    }

    fn edge(&mut self, text: &str) -> Result<Edge> {
        let (name, args) = name_and_items(text);
        let to = *self
            .blocks
            .get(name)
            .ok_or_else(|| format!("no block `{name}`"))?;
        Ok(Edge {
            to,
            args: self.operands(&args)?,
        })
    }

    fn operands(&mut self, texts: &[&str]) -> Result<Vec<Value>> {
        texts.iter().map(|text| self.operand(text)).collect()
    }

    fn operand(&mut self, text: &str) -> Result<Value> {
        let mut b = Builder::new(&mut self.f, Block::ENTRY);
        let Some((ty, literal)) = text.split_once(' ') else {
            return Ok(match (self.values.get(text), text.parse::<bool>()) {
                (Some(&value), _) => value,
                (_, Ok(truth)) => b.bits(Type::Bool, truth.into()),
                _ => b.input(input(text)?),
            });
        };
        let ty: Type = variant(ty)?;
        Ok(
            match literal
                .strip_prefix("0x")
                .map(|hex| u64::from_str_radix(hex, 16))
            {
                _ if literal == "undef" => b.undef(ty),
                Some(Ok(bits)) => b.bits(ty, bits),
                _ if ty.is_float() => b.float(ty, number(literal)?),
                _ => b.bits(ty, number::<i64>(literal)? as u64),
            },
        )
    }
}

fn input(text: &str) -> Result<Input> {
    use Input::*;
    let plain = [
        Arguments,
        Tables,
        LocalMemory,
        PrivateMemory,
        SubGroupId,
        Lane,
        ResumePoint,
    ];
    let mut all = plain
        .into_iter()
        .chain((0..3).flat_map(|axis| [LocalId(axis), GroupId(axis)]));
    all.find(|input| input.to_string() == text)
        .ok_or_else(|| format!("no value `{text}`"))
}

/// What follows an operation's name.
struct Fields<'a>(Split<'a, char>);

impl Fields<'_> {
    fn variant<T: DeserializeOwned>(&mut self) -> Result<T> {
        variant(self.0.next().unwrap_or_default())
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        number(self.0.next().unwrap_or_default())
    }

    fn variable(&mut self) -> Result<Variable> {
        Ok(Variable(self.number::<u16>()?.into()))
    }

    fn access(&mut self) -> Result<Access> {
        let mut access = Access::new(self.variant()?, self.number()?);
        for field in &mut self.0 {
            match field.strip_prefix('x') {
                Some(count) => access.count = number(count)?,
                None => access.hint = variant(field)?,
            }
        }
        Ok(access)
    }

    fn event(&mut self) -> Result<Event> {
        let name = self.0.next().unwrap_or_default();
        let field = |text: &str| {
            let (key, value) = text.split_once(':').unwrap_or_default();
            (
                key.to_owned(),
                serde_json::from_str(value).unwrap_or_else(|_| json!(value)),
            )
        };
        let fields: serde_json::Map<_, _> = self.0.by_ref().map(field).collect();
        let event = if fields.is_empty() {
            json!(name)
        } else {
            json!({name: fields})
        };
        serde_json::from_value(event).map_err(|error| error.to_string())
    }

    fn atomic(&mut self) -> Result<Atomic> {
        let kind = match self.0.next().unwrap_or_default() {
            "load" => AtomicKind::Load,
            "store" => AtomicKind::Store,
            "exchange" => AtomicKind::Exchange,
            "compareexchange" => AtomicKind::CompareExchange,
            op => AtomicKind::Update(variant(op)?),
        };
        let (space, scope) = (self.variant()?, self.variant()?);
        let is_ordered = self.0.clone().eq(["ordered"]) && self.0.next().is_some();
        Ok(Atomic {
            kind,
            space,
            scope,
            is_ordered,
        })
    }
}

fn operation(text: &str) -> Result<Op> {
    let mut fields = Fields(text.split('.'));
    let op = match fields.0.next().unwrap_or_default() {
        "slice" => Op::Slice(fields.number::<u8>()?.into()),
        "join" => Op::Join,
        "select" => Op::Select,
        "fma" => Op::Fma,
        "mad" => Op::Mad,
        "offset" => Op::Offset,
        "pointsinto" => Op::PointsInto(fields.variant()?),
        "alloca" => Op::Alloca {
            bytes: fields.number()?,
            align: fields.number()?,
        },
        "copy" => Op::Copy {
            bytes: fields.number()?,
            align: fields.number()?,
        },
        "load" => Op::Load(fields.access()?),
        "part" => Op::Part(fields.number()?),
        "store" => Op::Store(fields.access()?),
        "atomic" => Op::Atomic(fields.atomic()?),
        "ofsolelane" => Op::OfSoleLane,
        "unroll" => Op::Unroll(fields.number()?),
        "prefetch" => Op::Prefetch,
        "fence" => Op::Fence(fields.variant()?),
        "trap" => Op::Trap(fields.variant()?),
        "pause" => Op::Pause,
        "barrier" => Op::Barrier,
        "lanebarrier" => Op::LaneBarrier,
        "reconverge" => Op::Reconverge,
        "activelanes" => Op::ActiveLanes,
        "ballot" => Op::Ballot,
        "shuffle" => Op::Shuffle,
        "get" => Op::Get(fields.variable()?),
        "set" => Op::Set(fields.variable()?),
        "save" => Op::Save(fields.number()?),
        "restore" => Op::Restore(fields.number()?),
        "tabulated" => Op::Tabulated,
        "object" => Op::Object(fields.variant()?),
        "notify" => Op::Notify(fields.event()?),
        name if let Ok(op) = variant(name) => Op::Unary(op),
        name if let Ok(op) = variant(name) => Op::Binary(op),
        name if let Ok(op) = variant(name) => Op::Compare(op),
        name => Op::Cast(variant(name)?),
    };
    match fields.0.next() {
        Some(extra) => Err(format!("`{extra}` is no field of {op}")),
        None => Ok(op),
    }
}
