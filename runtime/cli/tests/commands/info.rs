//! `zerun info`

use serde_json::json;
use zerun_formats::{Layout, Scalar};
use zerun_test_support::{data, output_of};

use crate::{json_of, save, zerun};

#[test]
fn tells_shape_type_and_values() {
    let folder = tempfile::tempdir().unwrap();
    let layout = Layout::image(2, 1, 2, Scalar::F32);
    let file = save(
        folder.path(),
        "a b.TIF",
        &layout,
        &[1.5, f32::NAN, -3.0, 4.5],
    );
    let expected = json!({
        "shape": [1, 2, 2], "axes": "YXC", "dtype": "float32", "palette": false,
        "spacing": null, "unit": null, "min": -3.0, "max": 4.5, "mean": 1.0, "not_finite": 1,
    });
    assert_eq!(json_of(zerun("info").arg(&file)), expected);
    let text = output_of(zerun("info").arg(&file));
    assert!(
        text.starts_with("shape    1 × 2 × 2 (y, x, channel)\ntype     float32\n"),
        "{text}"
    );
}

#[test]
fn spacing_runs_x_y_z() {
    let Some(file) = data("formats/fiji-big-endian.nrrd") else {
        return;
    };
    let report = json_of(zerun("info").arg(file));
    assert_eq!(report["shape"], json!([30, 40, 50]));
    assert_eq!(report["spacing"], json!([0.4, 0.4, 2.0]));
}
