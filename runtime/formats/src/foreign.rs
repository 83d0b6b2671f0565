//! Formats that zerun does not read, so that it can refuse them by name.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::Problem;
use crate::error::unsuitable;

const DICOM: &str =
    "DICOM, which zerun does not read; convert the series to NIfTI or NRRD, as with dcm2niix";

/// A format's name, and bytes that its files have at an offset.
const SIGNATURES: [(&str, usize, &[u8]); 26] = [
    ("HDF5", 0, b"\x89HDF\r\n"),
    ("MATLAB", 0, b"MATLAB "),
    ("MRC", 208, b"MAP "),
    ("MetaImage", 0, b"ObjectType"),
    ("MetaImage", 0, b"NDims"),
    ("VTK", 0, b"# vtk DataFile"),
    ("Zeiss CZI", 0, b"ZISRAWFILE"),
    ("Nikon ND2", 0, b"\xDA\xCE\xBE\x0A"),
    ("Leica LIF", 0, b"\x70\0\0\0"),
    ("FITS", 0, b"SIMPLE  ="),
    ("NetCDF", 0, b"CDF"),
    ("NIfTI-2", 4, b"n+2\0"),
    ("NIfTI-2", 4, b"ni2\0"),
    ("GIF", 0, b"GIF8"),
    ("BMP", 0, b"BM"),
    ("WebP", 8, b"WEBP"),
    ("JPEG 2000", 4, b"jP  "),
    ("JPEG 2000", 0, b"\xFF\x4F\xFF\x51"),
    ("JPEG XL", 4, b"JXL "),
    ("JPEG XL", 0, b"\xFF\x0A"),
    ("HEIF, AVIF or MP4", 4, b"ftyp"),
    ("OpenEXR", 0, b"\x76\x2F\x31\x01"),
    ("PGM", 0, b"P5"),
    ("PPM", 0, b"P6"),
    ("a ZIP or NPZ archive", 0, b"PK\x03\x04"),
    ("a Git LFS pointer", 0, b"version https://git-lfs"),
];

const ZARR_FILES: [&str; 4] = [".zarray", ".zgroup", ".zattrs", "zarr.json"];

/// Its preamble may make a DICOM file look like a TIFF too.
pub(crate) fn is_dicom(start: &[u8]) -> bool {
    start.get(128..132) == Some(b"DICM")
}

/// Why a file that begins with `start` cannot be read.
pub(crate) fn refuse_file(path: &Path, start: &[u8]) -> Problem {
    let has =
        |offset: usize, bytes: &[u8]| start.get(offset..).is_some_and(|it| it.starts_with(bytes));
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let named = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    let format = if is_dicom(start) || named(&[".dcm", ".ima"]) {
        return unsuitable!("it is {DICOM}");
    } else if named(&ZARR_FILES) || named(&[".zarr.zip", ".zarr"]) {
        Some("Zarr")
    } else if named(&[".mgz", ".mgh"]) {
        Some("FreeSurfer MGH")
    } else {
        let mut known = SIGNATURES.into_iter();
        known.find_map(|(format, offset, bytes)| has(offset, bytes).then_some(format))
    };
    match format {
        Some(format) => unsuitable!("it is {format}, which zerun does not read"),
        None if start.is_empty() => unsuitable!("the file is empty"),
        None => unsuitable!("it is not a PNG, JPEG, TIFF, NPY, NRRD or NIfTI file"),
    }
}

pub(crate) fn refuse_folder(folder: &Path) -> Problem {
    if ZARR_FILES.iter().any(|name| folder.join(name).is_file()) {
        return unsuitable!("it is Zarr, which zerun does not read");
    }
    let holds_dicom = |entry: fs::DirEntry| {
        let mut start = [0; 132];
        let read = || fs::File::open(entry.path())?.read_exact(&mut start);
        entry.path().is_file() && { read }().is_ok() && is_dicom(&start)
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    match entries.take(16).any(holds_dicom) {
        true => unsuitable!("it is a folder of {DICOM}"),
        false => unsuitable!("it is a folder, not a file"),
    }
}
