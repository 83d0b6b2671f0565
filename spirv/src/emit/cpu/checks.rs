//! How a checked kernel calls the checker.

use std::collections::HashMap;

use super::Emitter;
use crate::analysis::Shape;
use crate::checking::{CheckHooks, Event, Phase, Site};
use crate::emit::opcodes::{Conversion, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::header;
use crate::ir::{Function, Input, Op, Value};

/// What a checked kernel's calls share.
#[derive(Default)]
pub struct Notices {
    pub sites: Vec<Site>,
    /// An instruction that is written for both full and partial vectors is still one site.
    indices: HashMap<Value, usize>,
    pub lines: Vec<String>,
    /// What the checker gave for the running group, and the function that takes it.
    group: Option<[Reg; 2]>,
    operands: Option<Reg>,
}

impl Emitter<'_> {
    /// Tells the checker of the group. `is_later` holds for all but the first turn of a round.
    pub(super) fn enter_group(&mut self, is_first: &Reg, is_later: &Reg) {
        if !self.f.checked {
            return;
        }
        let [start, after, same] = [Phase::Start, Phase::AfterBarrier, Phase::SameRound]
            .map(|phase| Ty::I32.constant(phase as i64));
        let phase = self.w.select(is_first, &start, &after);
        let phase = self.w.select(is_later, &same, &phase);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            self.w.cast(
                Conversion::Trunc,
                &self.inputs[&Input::GroupId(axis)],
                Ty::I32,
            )
        });
        let field = self
            .w
            .offset_by(&self.inputs[&Input::Arguments], header::CHECKER.into());
        let hooks = self.w.load(Ty::PTR, &field);
        let (enter, workspace) = (
            self.w.load(Ty::PTR, &hooks).name,
            &self.inputs[&Input::LocalMemory],
        );
        let call =
            format_args!("call ptr {enter}({hooks}, {phase}, {workspace}, {x}, {y}, {z}) nounwind");
        let group = self.w.value(Ty::PTR, call);
        let field = self.w.offset_by(&hooks, CheckHooks::NOTIFY as i64);
        self.notices.group = Some([group, self.w.load(Ty::PTR, &field)]);
    }

    pub(super) fn notify(&mut self, value: Value, event: Event) -> Reg {
        let args = self.f.args(value);
        if self.f.constant(args[0]) == Some(1) {
            return self.call_checker(value, event, &self.mask.clone());
        }
        let lanes = self.lanes_where(args[0]);
        let lanes = self.w.freeze(&lanes);
        let (is_none, stopped) = (
            self.w.compare_with(Predicate::Eq, &lanes, 0),
            self.w.slot_with(&Ty::I32.constant(0)),
        );
        self.unless(&is_none, |e| {
            let answer = e.call_checker(value, event, &lanes);
            e.w.set(&stopped, &answer);
        });
        self.w.get(&stopped)
    }

    fn call_checker(&mut self, value: Value, event: Event, lanes: &Reg) -> Reg {
        let (f, operands) = (self.f, &self.f.args(value)[1..]);
        let stride = match operands.first().map(|&first| self.shapes.of(first)) {
            Some(Shape::Linear(stride)) => Some(stride),
            _ => None,
        };
        let line = f
            .own_line(f.values[value].place)
            .map_or(0, |line| self.notices.number_of(line));
        let Notices { sites, indices, .. } = &mut self.notices;
        let site = *indices.entry(value).or_insert_with(|| {
            sites.push(Site {
                event,
                line,
                stride,
            });
            sites.len() - 1
        });

        let width = i64::from(self.target.lanes);
        let make = || {
            self.w.alloca(
                format_args!("[{} x i64]", most_operands(f) as i64 * width),
                64,
            )
        };
        let buffer = self.notices.operands.get_or_insert_with(make).clone();
        let mut first = Ty::I64.constant(0);
        for (index, &operand) in (0..).zip(operands) {
            if index == 0 && stride.is_some() {
                first = self.scalar(operand);
                first = self.w.freeze(&first);
                continue;
            }
            let all = if width == 1 {
                self.scalar(operand)
            } else {
                self.vector(operand)
            };
            let (all, place) = (
                self.w.freeze(&all),
                self.w.offset_by(&buffer, 8 * width * index),
            );
            self.w.store(&all, &place);
        }
        let [group, notify] = self.notices.group.as_ref().expect("the group was entered");
        let (notify, sub_group) = (&notify.name, &self.inputs[&Input::SubGroupId]);
        let call = format_args!(
            "call i32 {notify}({group}, i32 {site}, {sub_group}, {lanes}, {first}, {buffer}) nounwind"
        );
        self.w.value(Ty::I32, call)
    }
}

impl Notices {
    fn number_of(&mut self, line: String) -> u32 {
        let index = self
            .lines
            .iter()
            .rposition(|known| *known == line)
            .unwrap_or_else(|| {
                self.lines.push(line);
                self.lines.len() - 1
            });
        index as u32 + 1
    }
}

fn most_operands(f: &Function) -> usize {
    let all = (0..f.values.len() as u32).map(Value);
    let notices = all.filter(|&value| matches!(f.op(value), Op::Notify(_)));
    notices.map(|value| f.args(value).len()).max().unwrap_or(1)
}
