//! Chooses the range and the transfer table of a channel.

use super::channel::{Channel, Foreground, Reading, Texture};
use super::histogram::Histogram;
use super::palette::{DIVERGING, GREY, Row, TISSUE, alpha_at, hue, ramp};

/// How one channel is to be drawn.
pub struct Look<'a> {
    pub channel: Channel<'a>,
    /// What follows the channel's own chain.
    pub power: Option<f64>,
    pub range: [f64; 2],
    pub transfer: Vec<Row>,
    /// The mean alpha of the foreground.
    pub mean_alpha: f64,
    pub foreground: Foreground,
}

/// Whether the values look like ids: whole numbers in flat regions, and not a slow ramp.
pub fn holds_labels(histogram: &Histogram, texture: &Texture) -> bool {
    texture.whole_numbers
        && histogram.quantile(0.0) >= -1.0
        && texture.clean_steps > 0.5
        && (histogram.distinct() <= 16 || texture.unit_steps < 0.5)
}

impl<'a> Look<'a> {
    /// Gives each id above 0 a colour that is unlike its neighbours'.
    pub fn labels(channel: Channel<'a>, histogram: &Histogram) -> Self {
        let largest = histogram.quantile(1.0).max(1.0);
        let colours = largest.min(500.0);
        let row = |index: u32| {
            let [red, green, blue] = hue(f64::from(index) * 0.381_966);
            let alpha = f64::from(index.min(1));
            [f64::from(index) / colours, red, green, blue, alpha]
        };
        // Among many ids, a root keeps id 1 as far from the background as the first colour.
        let power = (largest > colours).then(|| colours.ln() / largest.ln());
        Self {
            channel,
            power,
            range: [0.0, colours],
            transfer: (0..=colours as u32).map(row).collect(),
            mean_alpha: 1.0,
            foreground: channel.foreground(|id| id > 0.0),
        }
    }

    /// Puts a surface halfway between the two values.
    pub fn mask(channel: Channel<'a>, histogram: &Histogram) -> Self {
        let tan = ramp([0.95, 0.75, 0.5]);
        Self::new(channel, histogram, histogram.bulk(), tan)
    }

    /// Shows every value of a slice, from black to white.
    pub fn grey(channel: Channel<'a>, histogram: Histogram) -> Self {
        let histogram = histogram.without_padding();
        Self::new(channel, &histogram, histogram.bulk(), GREY.into())
    }

    /// Shows what stands out from the background of a scalar volume, whichever way it does.
    pub fn scalar(channel: Channel<'a>, histogram: Histogram, texture: &Texture) -> Self {
        let data = histogram.clone().without_padding();
        let ([low, high], rim) = (data.bulk(), channel.rim());
        let (lesser, greater) = (high.min(-low), high.max(-low));
        let rests_at_zero = data.quantile(0.5).abs().max(rim.abs()) < 0.1 * lesser;
        let swings_both_ways = lesser > (greater / 3.0).max(6.0 * texture.noise);
        if rests_at_zero && swings_both_ways && !texture.whole_numbers {
            return Self::new(channel, &data, [-greater, greater], DIVERGING.into());
        }
        let threshold = data.threshold();
        // Dark objects on a bright ground, as in electron microscopy, are negated.
        let is_mostly_bright = data.only(|x| x > threshold).total() > 0.6 * data.total();
        if is_mostly_bright && rim > threshold && rim <= data.quantile(1.0) {
            let reading = Reading::Negated;
            let channel = Channel { reading, ..channel };
            return Self::bright(channel, channel.histogram(), texture, TISSUE.into());
        }
        Self::bright(channel, histogram, texture, TISSUE.into())
    }

    /// Shows what is brighter than the background.
    pub fn bright(
        channel: Channel<'a>,
        histogram: Histogram,
        texture: &Texture,
        mut transfer: Vec<Row>,
    ) -> Self {
        let greatest = histogram.quantile(1.0);
        let data = histogram.without_padding();
        let [low, mut high] = bright_range(&data, texture.noise);
        if greatest > data.quantile(1.0) {
            // Make room above the range for an entry that hides the value for "no data".
            high += high - low;
            transfer.iter_mut().for_each(|row| row[0] /= 2.0);
            transfer.extend([[0.99, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0, 0.0]]);
        }
        Self::new(channel, &data, [low, high], transfer)
    }

    /// Shows the greatest value on each ray, from just above the background to the peaks.
    pub fn projection(channel: Channel<'a>, histogram: Histogram, colour: [f64; 3]) -> Self {
        let data = histogram.without_padding();
        let [low, _] = bright_range(&data, channel.texture().noise);
        let high = data.only(|x| x >= low).quantile(0.9999);
        Self::new(channel, &data, [low, high], ramp(colour))
    }

    fn new(channel: Channel<'a>, data: &Histogram, range: [f64; 2], transfer: Vec<Row>) -> Self {
        let [low, high] = match range {
            [low, high] if low < high => range,
            // A constant volume is a block, unless it is all zero.
            [_, 0.0] => [0.0, 1.0],
            [_, high] => [high - high.abs().max(1.0), high],
        };
        let alpha_at = |value: f64| alpha_at(&transfer, (value - low) / (high - low));
        // Every voxel is tested, so the test is one look-up.
        let shows: Vec<bool> = (0..=255)
            .map(|entry| alpha_at(low + (high - low) * f64::from(entry) / 255.0) > 0.03)
            .collect();
        let scale = 255.0 / (high - low);
        let holds = |x: f64| !x.is_nan() && shows[(((x - low) * scale) as usize).min(255)];
        Self {
            channel,
            power: None,
            range: [low, high],
            mean_alpha: data.only(holds).mean_of(alpha_at).max(0.03),
            foreground: channel.foreground(holds),
            transfer,
        }
    }
}

/// From just above the background to the brightest values that are not outliers.
fn bright_range(data: &Histogram, noise: f64) -> [f64; 2] {
    let threshold = data.threshold();
    let background = data.only(|x| x <= threshold).quantile(0.5);
    let mut low = background.midpoint(threshold);
    let above_noise = background + 4.5 * noise;
    let clear = data.only(|x| x > above_noise);
    if low < above_noise && clear.total() > (2e-5 * data.total()).max(20.0) {
        // The threshold splits the noise itself if there is little else.
        let splits_noise = threshold < data.quantile(0.5) + noise;
        let most = if splits_noise {
            above_noise
        } else {
            clear.quantile(0.5).midpoint(background)
        };
        low = above_noise.min(most.max(low));
    }
    let shown = data.only(|x| x > low);
    if shown.distinct() == 0 {
        return [data.quantile(1.0); 2];
    }
    let well_above = low + 4.0 * (shown.quantile(0.9) - low);
    [low, shown.quantile(0.995).min(well_above)]
}
