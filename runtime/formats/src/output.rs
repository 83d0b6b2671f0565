//! Output files, which appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bytemuck::{cast_slice, cast_slice_mut};

use crate::array::convert;
use crate::error::{Error, Problem, Result, unsuitable};
use crate::sample::with_sample;
use crate::{Array, Layout, Sample, npy, nrrd, png, tiff};

pub(crate) type Writer<'a> = BufWriter<&'a File>;

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Tiff,
    Npy,
    Nrrd,
}

impl Format {
    /// The format that the extension of `path` asks for, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Problem> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("png") => Ok(Self::Png),
            Some("tif" | "tiff") => Ok(Self::Tiff),
            Some("npy") => Ok(Self::Npy),
            Some("nrrd") => Ok(Self::Nrrd),
            _ => Err(unsuitable!(
                "the name of an output must end in .png, .tif, .tiff, .npy or .nrrd"
            )),
        }
    }
}

/// A file that is to be written. Nothing is at its path until all of it is.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    format: Format,
}

impl Output {
    /// Checks that `path` names a format and can be written.
    pub fn new(path: &Path) -> Result<Self, Error> {
        let check = || {
            let format = Format::of(path)?;
            check_writable(path)?;
            Ok(format)
        };
        let format = check().map_err(|problem: Problem| problem.of(path))?;
        let path = path.to_owned();
        Ok(Self { path, format })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Checks that the format can hold an array of this layout unchanged.
    pub fn check(&self, layout: &Layout) -> Result<(), Error> {
        let fits = match self.format {
            Format::Png => png::check(layout),
            Format::Nrrd => nrrd::type_name(layout.sample_type).map(drop),
            Format::Tiff | Format::Npy => Ok(()),
        };
        let checked = fits.and(layout.checked_bytes());
        checked.map(drop).map_err(|problem| problem.of(&self.path))
    }

    /// Writes `samples` in the type of `layout`, converting them as [`Array::move_into`] does.
    /// Of the formats, only PNG keeps a palette.
    ///
    /// # Panics
    /// If there are more or fewer samples than `layout` has.
    pub fn write<T: Sample>(&self, layout: &Layout, samples: &[T]) -> Result<(), Error> {
        assert_eq!(samples.len(), layout.count());
        self.check(layout)?;
        let written = if T::TYPE == layout.sample_type {
            self.replace(layout, cast_slice(samples))
        } else {
            converted(layout, samples).and_then(|array| self.replace(layout, array.bytes()))
        };
        written.map_err(|problem| problem.of(&self.path))
    }

    fn replace(&self, layout: &Layout, bytes: &[u8]) -> Result<()> {
        // A link keeps pointing at the file, and the file keeps its permissions.
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let draft = tempfile::Builder::new()
            .prefix(".zerun-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder_of(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            // Some file systems have no permissions to set.
            _ = draft.as_file().set_permissions(old.permissions());
        }
        let mut writer = BufWriter::new(draft.as_file());
        match self.format {
            Format::Png => png::write(&mut writer, layout, bytes),
            Format::Tiff => tiff::write(&mut writer, layout, bytes),
            Format::Npy => npy::write(&mut writer, layout, bytes),
            Format::Nrrd => nrrd::write(&mut writer, layout, bytes),
        }?;
        writer.flush()?;
        drop(writer);
        draft.persist(target).map_err(|failure| failure.error)?;
        Ok(())
    }
}

fn converted<S: Sample>(layout: &Layout, samples: &[S]) -> Result<Array> {
    let mut array = Array::zeroed(layout.clone())?;
    let target = array.bytes_mut();
    with_sample!(layout.sample_type, T => convert::<S, T>(samples, cast_slice_mut(target)))?;
    Ok(array)
}

fn check_writable(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    if path.is_file() {
        File::options().append(true).open(path)?;
    } else if path.exists() {
        return Err(unsuitable!("something other than a file is there already"));
    } else if !folder.is_dir() {
        return Err(unsuitable!("there is no folder {}", folder.display()));
    }
    tempfile::tempfile_in(folder)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
