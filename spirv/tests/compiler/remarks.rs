//! Which form each kind of access takes, and what stays in registers.

use crate::{compile, from_opencl};

fn compiled(body: &str) -> Option<zerun_spirv::Compiled> {
    let source = format!(
        "typedef struct {{ float weights[100]; }} Table;
        kernel void k(global float *out, global const float *in, int n, Table table) {{
            int i = get_global_id(0);
            {body}
        }}"
    );
    Some(compile(&from_opencl(&source)?).unwrap())
}

#[test]
fn each_load_takes_its_cheapest_form() {
    let wide = "1 × wide load of 4 bytes a lane";
    let tested = "1 × wide load of 4 bytes a lane, where a test finds them so spaced";
    for (value, remark) in [
        ("in[i + n]", Some(wide)),
        ("i < n ? in[get_global_id(1) * n + i] : 0", Some(wide)),
        ("vload4(i, in).y", Some("1 × wide load of 16 bytes a lane")),
        ("in[clamp(i - 1, 0, n)]", Some(tested)),
        ("in[i / n * n * 2 + i % n]", Some(tested)),
        ("in[i % 32]", Some(tested)),
        ("in[(uint)i % 32]", Some(wide)),
        ("in[(uint)i / 32]", None),
        (
            "in[i / n]",
            Some("1 × one load of 4 bytes, where a test finds them so spaced"),
        ),
        ("in[3 * i]", Some("1 × shuffled load of 4 bytes, 12 apart")),
        ("in[9 * i]", Some("1 × scalar loads of 4 bytes, 36 apart")),
        (
            "in[2 * i] + (in + 2 * i)[1]",
            Some("1 × wide load of 8 bytes a lane"),
        ),
        ("get_local_id(0) == 3 ? in[i * i] : 0", None),
        ("in[i * i]", Some("1 × gather of 4 bytes a lane")),
        ("in[n] + table.weights[n]", None),
    ] {
        let Some(kernel) = compiled(&format!("out[i] = {value};")) else {
            return;
        };
        let mut expected = vec!["vectorised over 8 work-items"];
        expected.extend(remark);
        expected.push("1 × wide store of 4 bytes a lane");
        assert_eq!(kernel.remarks, expected, "{value}");
        assert_eq!(kernel.interface.private_bytes, 0, "{value}");
    }
}

#[test]
fn a_private_array_needs_memory_only_for_an_index_that_is_not_constant() {
    for (index, bytes) in [("5", 0), ("n", 32)] {
        let fill = "float own[8]; for (int k = 0; k < 8; k++) own[k] = in[i + k];";
        let Some(kernel) = compiled(&format!("{fill} out[i] = own[{index}];")) else {
            return;
        };
        assert_eq!(kernel.interface.private_bytes, bytes);
        assert!(!kernel.remarks.concat().contains("gather"));
    }
}

#[test]
fn only_atomics_on_neighbouring_words_are_wide() {
    for (index, remark) in [
        ("i + n", "1 × wide atomic"),
        ("2 * i", "1 × atomic, lane by lane"),
        ("i * i", "1 × atomic, lane by lane"),
    ] {
        let body = format!("atomic_add((global int *)out + ({index}), i);");
        let Some(kernel) = compiled(&body) else {
            return;
        };
        assert_eq!(kernel.remarks[1..], [remark], "{index}");
    }
}
