//! Each atomic is exact at each width and scope, with many work-items on one word.

use super::{gives, kernel};

const ITEMS: u32 = 4096;

/// Applies `op` with `%operand`, which `setup` makes, to element `index` of the data as `ty`.
fn updating(ty: &str, index: u32, op: &str, scope: u32, setup: &str) -> Option<Vec<u8>> {
    let declarations = format!(
        "%element = {ty}
        %pointer = OpTypePointer CrossWorkgroup %element
        %index = OpConstant %uint {index}
        %scope = OpConstant %uint {scope}"
    );
    let body = format!(
        "%elements = OpBitcast %pointer %data
        %target = OpPtrAccessChain %pointer %elements %index
        {setup}
        %old = {op} %element %target %scope %zero %operand"
    );
    kernel("", &declarations, &body)
}

#[test]
fn integers_of_each_width_at_each_scope() {
    let (sum, setup) = (
        u64::from(ITEMS * (ITEMS - 1) / 2),
        "%operand = OpUConvert %element %id",
    );
    for bits in [8, 16, 32, 64] {
        let (ty, ones) = (format!("OpTypeInt {bits} 1"), u64::MAX >> (64 - bits));
        let greatest = ones.min((ITEMS - 1).into());
        let cases = [
            ("OpAtomicIAdd", 5 + sum),
            ("OpAtomicISub", 5u64.wrapping_sub(sum)),
            ("OpAtomicUMax", greatest),
        ];
        // Across devices, on the device, and in a group as OpenCL 1.2's are marked.
        for (scope, (op, result)) in (0..).zip(cases) {
            let around = |middle: u64| {
                let elements = [u64::MAX, middle, u64::MAX, u64::MAX];
                Vec::from_iter(
                    elements
                        .iter()
                        .flat_map(|x| x.to_le_bytes().into_iter().take(bits / 8)),
                )
            };
            gives(
                updating(&ty, 1, op, scope, setup),
                ITEMS.into(),
                &around(5),
                &around(result),
            );
        }
    }
}

/// NVIDIA's own instruction flushes them to zero.
#[test]
fn sums_of_floats_keep_subnormals() {
    let adding = |word| {
        let setup = format!("%operand = OpBitcast %element {word}");
        updating("OpTypeFloat 32", 0, "OpAtomicFAddEXT", 1, &setup)
    };
    gives(adding("%one"), ITEMS.into(), &[3], &[3 + ITEMS]);
    gives(adding("%zero"), ITEMS.into(), &[3u32], &[3]);
}

#[test]
fn floats_of_each_width() {
    let (of_id, of_one) = (
        "%operand = OpConvertUToF %element %id",
        "%operand = OpConvertUToF %element %one",
    );
    let items = ITEMS.into();
    gives(
        updating("OpTypeFloat 32", 0, "OpAtomicFAddEXT", 0, of_one),
        items,
        &[1f32],
        &[4097.0],
    );
    gives(
        updating("OpTypeFloat 64", 0, "OpAtomicFAddEXT", 1, of_one),
        items,
        &[1f64],
        &[4097.0],
    );
    gives(
        updating("OpTypeFloat 32", 0, "OpAtomicFMaxEXT", 1, of_id),
        items,
        &[-1f32],
        &[4095.0],
    );
    gives(
        updating("OpTypeFloat 64", 0, "OpAtomicFMinEXT", 0, of_id),
        items,
        &[9f64],
        &[0.0],
    );
    // 1024 as a half.
    gives(
        updating("OpTypeFloat 16", 1, "OpAtomicFAddEXT", 1, of_one),
        1024,
        &[7u16, 0],
        &[7, 0x6400],
    );
}

/// A CPU updates these in blocks. Each work-item takes its old element away, which leaves its id.
#[test]
fn neighbouring_integers_of_each_width() {
    for bytes in [1, 2, 4, 8] {
        let declarations = format!(
            "%element = OpTypeInt {} 1
            %pointer = OpTypePointer CrossWorkgroup %element",
            8 * bytes
        );
        let body = "%elements = OpBitcast %pointer %data
            %target = OpPtrAccessChain %pointer %elements %long_id
            %operand = OpUConvert %element %long_id
            %old = OpAtomicIAdd %element %target %one %zero %operand
            %sum = OpAtomicISub %element %target %one %zero %old";
        let row = |factor: u64| {
            let element = |id: u64| id.wrapping_mul(factor).to_le_bytes();
            Vec::from_iter((0..ITEMS.into()).flat_map(|id| element(id).into_iter().take(bytes)))
        };
        let spirv = kernel("", &declarations, body);
        gives(spirv, ITEMS.into(), &row(0x9e37_79b9_7f4a_7c15), &row(1));
    }
}
