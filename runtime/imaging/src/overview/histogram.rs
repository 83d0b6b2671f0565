//! A histogram that outliers cannot spoil.

/// Bins are the upper bits of a value's distance from a typical one, so they are narrow among the
/// bulk of the values and still reach to the ends of f32.
pub struct Counter {
    typical: f32,
    counts: Vec<u64>,
}

const DROPPED_BITS: u32 = 15;

impl Counter {
    pub fn around(typical: f32) -> Self {
        let counts = vec![0; 1 << (32 - DROPPED_BITS)];
        Self { typical, counts }
    }

    pub fn add(&mut self, value: f32) {
        self.counts[((value - self.typical).to_bits() >> DROPPED_BITS) as usize] += 1;
    }

    /// The finite values that were added.
    pub fn finish(self) -> Histogram {
        let value = |bin: u32| f64::from(f32::from_bits(bin << DROPPED_BITS));
        let mut bins: Vec<_> = (0..)
            .zip(self.counts)
            .map(|(bin, count)| (value(bin) + f64::from(self.typical), count as f64))
            .filter(|&(value, count)| count > 0.0 && value.is_finite())
            .collect();
        bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        Histogram { bins }
    }
}

/// Values in rising order, and how often each occurs.
#[derive(Clone)]
pub struct Histogram {
    bins: Vec<(f64, f64)>,
}

impl Histogram {
    pub fn distinct(&self) -> usize {
        self.bins.len()
    }

    pub fn total(&self) -> f64 {
        self.bins.iter().map(|&(_, count)| count).sum()
    }

    pub fn only(&self, keep: impl Fn(f64) -> bool) -> Self {
        let bins = self.bins.iter().copied().filter(|bin| keep(bin.0));
        let bins = bins.collect();
        Self { bins }
    }

    pub fn mean_of(&self, function: impl Fn(f64) -> f64) -> f64 {
        let terms = self.bins.iter().map(|&(x, count)| function(x) * count);
        terms.sum::<f64>() / self.total()
    }

    /// The least value that `share` of all do not exceed, or 0 if there are none.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut left = share * self.total();
        let found = self.bins.iter().find(|&&(_, count)| {
            left -= count;
            left <= 0.0
        });
        found.or(self.bins.last()).map_or(0.0, |bin| bin.0)
    }

    /// The bulk of the values: as few of them are cut off as leaves the ends apart.
    pub fn bulk(&self) -> [f64; 2] {
        let ends = |cut: f64| [self.quantile(cut), self.quantile(1.0 - cut)];
        let mut spans = [1e-3, 1e-4, 1e-5].into_iter().map(ends);
        spans.find(|[low, high]| low < high).unwrap_or(ends(0.0))
    }

    /// Drops the values that stand for "no data": a negative one that lies apart from all others,
    /// as around a CT scan, and a huge one.
    pub fn without_padding(mut self) -> Self {
        // Among few values, one that lies apart is an object.
        if self.distinct() < 16 {
            return self;
        }
        let last = self.distinct() - 1;
        let [least, second, next_to_last, greatest] =
            [0, 1, last - 1, last].map(|i| self.bins[i].0);
        if greatest - next_to_last > 1e3 * (next_to_last - second) {
            self.bins.pop();
        }
        if let Some(start) = self.start_above_blended_padding() {
            self.bins.retain(|&(value, _)| value >= start);
        } else if least < 0.0 && second - least > 0.1 * (next_to_last - second) {
            self.bins.remove(0);
        }
        self
    }

    /// Resampling blends a CT's padding with the air inside it. So many voxels have the least value,
    /// few lie above it, and then comes a peak that is still well below 0, where the data starts.
    fn start_above_blended_padding(&self) -> Option<f64> {
        const PARTS: usize = 32;
        let (&(padding, padded), others) = self.bins.split_first()?;
        if padding >= 0.0 || padded < 0.02 * self.total() {
            return None;
        }
        let rest = self.total() - padded;
        let mut counts = [0.0; PARTS];
        for &(value, count) in others.iter().take_while(|bin| bin.0 < 0.0) {
            counts[(((1.0 - value / padding) * PARTS as f64) as usize).min(PARTS - 1)] += count;
        }
        let peak = (PARTS / 4..PARTS).find(|&part| counts[part] > 0.04 * rest)?;
        let has_gap = counts[..peak]
            .iter()
            .any(|&count| count < 0.1 * counts[peak]);
        let start = padding * (1.0 - peak as f64 / PARTS as f64);
        let blended: f64 = counts[..peak].iter().sum();
        // Air that is clipped at its least value has a peak above it too: fat, which is near 0.
        let is_air =
            start < 0.25 * padding || -padding > 3.0 * self.quantile(0.999).abs().max(-start);
        (has_gap && blended < 0.4 * rest && is_air).then_some(start)
    }

    /// Otsu's threshold, which parts the bulk into the two classes that are most unlike.
    pub fn threshold(&self) -> f64 {
        let [low, high] = self.bulk();
        let held = |value: f64| value.clamp(low, high) - low;
        let (total, mean) = (self.total(), self.mean_of(held));
        let (mut below, mut sum_below) = (0.0, 0.0);
        let (mut best, mut threshold) = (0.0, low);
        for pair in self.bins.windows(2) {
            let [(value, count), (next, _)] = [pair[0], pair[1]];
            below += count;
            sum_below += held(value) * count;
            let contrast = (mean * below - sum_below).powi(2) / (below * (total - below));
            if contrast > best {
                (best, threshold) = (contrast, value.midpoint(next));
            }
        }
        threshold
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f32>) -> Histogram {
        let mut counter = Counter::around(1000.0);
        values.into_iter().for_each(|value| counter.add(value));
        counter.finish()
    }

    fn two_classes() -> impl Iterator<Item = f32> {
        (0..10_000).map(|i| (if i % 4 == 0 { 1100 } else { 1000 } + i % 19) as f32)
    }

    #[test]
    fn outliers_and_nan_do_not_move_the_threshold() {
        let spoilt = two_classes().chain([f32::NAN, f32::INFINITY, 1e30, -1e30, 65535.0]);
        assert_eq!(of(two_classes()).threshold(), 1059.0);
        assert_eq!(of(spoilt).threshold(), 1059.0);
    }

    #[test]
    fn padding_is_dropped_however_much_there_is() {
        let padded = two_classes().chain([-3024.0; 5000]).chain([1e20; 5000]);
        assert_eq!(of(padded).without_padding().bulk(), [1000.0, 1118.0]);
    }
}
