//! What the targets of the file formats share.

use std::path::Path;

use zerun_formats::{Axis, Output, Role, read, read_as};

/// Reads a file in each role. What is written of it, in any format, must read again.
pub fn round_trip(path: &Path) {
    for role in [Role::Labels, Role::Volume] {
        _ = read_as(path, role, None).map(|array| array.statistics());
    }
    let Ok(image) = read_as(path, Role::Image, None) else {
        return;
    };
    let layout = image.layout().clone();
    let samples = image.into_vec::<f64>().unwrap();
    for extension in ["tif", "ome.tif", "nrrd", "nii", "png"] {
        let output = Output::new(&path.with_file_name(format!("out.{extension}"))).unwrap();
        if layout.count() < 1 << 16 && output.write(&layout, &samples).is_ok() {
            let again = read(output.path()).unwrap();
            for axis in [Axis::Time, Axis::Z, Axis::Y, Axis::X, Axis::Channel] {
                assert_eq!(
                    again.layout().length(axis),
                    layout.length(axis),
                    "{extension}"
                );
            }
        }
    }
}
