//! Camera files, and the map that undoes a lens's distortion.
//!
//! A file of any format becomes a tree, whose keys get their roles. The entries of one camera are
//! chosen from those, and make its calibration.

mod calibration;
mod entries;
mod keys;
mod npz;
mod syntax;
mod tree;

use std::path::Path;

use anyhow::{Context, Result};
use zerun_imaging::lens::Camera;
use zerun_imaging::text;

use crate::terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Model {
    /// k1, k2, p1, p2 and up to ten more, as from cv2.calibrateCamera
    Pinhole,
    /// k1 to k4, as from cv2.fisheye.calibrate
    Fisheye,
}

/// What a camera file may leave open.
#[derive(clap::Args, Default)]
pub struct CameraArguments {
    /// Which camera to take from a file with several: left, right, or the name of a section
    #[arg(long, value_name = "NAME", conflicts_with_all = ["map", "map_x"])]
    camera: Option<String>,

    /// The lens model, if the camera file does not name it
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["map", "map_x"])]
    lens: Option<Model>,
}

impl CameraArguments {
    /// Reads the camera that took a picture of `size`.
    pub fn read(&self, path: &Path, size: [usize; 2]) -> Result<Camera> {
        let read = || {
            let is_npz = path
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("npz"));
            let tree = match is_npz {
                true => npz::read(path)?,
                false => syntax::parse(&text::read(path)?)?,
            };
            let entries = entries::of_camera(&tree, self.camera.as_deref())?;
            let camera = calibration::camera(&entries, self.lens, size)?;
            for entry in entries.iter().filter(|it| it.role == keys::Role::Unknown) {
                let (file, key) = (path.display(), entry.key);
                terminal::note(format_args!("warning: {file}: ignoring the key {key:?}"));
            }
            anyhow::Ok(camera)
        };
        read().with_context(|| path.display().to_string())
    }
}
