//! The volume raycaster: drawing, min/max, the guard update and compositing.

mod camera;
mod chain;
mod composite;
mod frame;
mod grid;
mod guard;
#[rustfmt::skip]
mod interface;
mod march;
mod range;
mod rays;
mod skip;
mod source;
mod style;
mod transfer;
mod vector;
mod volume;

pub use camera::{Camera, Matrix};
pub use chain::Chain;
pub use composite::{PixelFormat, Pixels, composite};
pub use frame::{Frame, Mode, Sampling, Viewport};
pub use grid::{AxisOrder, Grid};
pub use guard::update_guard;
pub use march::draw;
pub use range::min_max;
pub use rays::front_to_back;
pub use source::{Guard, Source, Storage, TYPES};
pub use style::Style;
pub use transfer::Transfer;
pub use volume::{Brick, Volume};

use zerun_types::{Error, Region};

use crate::{Argument, DeviceTraits, Launch, Variant};

/// Why a setting cannot be drawn with. The message names the setting, its value and the rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct InvalidSetting(#[from] Error);

impl From<InvalidSetting> for Error {
    fn from(setting: InvalidSetting) -> Self {
        setting.0
    }
}

pub(crate) static VARIANTS: &[&Variant] = &[
    &march::DENSE,
    &march::SKIPPING,
    &skip::BOUND_COLUMNS,
    &skip::MARK_CELLS,
    &skip::SPREAD_DISTANCES,
    &range::FIT_RANGES,
    &range::SCAN,
    &range::JOIN,
    &guard::UPDATE,
    &composite::COMPOSITE,
];

/// The widest group that the kernels take.
const LARGEST_GROUP: u32 = interface::LARGEST_GROUP;

/// How many buffers `SIXTEEN_NAMED` of `raycast_buffers.h` takes.
const MOST_NAMED: usize = 16;

/// The arguments of `SIXTEEN_NAMED`. Those that are left over name the plan's own tables.
fn named(regions: impl Iterator<Item = Region>) -> impl Iterator<Item = Argument> {
    let pointers = regions.map(|region| Argument::Pointer(region.start()));
    pointers
        .chain(std::iter::repeat(Argument::Table(0)))
        .take(MOST_NAMED)
}

/// A group that is one row of work-items, and no longer than a row of `width` needs.
fn row_group(device: &DeviceTraits, width: u32) -> u32 {
    let groups = width.div_ceil(LARGEST_GROUP);
    let even_share = width.div_ceil(groups).next_multiple_of(32);
    even_share.min(device.max_group_size)
}

/// A launch with a work-item for each place of `extent`.
fn launch_over(
    device: &DeviceTraits,
    variant: &'static Variant,
    [width, rows, slices]: [u32; 3],
    arguments: Vec<Argument>,
) -> Launch {
    let group = row_group(device, width);
    Launch {
        variant,
        reason: variant.chosen_when.into(),
        constants: Vec::new(),
        group_size: [group, 1, 1],
        group_count: [width.div_ceil(group), rows, slices],
        arguments,
        traffic_bytes: 0,
    }
}
