//! Places the allocas that remain in the sub-group's private memory, on a CPU.
//!
//! Where all accesses are known and of one size, the lanes' elements are interleaved, so that an
//! index that all lanes share makes one vector access. Otherwise each lane gets a block of its own.

use std::collections::HashMap;

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{AllocaUses, Cfg, alloca_uses};
use crate::ir::{Access, Binary, Builder, Function, Input, Op, Type, Value};

/// Returns the bytes that each lane needs.
pub fn place(f: &mut Function, lanes: u32) -> u64 {
    let cfg = Cfg::new(f);
    let lanes = u64::from(lanes);
    let mut total = 0u64;
    let mut places = HashMap::new();
    let mut interleaved = HashMap::new();
    for (alloca, uses) in alloca_uses(f, &cfg) {
        let Op::Alloca { bytes, align } = f.op(alloca) else {
            continue;
        };
        let start = total.next_multiple_of(align.into());
        let size = bytes.next_multiple_of(align.into());
        total = start + size;
        let element = common_element(f, &uses);
        places.insert(alloca, (start * lanes, element.unwrap_or(size)));
        if element.is_some() {
            interleaved.extend(uses.accesses.iter().map(|&access| (access, alloca)));
        }
    }
    let mut bases = HashMap::new();
    let mut loaded: HashMap<Value, Vec<Value>> = HashMap::new();
    rewrite(f, &cfg, |b, value| {
        let (op, args) = (b.op(value), b.args(value).to_vec());
        if let Some(&(start, lane_stride)) = places.get(&value) {
            let (memory, lane) = (b.input(Input::PrivateMemory), b.input(Input::Lane));
            let first = b.offset_by(memory, start);
            let base = b.element(first, lane, lane_stride);
            bases.insert(value, base);
            return Rewrite::Replace(base);
        }
        let ty = b.element_type(value);
        let spread = |b: &mut Builder<'_>, access: Access| {
            let first = spread_out(b, args[0], bases[&interleaved[&value]], lanes);
            let at = |index: u32| b.offset_by(first, u64::from(index) * ty.bytes() * lanes);
            let pointers: Vec<_> = (0..access.count).map(at).collect();
            (access.at(ty.bytes()), pointers)
        };
        match op {
            Op::Load(access) if interleaved.contains_key(&value) => {
                let (access, pointers) = spread(b, access);
                let parts: Vec<_> = pointers.iter().map(|&p| b.load(access, ty, p)).collect();
                if let &[only] = &parts[..] {
                    return Rewrite::Replace(only);
                }
                loaded.insert(value, parts);
                Rewrite::Remove
            }
            Op::Part(index) if let Some(parts) = loaded.get(&args[0]) => {
                Rewrite::Replace(parts[index as usize])
            }
            Op::Store(access) if interleaved.contains_key(&value) => {
                let (access, pointers) = spread(b, access);
                for (pointer, &element) in pointers.into_iter().zip(&args[1..]) {
                    b.store(access, pointer, &[element]);
                }
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    });
    total
}

/// The size of the elements, if every access is to whole elements of one size.
fn common_element(f: &Function, uses: &AllocaUses) -> Option<u64> {
    let size = f.element_type(*uses.accesses.first()?).bytes();
    let whole = |&value: &Value| {
        let aligned = |access: Access| u64::from(access.align) >= size;
        f.element_type(value).bytes() == size
            && matches!(f.op(value), Op::Load(access) | Op::Store(access) if aligned(access))
    };
    (!uses.escapes && uses.accesses.iter().all(whole)).then_some(size)
}

/// `pointer` with its distance from `base` multiplied by the number of lanes.
fn spread_out(b: &mut Builder<'_>, mut pointer: Value, base: Value, lanes: u64) -> Value {
    let mut distance = b.bits(Type::I64, 0);
    while pointer != base
        && let (Op::Offset, &[inner, bytes]) = b.view(pointer)
    {
        distance = b.binary(Binary::Add, bytes, distance);
        pointer = inner;
    }
    b.element(base, distance, lanes)
}
