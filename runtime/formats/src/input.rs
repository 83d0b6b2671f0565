//! Opens a file and hands it to the reader of its format.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::error::{Error, Result, unsuitable};
use crate::{Array, AxisNames, Role, foreign, jpeg, nifti, npy, nrrd, png, tiff};

/// Reads a PNG, JPEG, TIFF, NPY, NRRD or NIfTI file as it is.
pub fn read(path: &Path) -> Result<Array, Error> {
    let mut array = decode(path).map_err(|problem| problem.of(path))?;
    array.path = path.to_owned();
    Ok(array)
}

/// Reads a file, and settles what its axes mean: as `names` says, else the file, else `role`.
pub fn read_as(path: &Path, role: Role, names: Option<&AxisNames>) -> Result<Array, Error> {
    let array = read(path)?;
    match names {
        Some(names) => array.with_axes(names)?.for_role(role),
        None => array.for_role(role),
    }
}

/// An open file.
pub(crate) struct Input {
    pub reader: BufReader<File>,
    pub bytes: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Err(foreign::refuse_folder(path));
        } else if !metadata.is_file() {
            return Err(unsuitable!("it is a pipe or a device, not a file"));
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
        [0x93, b'N', b'U', b'M', ..] => npy::read(input),
        [b'N', b'R', b'R', b'D', ..] | [0xEF, 0xBB, 0xBF, b'N', b'R', ..] => {
            nrrd::read(input, path)
        }
        start if foreign::is_dicom(start) => Err(foreign::refuse_file(path, start)),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read(input),
        // Of the formats that are read, only NIfTI is gzipped whole.
        [0x1F, 0x8B, ..] => nifti::read(input, path),
        start if nifti::is_header(start) => nifti::read(input, path),
        start => match nifti::header_beside(path) {
            Some(header) => nifti::read_pair(&header),
            None => Err(foreign::refuse_file(path, start)),
        },
    }
}
