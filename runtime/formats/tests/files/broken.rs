//! Headers that lie, and files that are no arrays.

use zerun_formats::{Layout, Output, Problem, Scalar};

use crate::{npy, read_bytes};

fn problem(file: &[u8]) -> Problem {
    read_bytes(file).unwrap_err().problem
}

fn written(extension: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("small").with_extension(extension);
    let layout = Layout::image(5, 3, 1, Scalar::U8);
    Output::new(&path)
        .unwrap()
        .write(&layout, &[7_u8; 15])
        .unwrap();
    std::fs::read(path).unwrap()
}

/// An allocation that was tried would show as a lack of memory, or as an end of file without sizes.
#[test]
fn a_header_that_promises_too_much_is_refused_before_allocating() {
    let nrrd = |encoding| {
        let header = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 250000 250000\nencoding: ";
        format!("{header}{encoding}\n\n1234").into_bytes()
    };
    let mut files = ["raw", "gzip", "bzip2", "ascii", "hex"].map(nrrd).to_vec();
    files.push(npy("|u1", false, "(250000, 250000)", b"1234"));

    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, 250_000, 250_000)
        .write_header()
        .unwrap();
    writer.write_chunk(png::chunk::IDAT, b"1234").unwrap();
    drop(writer);
    files.push(png);

    let mut tiff = written("tif");
    let width_entry = tiff
        .windows(8)
        .position(|entry| entry == [0, 1, 4, 0, 1, 0, 0, 0]);
    tiff[width_entry.unwrap() + 11] = 0xF0;
    files.push(tiff);

    let mut nifti = written("nii");
    nifti[42..46].copy_from_slice(bytemuck::cast_slice(&[30_000_i16; 2]));
    files.push(nifti);

    for file in files {
        let message = problem(&file).to_string();
        assert!(message.contains("its header promises"), "{message}");
    }
}

#[test]
fn an_array_past_the_limit_is_refused() {
    for shape in ["(100000, 1000000)", "(4294967296, 4294967296, 4294967296)"] {
        let problem = problem(&npy("|u1", false, shape, b""));
        assert!(matches!(problem, Problem::Limit { .. }), "{problem}");
    }
}

#[test]
fn what_is_no_array_is_named() {
    assert_eq!(problem(b"").to_string(), "the file is empty");
    assert!(problem(b"x,y,z").to_string().contains("not a PNG, JPEG"));
    let folder = zerun_formats::read(&std::env::temp_dir()).unwrap_err();
    assert!(folder.to_string().ends_with("it is a folder, not a file"));
}

#[test]
fn formats_that_are_not_read_are_refused_by_name() {
    let dicom =
        |preamble: &[u8]| [preamble, &[0; 128][preamble.len()..], b"DICM\x02\0\0\0"].concat();
    let mut analyze = written("nii");
    analyze[344..348].fill(0);
    for (file, name) in [
        (dicom(b""), "DICOM"),
        (dicom(b"II*\0"), "DICOM"),
        (b"GIF89a".into(), "GIF"),
        (b"\x89HDF\r\n\x1a\n".into(), "HDF5"),
        (b"\x1c\x02\0\0n+2\0\r\n".into(), "NIfTI-2"),
        (analyze, "Analyze"),
    ] {
        let message = problem(&file).to_string();
        assert!(message.contains(name), "{message}");
    }
    for (member, contents, name) in [
        ("IM0001", dicom(b""), "DICOM"),
        ("zarr.json", b"{}".into(), "Zarr"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(member), contents).unwrap();
        for path in [folder.path(), &folder.path().join(member)] {
            let message = zerun_formats::read(path).unwrap_err().problem.to_string();
            assert!(message.contains(name), "{message}");
        }
    }
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    for extension in ["png", "jpg", "tif", "ome.tif", "npy", "nrrd", "nii"] {
        let file = written(extension);
        let mut refused = 0;
        for (index, value) in
            (0..file.len()).flat_map(|index| [0, 2, b'9', 255].map(|v| (index, v)))
        {
            let mut damaged = file.clone();
            damaged[index] = value;
            refused += usize::from(read_bytes(&damaged).is_err());
        }
        assert!(refused > 0);
    }
}
