//! What the axes of a file mean to a command. Channels and time are never taken for depth.

use crate::Axis::{Channel, Time, Unnamed, X, Y, Z};
use crate::error::{Result, unsuitable};
use crate::{Axis, Layout, SampleType};

/// What a command takes a file for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Image,
    Labels,
    Volume,
}

impl Role {
    pub fn apply(self, layout: &mut Layout) -> Result<()> {
        if layout.axes.iter().all(|&(axis, _)| axis == Unnamed) {
            self.name_axes(layout)?;
        }
        self.check(layout)?;
        layout
            .axes
            .retain(|&(axis, _)| axis > Z || (axis == Z && self != Self::Image));
        if layout.sample_type == SampleType::Bool {
            layout.sample_type = SampleType::U8;
        }
        if self != Self::Image {
            layout.palette = None;
        }
        Ok(())
    }

    fn name_axes(self, layout: &mut Layout) -> Result<()> {
        let names: &[Axis] = match (layout.axes.len(), self) {
            (2, _) => &[Y, X],
            (3, Self::Image) => &[Y, X, Channel],
            (3, _) => &[Z, Y, X],
            (4, _) => &[Z, Y, X, Channel],
            _ => return Err(self.refuse(layout, "the wrong number of axes")),
        };
        for ((axis, _), &name) in layout.axes.iter_mut().zip(names) {
            *axis = name;
        }
        Ok(())
    }

    fn check(self, layout: &Layout) -> Result<()> {
        let (frames, depth, channels) = (layout.length(Time), layout.depth(), layout.channels());
        let fault = if !layout.has(Y) || !layout.has(X) {
            "fewer than two axes in space".into()
        } else if layout.length(Unnamed) > 1 {
            "an axis that is not known to be depth or channels".into()
        } else if frames > 1 {
            format!("{frames} time points")
        } else if depth > 1 && self == Self::Image {
            format!("{depth} slices")
        } else if channels > 1 && self == Self::Labels {
            return Err(unsuitable!(
                "it has {channels} channels (shape {:?}); which holds the labels? Save that \
                 channel alone. If these are slices, save them as such (in tifffile, with \
                 photometric='minisblack' or the axes 'ZYX')",
                layout.shape()
            ));
        } else if channels > 4 {
            format!("{channels} channels")
        } else {
            return Ok(());
        };
        Err(self.refuse(layout, &fault))
    }

    fn refuse(self, layout: &Layout, fault: &str) -> crate::Problem {
        let wanted = match self {
            Self::Image => "an image is (y, x) or (y, x, channel), with at most 4 channels",
            Self::Labels => "labels are (y, x) or (z, y, x)",
            Self::Volume => {
                "a volume is (y, x), (z, y, x) or (z, y, x, channel), with at most 4 channels"
            }
        };
        unsuitable!("it has {fault} (shape {:?}), but {wanted}", layout.shape())
    }
}
