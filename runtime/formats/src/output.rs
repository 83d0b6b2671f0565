//! Output files: their formats, what each can hold, and the way to its writer.

use std::ops::Deref;
use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::array::convert;
use crate::convert::{plain_colours_of, values_of};
use crate::error::{Error, Problem, Result, unsuitable};
use crate::losses::{Feature, losses};
use crate::sample::with_sample;
use crate::{Array, Destination, Layout, Sample, jpeg, nifti, npy, nrrd, png, tiff};

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
    Tiff,
    OmeTiff,
    Npy,
    Nrrd,
    Nifti,
    GzippedNifti,
}

/// An extension comes before those that it ends in.
const EXTENSIONS: [(&str, Format); 12] = [
    ("png", Format::Png),
    ("jpg", Format::Jpeg),
    ("jpeg", Format::Jpeg),
    ("ome.tif", Format::OmeTiff),
    ("ome.tiff", Format::OmeTiff),
    ("tif", Format::Tiff),
    ("tiff", Format::Tiff),
    ("npy", Format::Npy),
    ("seg.nrrd", Format::Nrrd),
    ("nrrd", Format::Nrrd),
    ("nii", Format::Nifti),
    ("nii.gz", Format::GzippedNifti),
];

impl Format {
    /// The format that the extension of `path` asks for, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Problem> {
        let known = Self::with_extension(path).map(|(_, format)| format);
        known.ok_or_else(|| {
            unsuitable!(
                "the name of an output must end in .png, .jpg, .tif, .ome.tif, .npy, .nrrd, .nii or .nii.gz"
            )
        })
    }

    /// The extension of `path` that names a format, which may have two parts, in lower case.
    pub fn extension_of(path: &Path) -> Option<&'static str> {
        Self::with_extension(path).map(|(extension, _)| extension)
    }

    fn with_extension(path: &Path) -> Option<(&'static str, Self)> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let ends_in = |extension| {
            name.strip_suffix(extension)
                .is_some_and(|it| it.ends_with('.'))
        };
        EXTENSIONS
            .into_iter()
            .find(|&(extension, _)| ends_in(extension))
    }

    /// Whether it has no place for a value scale, and has types for the values themselves.
    fn applies_scale(self, layout: &Layout) -> bool {
        match self {
            Self::Tiff => !tiff::calibrates(layout.sample_type),
            _ => matches!(self, Self::Npy | Self::Nrrd | Self::OmeTiff),
        }
    }
}

/// How samples are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// Whether TIFF and NRRD are compressed.
    pub compress: bool,
    /// JPEG's, from 1 to 100.
    pub quality: u8,
}

impl Default for Encoding {
    fn default() -> Self {
        Self {
            compress: true,
            quality: 95,
        }
    }
}

/// Deflate's higher levels take several times as long on images, and gain a few percent.
pub(crate) const DEFLATE_LEVEL: flate2::Compression = flate2::Compression::new(2);

/// A file that is to be written. Nothing is at its path until all of it is.
#[derive(Clone, Debug)]
pub struct Output {
    destination: Destination,
    format: Format,
    encoding: Encoding,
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
            encoding: Encoding::default(),
        })
    }

    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Checks that the format can hold the samples of an array of this layout.
    pub fn check(&self, layout: &Layout) -> Result<(), Error> {
        let fits = match self.format {
            Format::Png => png::check(layout),
            Format::Jpeg => jpeg::check(layout),
            Format::Tiff => tiff::check(layout),
            Format::OmeTiff => tiff::check_ome(layout),
            Format::Npy => Ok(()),
            Format::Nrrd => nrrd::check(layout),
            Format::Nifti | Format::GzippedNifti => nifti::check(layout),
        };
        let checked = fits.and(layout.checked_bytes());
        checked.map(drop).map_err(|problem| problem.of(self.path()))
    }

    /// The names of what `layout` has and the file will not have.
    pub fn losses(&self, layout: &Layout) -> Vec<&'static str> {
        let keeps = match self.format {
            Format::Png => png::keeps,
            Format::Jpeg => jpeg::keeps,
            Format::Tiff => tiff::keeps,
            Format::OmeTiff => tiff::ome_keeps,
            Format::Npy => npy::keeps,
            Format::Nrrd => nrrd::keeps,
            Format::Nifti | Format::GzippedNifti => nifti::keeps,
        };
        let is_applied = |feature| feature == Feature::Scale && self.format.applies_scale(layout);
        losses(layout, |feature| {
            is_applied(feature) || keeps(feature, layout)
        })
    }

    /// Writes `samples` in the type of `layout`, converting them as [`Array::move_into`] does.
    /// Where the format lacks a value scale, a polarity or a kind of alpha, the samples are changed
    /// to mean the same without it.
    ///
    /// # Panics
    /// If there are more or fewer samples than `layout` has.
    pub fn write<T: Sample>(&self, layout: &Layout, samples: &[T]) -> Result<(), Error> {
        assert_eq!(samples.len(), layout.count());
        self.check(layout)?;
        if T::TYPE == layout.sample_type {
            return self.write_bytes(layout, cast_slice(samples));
        }
        let array = converted(layout, samples).map_err(|problem| problem.of(self.path()))?;
        self.write_bytes(layout, array.bytes())
    }

    fn write_bytes(&self, layout: &Layout, bytes: &[u8]) -> Result<(), Error> {
        let adapted = match self.format {
            Format::Png | Format::Jpeg => plain_colours_of(layout, bytes),
            format if format.applies_scale(layout) => values_of(layout, bytes),
            _ => Ok(None),
        };
        let adapted = adapted.map_err(|problem| problem.of(self.path()))?;
        let (layout, bytes) = adapted
            .as_ref()
            .map_or((layout, bytes), |it| (it.layout(), it.bytes()));
        let Encoding { compress, quality } = self.encoding;
        self.destination.write(|writer| match self.format {
            Format::Png => png::write(writer, layout, bytes),
            Format::Jpeg => jpeg::write(writer, layout, bytes, quality),
            Format::Tiff => tiff::write(writer, layout, bytes, compress),
            Format::OmeTiff => tiff::write_ome(writer, layout, bytes, compress),
            Format::Npy => npy::write(writer, layout, bytes),
            Format::Nrrd => nrrd::write(writer, layout, bytes, compress),
            Format::Nifti => nifti::write(writer, layout, bytes),
            Format::GzippedNifti => gzip(writer, |stream| nifti::write(stream, layout, bytes)),
        })
    }
}

/// Compresses what `contents` writes.
pub(crate) fn gzip<W: std::io::Write>(
    writer: W,
    contents: impl FnOnce(&mut flate2::write::GzEncoder<W>) -> Result<()>,
) -> Result<()> {
    let mut stream = flate2::write::GzEncoder::new(writer, DEFLATE_LEVEL);
    contents(&mut stream)?;
    Ok(stream.try_finish()?)
}

fn converted<S: Sample>(layout: &Layout, samples: &[S]) -> Result<Array> {
    let mut array = Array::zeroed(layout.clone())?;
    let target = array.bytes_mut();
    with_sample!(layout.sample_type, T => convert::<S, T>(samples, cast_slice_mut(target)))?;
    Ok(array)
}
