//! Opens a file and hands it to the reader of its format.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::error::{Error, Result, unsuitable};
use crate::role::Role;
use crate::{Array, jpeg, npy, nrrd, png, tiff};

/// Reads a PNG, JPEG, TIFF, NPY or NRRD file as it is.
pub fn read(path: &Path) -> Result<Array, Error> {
    let mut array = decode(path).map_err(|problem| problem.of(path))?;
    array.path = path.to_owned();
    Ok(array)
}

/// Reads a picture with the axes (y, x) or (y, x, channel), and at most 4 channels. A palette
/// picture is still indices: see [`Array::expand_palette`].
pub fn read_image(path: &Path) -> Result<Array, Error> {
    read_as(path, Role::Image)
}

/// Reads labels with the axes (y, x) or (z, y, x), in the file's own type.
pub fn read_labels(path: &Path) -> Result<Array, Error> {
    read_as(path, Role::Labels)
}

/// Reads a volume with the axes (y, x) or (z, y, x), and perhaps up to 4 channels.
pub fn read_volume(path: &Path) -> Result<Array, Error> {
    read_as(path, Role::Volume)
}

fn read_as(path: &Path, role: Role) -> Result<Array, Error> {
    let mut array = read(path)?;
    role.apply(&mut array.layout)
        .map_err(|problem| problem.of(path))?;
    Ok(array)
}

/// An open file.
pub(crate) struct Input {
    pub reader: BufReader<File>,
    pub bytes: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let kind = if metadata.is_dir() {
                "a folder"
            } else {
                "a pipe or a device"
            };
            return Err(unsuitable!("it is {kind}, not a file"));
        }
        Ok(Self {
            reader: BufReader::new(File::open(path)?),
            bytes: metadata.len(),
        })
    }
}

fn decode(path: &Path) -> Result<Array> {
    let mut input = Input::open(path)?;
    match input.reader.fill_buf()? {
        [0x89, b'P', b'N', b'G', ..] => png::read(input),
        [0xFF, 0xD8, ..] => jpeg::read(input),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read(input),
        [0x93, b'N', b'U', b'M', ..] => npy::read(input),
        [b'N', b'R', b'R', b'D', ..] | [0xEF, 0xBB, 0xBF, b'N', b'R', ..] => {
            let mut array = nrrd::read(input, path)?;
            array.is_nrrd = true;
            Ok(array)
        }
        [] => Err(unsuitable!("the file is empty")),
        _ => Err(unsuitable!("it is not a PNG, JPEG, TIFF, NPY or NRRD file")),
    }
}
