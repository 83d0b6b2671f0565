//! Output files, which appear whole or not at all.

use std::ops::Deref;
use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::array::convert;
use crate::error::{Error, Problem, Result, unsuitable};
use crate::sample::with_sample;
use crate::{Array, Destination, Layout, Sample, npy, nrrd, png, tiff};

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
    destination: Destination,
    format: Format,
}

impl Deref for Output {
    type Target = Destination;

    fn deref(&self) -> &Destination {
        &self.destination
    }
}

impl Output {
    /// Checks that `path` names a format and can be written.
    pub fn new(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            format: Format::of(path).map_err(|problem| problem.of(path))?,
            destination: Destination::new(path)?,
        })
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
        checked.map(drop).map_err(|problem| problem.of(self.path()))
    }

    /// Writes `samples` in the type of `layout`, converting them as [`Array::move_into`] does.
    /// Of the formats, only PNG keeps a palette.
    ///
    /// # Panics
    /// If there are more or fewer samples than `layout` has.
    pub fn write<T: Sample>(&self, layout: &Layout, samples: &[T]) -> Result<(), Error> {
        assert_eq!(samples.len(), layout.count());
        self.check(layout)?;
        if T::TYPE == layout.sample_type {
            return self.encode(layout, cast_slice(samples));
        }
        let array = converted(layout, samples).map_err(|problem| problem.of(self.path()))?;
        self.encode(layout, array.bytes())
    }

    fn encode(&self, layout: &Layout, bytes: &[u8]) -> Result<(), Error> {
        self.destination.write(|writer| match self.format {
            Format::Png => png::write(writer, layout, bytes),
            Format::Tiff => tiff::write(writer, layout, bytes),
            Format::Npy => npy::write(writer, layout, bytes),
            Format::Nrrd => nrrd::write(writer, layout, bytes),
        })
    }
}

fn converted<S: Sample>(layout: &Layout, samples: &[S]) -> Result<Array> {
    let mut array = Array::zeroed(layout.clone())?;
    let target = array.bytes_mut();
    with_sample!(layout.sample_type, T => convert::<S, T>(samples, cast_slice_mut(target)))?;
    Ok(array)
}
