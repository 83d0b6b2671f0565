//! TIFF: single pictures, and stacks as ImageJ, OME and tifffile describe them.

mod description;
mod directory;
mod file;
mod imagej;
mod imagej_blocks;
mod meaning;
mod ome;
mod ome_xml;
mod page;
mod plain;
mod write;

use tiff::TiffError;
use tiff::tags::Tag;

use crate::arrange::Arrangement;
use crate::error::{Problem, Result, malformed, unsupported};
use crate::input::Input;
use crate::{Array, Layout};
use description::Description;
use file::TiffFile;
pub(crate) use imagej::calibrates;
use page::Page;
pub(crate) use write::{check, check_ome, keeps, ome_keeps, write, write_ome};

/// Formats that keep the axes of a stack in a tag of their own.
const FOREIGN_STACKS: [(u16, &str); 2] = [(34412, "Zeiss LSM"), (33629, "MetaMorph STK")];

pub(crate) fn read(input: Input) -> Result<Array> {
    let mut file = TiffFile::open(input)?;
    for (tag, name) in FOREIGN_STACKS {
        if file.has_tag(Tag::Unknown(tag)) {
            return Err(unsupported!("{name}, which Fiji can convert to OME-TIFF,"));
        }
    }
    let (text, resolution) = (file.description()?, file.resolution());
    let (page, mut numbers) = file.survey()?;
    let description = Description::new(&text, resolution, &page, numbers.len())?;
    if let Some(order) = &description.page_order {
        if order
            .iter()
            .any(|number| numbers.binary_search(number).is_err())
        {
            return Err(ome::missing_page());
        }
        numbers.clone_from(order);
    }
    let may_be_contiguous = description.may_be_contiguous;
    file.seek(numbers.iter().copied().min().unwrap_or(0))?;
    let layout = meaning::complete(&mut file, &page, description)?;
    // Viewers pass over an orientation that they cannot read.
    let orientation = file.number(Tag::Orientation, 1).unwrap_or(1);
    read_samples(&mut file, page, layout, &numbers, may_be_contiguous)?.upright(orientation.into())
}

/// `numbers` are the pages that hold `layout`, which is in the order of the file.
fn read_samples(
    file: &mut TiffFile,
    page: Page,
    layout: Layout,
    numbers: &[usize],
    may_be_contiguous: bool,
) -> Result<Array> {
    let promised = layout.count() / page.count();
    if promised > 1 && numbers.len() == 1 && may_be_contiguous {
        file.check_contiguous(&page, promised)?;
        let read = |samples: &mut [u8]| file.read_contiguous(&page, samples);
        return Arrangement::by_meaning(layout)?.fill(page.count(), read);
    }
    if promised != numbers.len() {
        let held = numbers.len();
        let problem = if promised > held {
            Problem::CutOff
        } else {
            Problem::Malformed
        };
        return Err(problem(format!(
            "its description promises {promised} pages, but it has {held}"
        )));
    }
    let mut planes = numbers
        .iter()
        .flat_map(|&n| (0..page.planes()).map(move |plane| (n, plane)));
    Arrangement::by_meaning(layout)?.fill(page.count() / page.planes(), |samples| {
        let (number, plane) = planes.next().expect("the pages hold all samples");
        file.read_plane(&page, number, plane, samples)
    })
}

impl From<TiffError> for Problem {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(what) => unsupported!("this kind of TIFF ({what})"),
            TiffError::FormatError(what) => malformed!("{what}"),
            other => malformed!("{other}"),
        }
    }
}
