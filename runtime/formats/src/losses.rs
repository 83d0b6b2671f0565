//! What a layout has beside its samples, and so what a format may fail to keep.

use crate::colours::{Alpha, Channels};
use crate::{Axis, Layout};

/// No scanner or printer is this coarse, so such a resolution is only a program's default.
const SCREEN_DOTS_PER_INCH: f64 = 96.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    TimeAxis,
    Spacing,
    Unit,
    Orientation,
    Origin,
    TimeStep,
    Resolution,
    Scale,
    ValueUnit,
    NotColours,
    ChannelNames,
    Palette,
    PaletteAlpha,
    DisplayColours,
    Polarity,
    TransparentColour,
    Premultiplied,
    Profile,
    Gamma,
    Description,
    PlaneLabels,
    Segments,
    Pairs,
    Exif,
}

/// The features that `layout` has, and their names.
fn features(layout: &Layout) -> impl Iterator<Item = (Feature, &'static str)> {
    use Feature::*;
    let (geometry, colours, notes) = (&layout.geometry, &layout.colours, &layout.annotations);
    let is_printed = |[x, y]: [f64; 2]| x.max(y) > SCREEN_DOTS_PER_INCH;
    let are_colours = matches!(colours.channels, Channels::Unstated | Channels::Rgb(_))
        || colours.channels.alpha() != Alpha::None;
    let scale = layout.scale.as_ref();
    let palette = colours
        .palette
        .as_ref()
        .filter(|it| it.plain_bits().is_none());
    let has_gamma = colours.png_space.srgb.is_none() && colours.png_space != Default::default();
    #[rustfmt::skip]
    let all = [
        (TimeAxis, "the names of the axes", layout.length(Axis::Time) > 1),
        (Spacing, "the spacing", geometry.is_known()),
        (Unit, "the unit", geometry.unit().is_some()),
        (Orientation, "the orientation", geometry.has_orientation()),
        (Origin, "the origin", geometry.origin.is_some_and(|it| it.length() > 0.0)),
        (TimeStep, "the time step", layout.time_step.is_some()),
        (Resolution, "the resolution", layout.dots_per_inch.is_some_and(is_printed)),
        (Scale, "the value scale", scale.is_some_and(|it| (it.slope, it.offset) != (1.0, 0.0))),
        (ValueUnit, "the unit of the values", scale.is_some_and(|it| it.unit.is_some())),
        (NotColours, "that the channels are not colours", layout.channels() > 1 && !are_colours),
        (ChannelNames, "the channel names", !colours.names.is_empty()),
        (Palette, "the palette", palette.is_some()),
        (PaletteAlpha, "the transparency", colours.palette.as_ref().is_some_and(|it| it.has_alpha())),
        (DisplayColours, "the display colours", !colours.display.is_empty()),
        (Polarity, "that 0 is white", colours.white_is_zero),
        (TransparentColour, "the transparent colour", colours.transparent.is_some()),
        (Premultiplied, "that alpha is premultiplied", colours.channels.alpha() == Alpha::Premultiplied),
        (Profile, "the colour profile", colours.profile.is_some()),
        (Gamma, "the gamma", has_gamma),
        (Description, "the description", notes.description.is_some()),
        (PlaneLabels, "the labels of the slices", !notes.plane_labels.is_empty()),
        (Segments, "the segment names", !notes.segments.is_empty()),
        (Pairs, "the key-value pairs", !notes.pairs.is_empty()),
        (Exif, "the Exif data", !notes.exif.is_empty()),
    ];
    let present = all.into_iter().filter(|&(.., is_present)| is_present);
    present.map(|(feature, name, _)| (feature, name))
}

/// The names of what `layout` has and a format, of which `keeps` tells, does not keep.
pub(crate) fn losses(layout: &Layout, keeps: impl Fn(Feature) -> bool) -> Vec<&'static str> {
    // A unit goes without saying where the spacing is lost.
    let is_lost =
        |feature| !keeps(feature) && (feature != Feature::Unit || keeps(Feature::Spacing));
    let lost = features(layout).filter(|&(feature, _)| is_lost(feature));
    let names = lost.map(|(_, name)| name);
    names
        .chain(layout.annotations.unread.iter().copied())
        .collect()
}
