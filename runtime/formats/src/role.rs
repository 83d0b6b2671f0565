//! What the axes of a file mean to a command. Channels and time are never taken for depth.

use std::fmt;
use std::str::FromStr;

use crate::Axis::{Channel, Time, Unnamed, X, Y, Z};
use crate::colours::Channels;
use crate::error::{Error, Problem, Result, unsuitable};
use crate::{Array, Axis, Layout, Scalar};

/// An unnamed last axis of an image is taken for channels up to this length, if it is the shortest.
const MOST_GUESSED_CHANNELS: usize = 16;

/// What a command takes a file for. Each has y and x, and may have time and z before them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// With any number of channels. A palette picture is still indices: see
    /// [`Array::expand_palette`].
    Image,
    /// With one channel. A value scale is applied.
    Labels,
    /// With any number of channels.
    Volume,
}

/// A name for each axis of a file, in the order in which it stores them, slowest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AxisNames(Vec<Axis>);

impl FromStr for AxisNames {
    type Err = String;

    /// Takes `TZYX`, `tzyx` and `t,z,y,x` alike. tifffile's S is a channel too.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut axes = Vec::new();
        for letter in text.chars().filter(|it| !", ".contains(*it)) {
            let axis = Axis::of_letter(letter)
                .ok_or_else(|| format!("{letter:?} is not one of T, Z, Y, X and C"))?;
            if axes.contains(&axis) {
                return Err(format!("{letter:?} is there twice"));
            }
            axes.push(axis);
        }
        match axes.contains(&Y) && axes.contains(&X) {
            true => Ok(Self(axes)),
            false => Err("the axes must include Y and X".into()),
        }
    }
}

impl fmt::Display for AxisNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Axis::letters(&self.0))
    }
}

impl Array {
    /// Gives the axes other meanings. Where the file says which are y and x, it must agree.
    pub fn with_axes(self, names: &AxisNames) -> Result<Self, Error> {
        let path = self.path.clone();
        self.renamed(&names.0).map_err(|problem| problem.of(&path))
    }

    fn renamed(mut self, names: &[Axis]) -> Result<Self> {
        let mut stored = self.layout.axes.clone();
        for (&axis, &place) in self.layout.axes.iter().zip(&self.stored_places) {
            stored[place] = axis;
        }
        let agrees =
            |(&(own, _), &name): (&(Axis, usize), &Axis)| own == name || !matches!(own, Y | X);
        if stored.len() != names.len() || !stored.iter().zip(names).all(agrees) {
            let (own, shape): (Vec<Axis>, Vec<usize>) = stored.into_iter().unzip();
            return Err(unsuitable!(
                "it stores the shape {shape:?} with the axes {}, slowest first, which does not fit {}",
                Axis::letters(&own),
                Axis::letters(names)
            ));
        }
        let layout = &mut self.layout;
        let mut has_changed = false;
        for ((axis, _), &place) in layout.axes.iter_mut().zip(&self.stored_places) {
            match (*axis, names[place]) {
                (old, new) if old == new => continue,
                (Z, _) => layout.geometry.forget_step(2),
                (Time, _) => layout.time_step = None,
                (Channel, _) => layout.colours = Default::default(),
                _ => {}
            }
            if names[place] == Channel && place + 1 < names.len() {
                layout.colours.channels = Channels::Separate;
            }
            (*axis, has_changed) = (names[place], true);
        }
        if has_changed {
            layout.annotations.plane_labels.clear();
        }
        if layout.has(Channel) {
            (layout.colours.palette, layout.colours.transparent) = (None, None);
        }
        layout.named_order = names.to_vec();
        self.sorted_by_meaning()
    }

    /// Settles what each axis means, or refuses the file.
    pub fn for_role(mut self, role: Role) -> Result<Self, Error> {
        let settled = role.apply(&mut self.layout);
        settled.map_err(|problem| problem.of(&self.path))?;
        match role {
            Role::Labels => self.without_scale(),
            _ => Ok(self),
        }
    }
}

impl Role {
    fn apply(self, layout: &mut Layout) -> Result<()> {
        if layout.axes.iter().all(|&(axis, _)| axis == Unnamed) {
            let names = self.guess(layout)?;
            for ((axis, _), &name) in layout.axes.iter_mut().zip(names) {
                *axis = name;
            }
        }
        self.check(layout)?;
        // RGB pages may be channels of a stack too, and then all count alike.
        let channels = layout.has(Channel).then(|| (Channel, layout.channels()));
        layout
            .axes
            .retain(|&(axis, _)| !matches!(axis, Unnamed | Channel));
        layout.axes.extend(channels);
        if layout.sample_type == Scalar::Bool {
            layout.sample_type = Scalar::U8;
        }
        layout.holds_ids |= self == Self::Labels;
        Ok(())
    }

    fn guess(self, layout: &Layout) -> Result<&'static [Axis]> {
        let shape = layout.shape();
        Ok(match (self, &shape[..]) {
            (_, [] | [_]) => return Err(refuse(layout, "fewer than two axes")),
            (_, [_, _]) => &[Y, X],
            (Self::Image, &[a, b, last]) if last <= 4 || last < a.min(b) => match last {
                ..=MOST_GUESSED_CHANNELS => &[Y, X, Channel],
                _ => return Err(ask(layout, "YXC or ZYX")),
            },
            (_, [_, _, _]) => &[Z, Y, X],
            (Self::Labels, [_, _, _, 1]) | (Self::Image | Self::Volume, [_, _, _, ..=4]) => {
                &[Z, Y, X, Channel]
            }
            (_, [_, _, _, _]) => return Err(ask(layout, "TZYX or ZCYX")),
            _ => return Err(ask(layout, "TZCYX")),
        })
    }

    fn check(self, layout: &Layout) -> Result<()> {
        let channels = layout.channels();
        let repeats = |pair: &[(Axis, usize)]| {
            pair[0].0 == pair[1].0 && !matches!(pair[0].0, Unnamed | Channel)
        };
        if !layout.has(Y) || !layout.has(X) {
            Err(refuse(layout, "fewer than two axes in space"))
        } else if layout.length(Unnamed) > 1 || layout.axes.windows(2).any(repeats) {
            Err(ask(layout, "TZYX"))
        } else if channels > 1 && self == Self::Labels {
            Err(unsuitable!(
                "it has {channels} channels (shape {:?}); which holds the labels? Save that \
                 channel alone. If these are slices, say so, as with --input-axes ZYX",
                layout.shape()
            ))
        } else {
            Ok(())
        }
    }
}

fn refuse(layout: &Layout, fault: &str) -> Problem {
    unsuitable!("it has {fault} (shape {:?})", layout.shape())
}

fn ask(layout: &Layout, example: &str) -> Problem {
    unsuitable!(
        "it does not say what the axes of its shape {:?} are; name them, as with --input-axes {example}",
        layout.shape()
    )
}
