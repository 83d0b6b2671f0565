//! A kernel for NVIDIA GPUs: a work-item is a thread and a sub-group is a warp, or an equal
//! part of one.
//!
//! Barriers, fences, atomics and warp operations are inline assembly, since what LLVM makes of them
//! changes between releases.

mod aliasing;
mod atomics;
mod sub_groups;
mod unrolling;

use super::opcodes::{Conversion, Opcode};
use super::plain::{Machine, emit_blocks, held};
use super::structured::Control;
use super::types::{Element, Reg, Ty};
use super::writer::{LOCAL_ID_RANGE, Writer};
use super::{access, arithmetic};
use crate::analysis::{Cfg, Loop};
use crate::ir::{
    Access, Binary, Function, Input, NoWrap, Op, Scope, Space, Table, Type, Unary, Value,
};
use crate::{ENTRY_POINT, Interface, Kernel, PtxTarget, header};
use aliasing::Aliasing;

const GLOBAL: u32 = 1;
const SHARED: u32 = 3;
const BLOCK_ID_RANGE: &str = ", !range !{i32 0, i32 2147483647}";

pub fn emit_ptx(
    f: &Function,
    kernel: &Kernel,
    target: PtxTarget,
    interface: &mut Interface,
) -> String {
    let (cfg, mut w, restricted) = (Cfg::new(f), Writer::default(), &interface.restricted);
    let mut thread = Thread {
        f,
        lanes: target.lanes,
        has_small_ids: target.has_small_ids,
        aliasing: (target.keeps_restricted_apart && !restricted.is_empty())
            .then(|| Aliasing::new(&mut w, f, &cfg, kernel, restricted)),
        w,
        regs: f.values.companion(None),
    };
    thread.w.define_tables(GLOBAL, &f.tables);
    let local = format!("@local = external addrspace({SHARED}) global [0 x i8], align 256");
    thread.w.declare(local);
    interface.starts_early =
        target.may_start_early && thread.aliasing.as_ref().is_none_or(Aliasing::is_coherent);
    if interface.starts_early {
        thread.statement("griddepcontrol.wait;", &[]);
    }
    emit_blocks(&mut thread, f, &cfg);
    let argument_bytes = interface.argument_bytes;
    let parameter = format!("ptr byval([{argument_bytes} x i8]) align 16 %arguments");
    let signature =
        format!("define ptx_kernel void @{ENTRY_POINT}({parameter}) convergent nounwind");
    thread.w.finish(&signature)
}

struct Thread<'f> {
    f: &'f Function,
    /// The size of a sub-group.
    lanes: u32,
    has_small_ids: bool,
    aliasing: Option<Aliasing>,
    w: Writer,
    regs: Table<Value, Option<Reg>>,
}

impl Control for Thread<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.w
    }
}

impl Machine for Thread<'_> {
    fn scalar(&mut self, value: Value) -> Reg {
        match self.f.op(value) {
            Op::Input(input) => self.input(input),
            _ => held(self.f, &self.regs, value),
        }
    }

    fn define(&mut self, value: Value, reg: Reg) {
        self.regs[value] = Some(reg);
    }

    fn instruction(&mut self, value: Value) {
        let (op, args) = self.f.view(value);
        let args: Vec<_> = args.iter().map(|&arg| self.scalar(arg)).collect();
        let ty = Ty::from(self.f.ty(value));
        let result = match op {
            Op::Alloca { bytes, align } => self.w.alloca(format_args!("[{bytes} x i8]"), align),
            Op::Load(how) => {
                let pointer = self.in_space(how.space, &args[0]);
                let loaded = access::load(&mut self.w, how, ty.times(how.count), &pointer);
                self.describe_access(value);
                loaded
            }
            Op::Part(index) => self.w.extract_at(&args[0], index),
            Op::Store(how) => {
                let (data, pointer) = (
                    self.w.vector_of(&args[1..]),
                    self.in_space(how.space, &args[0]),
                );
                access::store(&mut self.w, how, &data, &pointer);
                return self.describe_access(value);
            }
            Op::Atomic(atomic) => self.atomic(atomic, ty, &args),
            // Other warps hide the wait already. A hint goes on its loop's jump back.
            Op::Prefetch | Op::Unroll(_) => return,
            Op::Fence(scope) => return self.fence(scope),
            Op::Barrier => return self.statement("barrier.sync 0;", &[]),
            Op::LaneBarrier => return self.lane_barrier(&args[0]),
            // Each shuffle and ballot waits for the lanes that it names.
            Op::Reconverge => return,
            Op::Trap(trap) => return access::trap(&mut self.w, trap),
            Op::Shuffle => self.shuffle(&args[0], &args[1], &args[2]),
            Op::Ballot => self.ballot(&args[0], &args[1]),
            Op::PointsInto(space) => {
                let space = if space == Space::Local {
                    "shared"
                } else {
                    "local"
                };
                self.w.call(
                    Ty::BOOL,
                    &format!("llvm.nvvm.isspacep.{space}"),
                    &[&args[0]],
                )
            }
            _ if let Some(name) = approximation(op) => {
                let name = format!("llvm.nvvm.{name}");
                self.w.call(ty, &name, &Vec::from_iter(&args))
            }
            Op::Binary(Binary::NativeDiv) => {
                let (code, [a, b]) = (
                    r#""div.full.f32 $0, $1, $2;", "=f,f,f""#,
                    [&args[0], &args[1]],
                );
                let call = format_args!("call float asm {code}({a}, {b}) nounwind readnone");
                self.w.value(ty, call)
            }
            Op::Binary(Binary::Shl) if self.is_wide_and_variable(self.f.args(value)[1]) => {
                self.shift_left(&args[0], &args[1])
            }
            Op::Binary(op) if self.f.values[value].no_wrap != NoWrap::default() => {
                let NoWrap { signed, unsigned } = self.f.values[value].no_wrap;
                let flag = |is_set, flag| if is_set { flag } else { "" };
                let (nsw, nuw) = (flag(signed, " nsw"), flag(unsigned, " nuw"));
                let (op, a, b) = (format!("{op:?}").to_lowercase(), &args[0], &args[1].name);
                self.w.value(ty, format_args!("{op}{nuw}{nsw} {a}, {b}"))
            }
            _ => arithmetic::compute(&mut self.w, self.f, value, &args),
        };
        self.define(value, result);
    }

    fn suspend(&mut self, _: u32) {
        unreachable!("only kernels for a CPU are split at barriers")
    }

    fn loop_metadata(&mut self, cfg: &Cfg, found: &Loop) -> Option<String> {
        Some(
            self.w
                .unroll_counted(unrolling::copies(self.f, cfg, found)?),
        )
    }
}

impl Thread<'_> {
    /// Adds what is known of aliasing to the load or store that was just written.
    fn describe_access(&mut self, access: Value) {
        if let Some(aliasing) = &self.aliasing {
            self.w.attach(&aliasing.metadata(self.f.args(access)[0]));
        }
    }

    fn input(&mut self, input: Input) -> Reg {
        let generic = |space, name| {
            Ty::PTR.named(format!(
                "addrspacecast (ptr addrspace({space}) @{name} to ptr)"
            ))
        };
        match input {
            Input::Arguments => Ty::PTR.named("%arguments"),
            Input::Tables => generic(GLOBAL, "tables"),
            Input::LocalMemory => generic(SHARED, "local"),
            Input::LocalId(axis) => {
                let id = self.local_id(axis);
                self.w.cast(Conversion::ZExt, &id, Ty::I64)
            }
            Input::GroupId(axis) => {
                let id = self.group_id(axis);
                self.w.cast(Conversion::ZExt, &id, Ty::I64)
            }
            Input::Lane => self.lane(),
            Input::SubGroupId => {
                let mut index = self.local_id(2);
                for axis in [1, 0] {
                    let (size, id) = (self.register("ntid", axis, ""), self.local_id(axis));
                    let before = self.w.binary(Opcode::Mul, &index, &size);
                    index = self.w.binary(Opcode::Add, &before, &id);
                }
                self.w
                    .binary_with(Opcode::LShr, &index, self.lanes.ilog2().into())
            }
            Input::PrivateMemory | Input::ResumePoint => unreachable!("{input:?} is a CPU's"),
        }
    }

    fn group_id(&mut self, axis: u32) -> Reg {
        let block = self.register("ctaid", axis, BLOCK_ID_RANGE);
        if self.has_small_ids {
            return block;
        }
        let (arguments, offset) = (self.input(Input::Arguments), header::FIRST_GROUP + 4 * axis);
        let field = self.w.offset_by(&arguments, offset.into());
        let how = Access::new(Space::Constant, 4);
        let first = access::load(&mut self.w, how, Ty::I32, &field);
        self.w.binary(Opcode::Add, &block, &first)
    }

    /// Without the range, older LLVMs fear that an index wraps, and keep its constant part out of
    /// the address. Neighbouring loads of local memory then cannot be merged.
    fn local_id(&mut self, axis: u32) -> Reg {
        self.register("tid", axis, LOCAL_ID_RANGE)
    }

    fn register(&mut self, name: &str, axis: u32, metadata: &str) -> Reg {
        let axis = ["x", "y", "z"][axis as usize];
        let name = format!("llvm.nvvm.read.ptx.sreg.{name}.{axis}");
        let call = self.w.callee(Ty::I32, &name, &[]);
        self.w.value(Ty::I32, call + metadata)
    }

    fn in_space(&mut self, space: Space, pointer: &Reg) -> Reg {
        let space = match space {
            Space::Global => GLOBAL,
            Space::Local => SHARED,
            _ => 0,
        };
        self.w.cast(
            Conversion::AddrSpaceCast,
            pointer,
            Ty::scalar(Element::Pointer(space)),
        )
    }

    fn fence(&mut self, scope: Scope) {
        let code = match scope {
            Scope::Group => "membar.cta;",
            Scope::Device => "membar.gl;",
            Scope::System => "membar.sys;",
        };
        self.statement(code, &[]);
    }

    /// Assembly that orders memory.
    fn statement(&mut self, code: &str, args: &[Reg]) {
        let constraints = "r,".repeat(args.len()) + "~{memory}";
        self.w.line(assembly("void", code, &constraints, args));
    }

    /// Assembly that gives a word.
    fn word(&mut self, code: &str, args: &[Reg]) -> Reg {
        let constraints = "=r".to_owned() + &",r".repeat(args.len());
        self.w
            .value(Ty::I32, assembly("i32", code, &constraints, args))
    }

    fn is_wide_and_variable(&self, value: Value) -> bool {
        self.f.ty(value) == Type::I64 && self.f.constant(value).is_none()
    }

    /// Keeps LLVM from making a 64-bit rotation of it: older versions forget to wrap the count.
    fn shift_left(&mut self, x: &Reg, count: &Reg) -> Reg {
        let count = self.w.cast(Conversion::Trunc, count, Ty::I32);
        let code = r#""shl.b64 $0, $1, $2;", "=l,l,r""#;
        let call = format_args!("call i64 asm {code}({x}, {count}) nounwind readnone");
        self.w.value(Ty::I64, call)
    }
}

/// The intrinsic for an operation that the hardware approximates.
fn approximation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Unary(Unary::InverseSqrt) => "rsqrt.approx.f",
        Op::Unary(Unary::NativeSqrt) => "sqrt.approx.f",
        Op::Unary(Unary::NativeExp2) => "ex2.approx.f",
        Op::Unary(Unary::NativeLog2) => "lg2.approx.f",
        Op::Unary(Unary::NativeSin) => "sin.approx.f",
        Op::Unary(Unary::NativeCos) => "cos.approx.f",
        _ => return None,
    })
}

fn assembly(result: &str, code: &str, constraints: &str, args: &[Reg]) -> String {
    let args: Vec<_> = args.iter().map(Reg::to_string).collect();
    let args = args.join(", ");
    format!(
        "call {result} asm sideeffect \"{code}\", \"{constraints}\"({args}) convergent nounwind"
    )
}
