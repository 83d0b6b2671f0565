//! How a source's voxels become colours.

use zerun_types::{Error, Result};

use super::{Chain, InvalidSetting, Mode, Transfer};

/// Sixteen such weights still add up in f32.
const HEAVIEST: f64 = 1e37;

/// Scales a range by a few units in the last place, so that a value halfway between two entries
/// takes the upper one however the scale was rounded.
pub(super) const ROUND_UP: f32 = 1.0 + 4.0 * f32::EPSILON;

/// How a source's voxels become colours: a chain gives a value, the range places that value in
/// the transfer table, and the weight scales the entry's opacity.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Style {
    pub(super) chain: Option<Chain>,
    pub(super) range: Option<[f64; 2]>,
    pub(super) transfer: Transfer,
    weight: f64,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            chain: None,
            range: None,
            transfer: Transfer::default(),
            weight: 2.0,
        }
    }
}

impl Style {
    /// Runs `chain` on each sample. Without one, the value is the first component.
    ///
    /// All chains, the empty one too, share a kernel, so changing a chain compiles nothing.
    pub fn chain(self, chain: Chain) -> Self {
        let chain = Some(chain);
        Self { chain, ..self }
    }

    /// The values of the first and last entry of the transfer table.
    ///
    /// Without a range, each frame measures the least and greatest finite value. A brick of a
    /// larger volume needs a range, since its own would not match its neighbours'.
    pub fn range(self, low: f64, high: f64) -> Self {
        let range = Some([low, high]);
        Self { range, ..self }
    }

    /// The colour and opacity of each value.
    pub fn transfer(self, transfer: Transfer) -> Self {
        Self { transfer, ..self }
    }

    /// Scales opacity in volume mode; the default is 2. A ray across the volume's shortest side,
    /// through entries of alpha a, ends with alpha 1 − exp(−2·weight·a). At 0 the source is off.
    pub fn weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// Finds a weight or a range that cannot be drawn. Drawing checks them too.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        if !(0.0..=HEAVIEST).contains(&self.weight) {
            let rule = format!("must be from 0 to {HEAVIEST:e}");
            return Err(Error::invalid("weight", format!("{:?}", self.weight), rule).into());
        }
        let Some(range @ [low, high]) = self.range else {
            return Ok(());
        };
        let rule = if !range.iter().all(|&end| (end as f32).is_finite()) {
            "must be finite and fit f32"
        } else if low >= high {
            "its first number must be below its second"
        } else {
            return Ok(());
        };
        Err(Error::invalid("range", format!("{range:?}"), rule).into())
    }

    pub(super) fn is_on(&self) -> bool {
        self.weight > 0.0
    }

    /// The range's start, and table entries per unit. Without a range, all is the first entry.
    pub(super) fn low_and_scale(&self) -> [f32; 2] {
        let Some([low, high]) = self.range else {
            return [0.0; 2];
        };
        let scale = (self.transfer.entries().len() - 1) as f64 / (high - low);
        [low as f32, (scale as f32 * ROUND_UP).min(f32::MAX)]
    }

    /// The table as the march reads it, with a spare entry for NaN.
    pub(super) fn colours(&self, mode: Mode) -> Vec<[f32; 4]> {
        let prepare = |&[red, green, blue, alpha]: &[f32; 4]| match mode {
            Mode::Volume => [red, green, blue, alpha * self.weight as f32],
            Mode::Iso | Mode::Maximum => [red, green, blue, alpha],
        };
        let entries = self.transfer.entries().iter();
        entries.map(prepare).chain([[0.0; 4]]).collect()
    }

    /// For each entry, the first from there on that shows.
    pub(super) fn next_visible(&self, mode: Mode) -> Vec<u32> {
        let shown = self.shown(mode);
        let mut next = vec![u32::MAX; shown.len()];
        let mut found = u32::MAX;
        for (index, &shows) in shown.iter().enumerate().rev() {
            if shows {
                found = index as u32;
            }
            next[index] = found;
        }
        next
    }

    pub(super) fn always_shows(&self, mode: Mode) -> bool {
        !self.shown(mode).contains(&false)
    }

    /// Whether a sample of each entry can change the picture.
    fn shown(&self, mode: Mode) -> Vec<bool> {
        let shows = |any_below: &mut bool, &[.., alpha]: &[f32; 4]| {
            *any_below |= alpha > 0.0;
            Some(match mode {
                Mode::Volume => alpha > 0.0,
                Mode::Iso => alpha >= 0.5,
                // A transparent value hides the lesser ones.
                Mode::Maximum => *any_below,
            })
        };
        self.transfer.entries().iter().scan(false, shows).collect()
    }
}
