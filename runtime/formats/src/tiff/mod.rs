//! TIFF: single pictures, and stacks as ImageJ, OME and tifffile describe them.

mod description;
mod file;
mod imagej;
mod ome;
mod page;
mod plain;
mod write;

use tiff::TiffError;
use tiff::tags::Tag;

use crate::arrange::Arrangement;
use crate::error::{Problem, Result, malformed, unsupported};
use crate::input::Input;
use crate::{Array, Axis, Layout};
use description::Description;
use file::TiffFile;
use page::Page;
pub(crate) use write::write;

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
    let layout = layout_of(&description, &page, file.palette(&page, numbers[0])?);
    layout.checked_bytes()?;

    let promised = layout.count() / page.count();
    if promised > 1 && numbers.len() == 1 && description.may_be_contiguous {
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
    if let Some(order) = &description.page_order {
        numbers = order.iter().map(|&position| numbers[position]).collect();
    }
    let mut planes = numbers
        .iter()
        .flat_map(|&n| (0..page.planes()).map(move |plane| (n, plane)));
    Arrangement::by_meaning(layout)?.fill(page.count() / page.planes(), |samples| {
        let (number, plane) = planes.next().expect("the pages hold all samples");
        file.read_plane(&page, number, plane, samples)
    })
}

/// The layout in the order of the file.
fn layout_of(description: &Description, page: &Page, palette: Option<Vec<[u8; 4]>>) -> Layout {
    let mut layout = Layout::new(description.axes.clone(), page.sample_type);
    layout.geometry = description.geometry.clone();
    if !description.palette_is_for_display && !layout.has(Axis::Channel) {
        layout.palette = palette;
    }
    layout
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
