//! Every operation that LLVM has for integers, at widths that no register has.

use zerun_conformance::Random;

use super::{devices, launch};
use crate::front_end::from_llvm;

const ITEMS: usize = 256;

/// An integer of some width.
#[derive(Clone, Copy)]
struct Int {
    unsigned: i128,
    signed: i128,
    bits: u32,
}

impl Int {
    fn new(value: i128, bits: u32) -> Self {
        let signed = value << (128 - bits) >> (128 - bits);
        Self {
            unsigned: value & ((1 << bits) - 1),
            signed,
            bits,
        }
    }

    fn saturated(self, value: i128) -> i128 {
        value.clamp(-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1)
    }

    fn fits(self, value: i128, signed: bool) -> i128 {
        let wrapped = Self::new(value, self.bits);
        (value
            != if signed {
                wrapped.signed
            } else {
                wrapped.unsigned
            })
        .into()
    }

    /// The shift count that the kernel makes of it.
    fn count(self) -> u32 {
        (self.unsigned % i128::from(self.bits)) as u32
    }
}

type Reference = fn(Int, Int) -> i128;

/// The text of an instruction, in which `T` is the type, and its result. `%odd` is `%y` with its
/// lowest bit set and its next bit clear, so that it divides anything.
const INSTRUCTIONS: [(&str, Reference); 33] = [
    ("add T %x, %y", |x, y| x.unsigned + y.unsigned),
    ("sub T %x, %y", |x, y| x.unsigned - y.unsigned),
    ("mul T %x, %y", |x, y| x.signed * y.signed),
    ("xor T %x, -1", |x, _| !x.unsigned),
    ("udiv T %x, %odd", |x, y| x.unsigned / (y.unsigned & !2 | 1)),
    ("urem T %x, %odd", |x, y| x.unsigned % (y.unsigned & !2 | 1)),
    ("sdiv T %x, %odd", |x, y| x.signed / (y.signed & !2 | 1)),
    ("srem T %x, %odd", |x, y| x.signed % (y.signed & !2 | 1)),
    ("shl T %x, %count", |x, y| x.unsigned << y.count()),
    ("lshr T %x, %count", |x, y| x.unsigned >> y.count()),
    ("ashr T %x, %count", |x, y| x.signed >> y.count()),
    ("select i1 %less, T %x, T %y", |x, y| x.signed.min(y.signed)),
    ("select i1 %below, T %x, T -2", |x, y| {
        if x.unsigned < y.unsigned {
            x.unsigned
        } else {
            -2
        }
    }),
    ("trunc i64 %sign to T", |x, _| x.signed >> 63),
    ("fptosi double %half to T", |x, _| {
        (x.signed as f64 * 0.5) as i128
    }),
    ("bitcast <W x i1> %flags to T", |x, _| x.unsigned ^ 1),
    ("call T @xlvm.abs.T(T %x, i1 false)", |x, _| x.signed.abs()),
    ("call T @xlvm.smax.T(T %x, T %y)", |x, y| {
        x.signed.max(y.signed)
    }),
    ("call T @xlvm.umin.T(T %x, T %y)", |x, y| {
        x.unsigned.min(y.unsigned)
    }),
    ("call T @xlvm.sadd.sat.T(T %x, T %y)", |x, y| {
        x.saturated(x.signed + y.signed)
    }),
    ("call T @xlvm.ssub.sat.T(T %x, T %y)", |x, y| {
        x.saturated(x.signed - y.signed)
    }),
    ("call T @xlvm.uadd.sat.T(T %x, T %y)", |x, y| {
        (x.unsigned + y.unsigned).min((1 << x.bits) - 1)
    }),
    ("call T @xlvm.usub.sat.T(T %x, T %y)", |x, y| {
        (x.unsigned - y.unsigned).max(0)
    }),
    ("call T @xlvm.ctpop.T(T %x)", |x, _| {
        x.unsigned.count_ones().into()
    }),
    ("call T @xlvm.ctlz.T(T %x, i1 false)", |x, _| {
        (x.unsigned.leading_zeros() + x.bits - 128).into()
    }),
    ("call T @xlvm.cttz.T(T %x, i1 false)", |x, _| {
        x.unsigned.trailing_zeros().min(x.bits).into()
    }),
    ("call T @xlvm.bitreverse.T(T %x)", |x, _| {
        x.unsigned.reverse_bits() >> (128 - x.bits)
    }),
    ("call T @xlvm.fshl.T(T %x, T %y, T %y)", |x, y| {
        x.unsigned << y.count() | y.unsigned >> (x.bits - y.count())
    }),
    ("call T @xlvm.fshr.T(T %x, T %y, T %y)", |x, y| {
        (x.unsigned << x.bits | y.unsigned) >> y.count()
    }),
    ("call T @xlvm.scmp.T.T(T %x, T %y)", |x, y| {
        (x.signed - y.signed).signum()
    }),
    ("call T @xlvm.ucmp.T.T(T %x, T %y)", |x, y| {
        (x.unsigned - y.unsigned).signum()
    }),
    (
        "call T @xlvm.vector.reduce.smin.v2T(<2 x T> %pair)",
        |x, y| x.signed.min(y.signed),
    ),
    (
        "call T @xlvm.vector.reduce.add.v2T(<2 x T> %pair)",
        |x, y| x.signed + y.signed,
    ),
];

/// The intrinsics that also say whether they overflow, and their exact results.
const CHECKED: [(&str, Reference); 6] = [
    ("sadd", |x, y| x.signed + y.signed),
    ("ssub", |x, y| x.signed - y.signed),
    ("smul", |x, y| x.signed * y.signed),
    ("uadd", |x, y| x.unsigned + y.unsigned),
    ("usub", |x, y| x.unsigned - y.unsigned),
    ("umul", |x, y| x.unsigned * y.unsigned),
];

/// A work-item's two operands, then a word for each result.
const ROW: usize = 2 + INSTRUCTIONS.len() + 2 * CHECKED.len();

const PROLOGUE: &str = r#"
target triple = "spir64"
@__spirv_BuiltInGlobalInvocationId = external addrspace(1) constant <3 x i64>
define spir_kernel void @k(i64 addrspace(1)* %data) {
%ids = load <3 x i64>, <3 x i64> addrspace(1)* @__spirv_BuiltInGlobalInvocationId
%id = extractelement <3 x i64> %ids, i32 0
%start = mul i64 %id, ROW
%row = getelementptr i64, i64 addrspace(1)* %data, i64 %start
%at_x = bitcast i64 addrspace(1)* %row to T addrspace(1)*
%x = load T, T addrspace(1)* %at_x
%at_y = getelementptr i64, i64 addrspace(1)* %row, i64 1
%long_y = load i64, i64 addrspace(1)* %at_y
%y = trunc i64 %long_y to T
%even = and T %y, -3
%odd = or T %even, 1
%count = urem T %y, W
%less = icmp slt T %x, %y
%below = icmp ult T %x, %y
%extended = sext T %x to i64
%sign = ashr i64 %extended, 63
%real = sitofp T %x to double
%half = fmul double %real, 0.5
%bits = bitcast T %x to <W x i1>
%lowest = extractelement <W x i1> %bits, i32 0
%flipped = xor i1 %lowest, true
%flags = insertelement <W x i1> %bits, i1 %flipped, i32 0
%single = insertelement <2 x T> undef, T %x, i32 0
%pair = insertelement <2 x T> %single, T %y, i32 1
"#;

/// Each result is stored as `T`, over a word of ones whose other bytes must stay.
fn module(bits: u32) -> Option<Vec<u8>> {
    let (mut body, mut declarations) = (PROLOGUE.to_owned(), String::new());
    let mut results = Vec::from(INSTRUCTIONS.map(|(text, _)| text.to_owned()));
    for (name, _) in CHECKED {
        body += &format!("%{name} = call {{T, i1}} @xlvm.{name}.with.overflow.T(T %x, T %y)\n");
        body += &format!("%{name}_overflows = extractvalue {{T, i1}} %{name}, 1\n");
        results.push(format!("extractvalue {{T, i1}} %{name}, 0"));
        results.push(format!("zext i1 %{name}_overflows to T"));
    }
    for (n, result) in (2..).zip(results) {
        body += &format!(
            "%result{n} = {result}
            %word{n} = getelementptr i64, i64 addrspace(1)* %row, i64 {n}
            %place{n} = bitcast i64 addrspace(1)* %word{n} to T addrspace(1)*
            store T %result{n}, T addrspace(1)* %place{n}\n"
        );
    }
    for (_, call) in body.lines().filter_map(|line| line.split_once("= call ")) {
        let types = call.replace("T %y, T %y", "T, T").replace(" false", "");
        declarations += &format!("declare {types}\n");
    }
    let text = format!("{body}ret void\n}}\n{declarations}").replace("ROW", &ROW.to_string());
    // The translator knows only some lengths of vector.
    let has_vector = [3, 4].contains(&bits);
    let is_kept = |line: &&str| {
        has_vector
            || !["%bits", "%lowest", "%flipped", "%flags"]
                .iter()
                .any(|name| line.starts_with(name))
    };
    let text = Vec::from_iter(text.lines().filter(is_kept)).join("\n");
    let text = if has_vector {
        text
    } else {
        text.replace("bitcast <W x i1> %flags to T", "xor T %x, 1")
    };
    let mut spirv = from_llvm(
        &text
            .replace('T', &format!("i{bits}"))
            .replace('W', &bits.to_string()),
    )?;
    // Under their true names, the translator would replace the intrinsics. DPC++'s imports them.
    while let Some(at) = spirv.windows(5).position(|bytes| bytes == b"xlvm.") {
        spirv[at] = b'l';
    }
    Some(spirv)
}

fn expected_row(x: u64, y: u64, bits: u32) -> Vec<u64> {
    let [a, b] = [x, y].map(|value| Int::new(value.into(), bits));
    let checked = CHECKED
        .iter()
        .flat_map(|(name, exact)| [exact(a, b), a.fits(exact(a, b), name.starts_with('s'))]);
    let results = INSTRUCTIONS
        .iter()
        .map(|(_, result)| result(a, b))
        .chain(checked);
    let untouched = u64::MAX.unbounded_shl(bits.next_multiple_of(8));
    let stored = results.map(|result| Int::new(result, bits).unsigned as u64 | untouched);
    [x, y].into_iter().chain(stored).collect()
}

#[test]
fn every_operation_at_odd_widths() {
    let mut random = Random::new(1);
    let widths = match zerun_test_support::full() {
        true => Vec::from_iter((3..64).filter(|bits| ![8, 16, 32].contains(bits))),
        false => vec![3, 4, 12, 24, 33, 40, 48, 63],
    };
    for bits in widths {
        let Some(spirv) = module(bits) else { return };
        let top = 1u64 << (bits - 1);
        let mut operand = || {
            let any = random.bits() >> random.within(0..=63);
            random.pick(&[0, 1, u64::MAX, top, top - 1, any, any, !any])
        };
        let operands: Vec<_> = (0..ITEMS).map(|_| (operand(), operand())).collect();
        let row = |&(x, y)| [x, y].into_iter().chain([u64::MAX; ROW - 2]);
        let data: Vec<_> = operands.iter().flat_map(row).collect();
        for device in devices() {
            let module = device.module(&spirv).unwrap();
            let found = launch(&device, &module, "k", ITEMS as u64, &data).unwrap();
            for (found, &(x, y)) in found.chunks(ROW).zip(&operands) {
                assert_eq!(
                    found,
                    expected_row(x, y, bits),
                    "{bits} bits, {}",
                    device.description()
                );
            }
        }
    }
}
