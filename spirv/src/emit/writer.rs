//! The text of one LLVM function, and the few forms of statement that the emitters use.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use super::opcodes::{Conversion, Opcode, Predicate};
use super::structured::Control;
use super::types::{Element, Reg, Ty};
use crate::ir::Type;

/// Metadata that every module defines.
pub const INVARIANT: &str = ", !invariant.load !0, !noundef !0";
pub const STREAMING: &str = ", !nontemporal !1";
/// A thread's index in its group, which is below `MAX_GROUP_SIZE`.
pub const LOCAL_ID_RANGE: &str = ", !range !6";
const _: () = assert!(crate::MAX_GROUP_SIZE == 1024);
pub const LIKELY: &str = ", !prof !2";
/// Keeps LLVM from unrolling or vectorising a loop.
pub const LEAVE_LOOP_ALONE: &str = ", !llvm.loop !3";
const METADATA: &str = r#"
!0 = !{}
!1 = !{i32 1}
!2 = !{!"branch_weights", i32 2000, i32 1}
!3 = distinct !{!3, !4, !5}
!4 = !{!"llvm.loop.unroll.disable"}
!5 = !{!"llvm.loop.vectorize.enable", i1 false}
!6 = !{i32 0, i32 1024}
"#;

const FIRST_FREE_NODE: u32 = 7;
const MOST_UNROLLED: u32 = 128;

/// A stack slot that LLVM will turn into SSA values.
#[derive(Clone, Debug)]
pub struct Slot {
    pub ty: Ty,
    pub address: Reg,
}

#[derive(Clone, Copy, Debug)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "label %b{}", self.0)
    }
}

#[derive(Default)]
pub struct Writer {
    declarations: BTreeSet<String>,
    slots: String,
    body: String,
    names: u32,
    /// The metadata node that says where the instructions come from, if there are line tables.
    pub location: Option<u32>,
}

impl Writer {
    /// The module that holds this function, which has `signature` and returns nothing.
    pub fn finish(self, signature: &str) -> String {
        let Self { slots, body, .. } = self;
        let declarations: String = self.declarations.into_iter().map(|d| d + "\n").collect();
        format!("{declarations}\n{signature} {{\nentry:\n{slots}{body}  ret void\n}}\n{METADATA}")
    }

    pub fn declare(&mut self, declaration: String) {
        self.declarations.insert(declaration);
    }

    /// Defines `@tables`, with every byte escaped.
    pub fn define_tables(&mut self, address_space: u32, bytes: &[u8]) {
        let text: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
        let array = format!("[{} x i8] c\"{text}\"", bytes.len());
        self.declare(format!(
            "@tables = internal addrspace({address_space}) constant {array}, align 256"
        ));
    }

    /// What a loop's jump back carries to have it unrolled so many times, or completely for 0.
    pub fn unroll_hint(&mut self, count: u32) -> String {
        let hint = match count {
            0 => r#"!"llvm.loop.unroll.enable""#.into(),
            1 => r#"!"llvm.loop.unroll.disable""#.into(),
            _ => format!(
                r#"!"llvm.loop.unroll.count", i32 {}"#,
                count.min(MOST_UNROLLED)
            ),
        };
        self.loop_metadata(&[&hint])
    }

    /// The same for a loop that is sure to end, and that NVIDIA's assembler may unroll further.
    pub fn unroll_counted(&mut self, count: u32) -> String {
        self.loop_metadata(&[
            &format!(r#"!"llvm.loop.unroll.count", i32 {count}"#),
            r#"!"llvm.loop.mustprogress""#,
            r#"!"llvm.loop.unroll.followup_unrolled", !{!"llvm.loop.mustprogress"}"#,
        ])
    }

    fn loop_metadata(&mut self, hints: &[&str]) -> String {
        let hints: String = hints.iter().map(|hint| format!(", !{{{hint}}}")).collect();
        format!(", !llvm.loop !{}", self.distinct_node(&hints))
    }

    /// Defines metadata that names itself, and then `rest`.
    pub fn distinct_node(&mut self, rest: &str) -> u32 {
        self.names += 1;
        let node = FIRST_FREE_NODE + self.names;
        self.declare(format!("!{node} = distinct !{{!{node}{rest}}}"));
        node
    }

    /// Adds metadata to the instruction that was written last.
    pub fn attach(&mut self, metadata: &str) {
        self.body.insert_str(self.body.len() - 1, metadata);
    }

    pub fn line(&mut self, text: impl Display) {
        // Writing to a String cannot fail.
        let _ = match self.location {
            Some(node) => writeln!(self.body, "  {text}, !dbg !{node}"),
            None => writeln!(self.body, "  {text}"),
        };
    }

    fn fresh(&mut self, ty: Ty) -> Reg {
        self.names += 1;
        ty.named(format!("%v{}", self.names))
    }

    pub fn value(&mut self, ty: Ty, instruction: impl Display) -> Reg {
        let result = self.fresh(ty);
        self.line(format_args!("{} = {instruction}", result.name));
        result
    }

    pub fn binary(&mut self, op: Opcode, a: &Reg, b: &Reg) -> Reg {
        self.value(a.ty, format_args!("{op} {a}, {}", b.name))
    }

    pub fn binary_with(&mut self, op: Opcode, a: &Reg, b: i64) -> Reg {
        self.binary(op, a, &a.ty.constant(b))
    }

    pub fn compare(&mut self, op: Predicate, a: &Reg, b: &Reg) -> Reg {
        if matches!(a.ty.element, Element::Pointer(_)) && a.ty.count > 1 {
            let (a, b) = (self.addresses(a), self.addresses(b));
            return self.compare(op, &a, &b);
        }
        let ty = Ty::BOOL.times(a.ty.count);
        self.value(ty, format_args!("{op} {a}, {}", b.name))
    }

    pub fn compare_with(&mut self, op: Predicate, a: &Reg, b: i64) -> Reg {
        self.compare(op, a, &a.ty.constant(b))
    }

    pub fn select(&mut self, condition: &Reg, a: &Reg, b: &Reg) -> Reg {
        self.value(a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    /// Does nothing if the type is already `to`.
    pub fn cast(&mut self, op: Conversion, a: &Reg, to: Ty) -> Reg {
        match a.ty == to {
            true => a.clone(),
            false if op == Conversion::PtrToInt && to.count > 1 => self.addresses(a),
            false => self.value(to, format_args!("{op} {a} to {to}")),
        }
    }

    /// A vector of pointers as integers whose origin LLVM cannot see. When LLVM 22 folds the
    /// difference or comparison of two such vectors, it turns their scalar base into a vector too.
    fn addresses(&mut self, pointers: &Reg) -> Reg {
        let count = pointers.ty.count;
        let (integers, floats) = (Ty::I64.times(count), Ty::from(Type::F64).times(count));
        let plain = self.value(integers, format_args!("ptrtoint {pointers} to {integers}"));
        let disguised = self.cast(Conversion::BitCast, &plain, floats);
        let fenced = self.intrinsic("arithmetic.fence", &[&disguised]);
        self.cast(Conversion::BitCast, &fenced, integers)
    }

    /// Makes an arbitrary value of what might be poison.
    pub fn freeze(&mut self, a: &Reg) -> Reg {
        self.value(a.ty, format_args!("freeze {a}"))
    }

    pub fn offset(&mut self, pointer: &Reg, bytes: &Reg) -> Reg {
        let ty = pointer.ty.times(pointer.ty.count.max(bytes.ty.count));
        self.value(ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
    }

    pub fn offset_by(&mut self, pointer: &Reg, bytes: i64) -> Reg {
        self.offset(pointer, &Ty::I64.constant(bytes))
    }

    pub fn extract(&mut self, vector: &Reg, index: &Reg) -> Reg {
        self.value(
            vector.ty.times(1),
            format_args!("extractelement {vector}, {index}"),
        )
    }

    pub fn extract_at(&mut self, vector: &Reg, index: u32) -> Reg {
        self.extract(vector, &Ty::I32.constant(index.into()))
    }

    /// Scalars as a vector, or one scalar as it is.
    pub fn vector_of(&mut self, elements: &[Reg]) -> Reg {
        if let [only] = elements {
            return only.clone();
        }
        let ty = elements[0].ty.times(elements.len() as u32);
        let insert = |vector: Reg, (index, element)| {
            self.value(
                ty,
                format_args!("insertelement {vector}, {element}, i32 {index}"),
            )
        };
        elements.iter().enumerate().fold(ty.named("poison"), insert)
    }

    /// At least two elements, counted through `a` and then `b`.
    pub fn shuffle(&mut self, a: &Reg, b: Option<&Reg>, picks: impl Iterator<Item = u32>) -> Reg {
        let picks: Vec<_> = picks.map(i64::from).collect();
        let count = picks.len() as u32;
        let (picks, poison) = (Ty::I32.times(count).sequence(picks), a.ty.named("poison"));
        let b = b.unwrap_or(&poison);
        self.value(
            a.ty.times(count),
            format_args!("shufflevector {a}, {b}, {picks}"),
        )
    }

    pub fn splat(&mut self, scalar: &Reg, count: u32) -> Reg {
        let ty = scalar.ty.times(count);
        let one = self.value(
            ty,
            format_args!("insertelement {ty} poison, {scalar}, i32 0"),
        );
        self.value(
            ty,
            format_args!("shufflevector {one}, {ty} poison, <{count} x i32> zeroinitializer"),
        )
    }

    pub fn callee(&mut self, result: impl Display, name: &str, args: &[&Reg]) -> String {
        let types: Vec<_> = args.iter().map(|arg| arg.ty.to_string()).collect();
        self.declare(format!("declare {result} @{name}({})", types.join(", ")));
        let args: Vec<_> = args.iter().map(|arg| arg.to_string()).collect();
        format!("call {result} @{name}({})", args.join(", "))
    }

    pub fn call(&mut self, result: Ty, name: &str, args: &[&Reg]) -> Reg {
        let call = self.callee(result, name, args);
        self.value(result, call)
    }

    pub fn call_void(&mut self, name: &str, args: &[&Reg]) {
        let call = self.callee("void", name, args);
        self.line(call);
    }

    /// Calls an intrinsic whose result has the type of its first argument.
    pub fn intrinsic(&mut self, name: &str, args: &[&Reg]) -> Reg {
        let ty = args[0].ty;
        self.call(ty, &format!("llvm.{name}.{}", ty.mangled()), args)
    }

    /// Stack memory for `what`, a type.
    pub fn alloca(&mut self, what: impl Display, align: u32) -> Reg {
        let address = self.fresh(Ty::PTR);
        let _ = writeln!(
            self.slots,
            "  {} = alloca {what}, align {align}",
            address.name
        );
        address
    }

    pub fn slot(&mut self, ty: Ty) -> Slot {
        let address = self.alloca(ty, ty.bytes().next_power_of_two().min(64) as u32);
        Slot { ty, address }
    }

    pub fn slot_with(&mut self, value: &Reg) -> Slot {
        let slot = self.slot(value.ty);
        self.set(&slot, value);
        slot
    }

    pub fn get(&mut self, slot: &Slot) -> Reg {
        self.load(slot.ty, &slot.address)
    }

    pub fn set(&mut self, slot: &Slot, value: &Reg) {
        self.store(value, &slot.address);
    }

    pub fn load(&mut self, ty: Ty, pointer: &Reg) -> Reg {
        self.value(ty, format_args!("load {ty}, {pointer}, align 1"))
    }

    pub fn store(&mut self, value: &Reg, pointer: &Reg) {
        self.line(format_args!("store {value}, {pointer}, align 1"));
    }

    pub fn label(&mut self) -> Label {
        self.names += 1;
        Label(self.names)
    }

    /// Starts a block. The one before it must have ended.
    pub fn start(&mut self, label: Label) {
        let _ = writeln!(self.body, "b{}:", label.0);
    }

    pub fn jump(&mut self, to: Label) {
        self.line(format_args!("br {to}"));
    }

    /// Falls through into a block.
    pub fn enter(&mut self, label: Label) {
        self.jump(label);
        self.start(label);
    }

    /// Ends the block.
    pub fn branch(&mut self, condition: &Reg, [yes, no]: [Label; 2], metadata: &str) {
        self.line(format_args!("br {condition}, {yes}, {no}{metadata}"));
    }
}

impl Control for Writer {
    fn writer(&mut self) -> &mut Writer {
        self
    }
}
