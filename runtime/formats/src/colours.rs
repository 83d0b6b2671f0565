//! What an array's channels are, and how its values look.

/// Red, green, blue and alpha for each index.
pub(crate) type Table = Vec<[u8; 4]>;

/// What the last sample of a pixel is, after its grey or its red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alpha {
    None,
    Straight,
    Premultiplied,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Channels {
    /// The file does not say, as in NPY.
    #[default]
    Unstated,
    Grey(Alpha),
    Rgb(Alpha),
    /// Pictures of their own, such as stains.
    Separate,
    /// The parts of one value, under NRRD's name for its kind.
    Components(String),
}

impl Channels {
    /// What `count` channels are in PNG.
    pub fn of_picture(count: usize) -> Self {
        match count {
            2 => Self::Grey(Alpha::Straight),
            3 => Self::Rgb(Alpha::None),
            4 => Self::Rgb(Alpha::Straight),
            _ => Self::Unstated,
        }
    }

    pub fn alpha(&self) -> Alpha {
        match self {
            Self::Grey(alpha) | Self::Rgb(alpha) => *alpha,
            _ => Alpha::None,
        }
    }
}

/// What the samples of a picture with one channel are indices into.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Palette {
    pub table: Table,
    /// Whether the file has greys of 1, 2 or 4 bits, and no table of its own.
    pub is_implied: bool,
}

impl Palette {
    /// Shows samples of `bits` bits as greys from black to white.
    pub fn grey_ramp(bits: usize) -> Self {
        let greys = (0..=255).step_by(255 / ((1 << bits) - 1));
        Self {
            table: greys.map(|grey| [grey, grey, grey, 255]).collect(),
            is_implied: true,
        }
    }

    /// The bits of the samples, if this is nothing but their greys from black to white.
    pub fn plain_bits(&self) -> Option<usize> {
        [1, 2, 4]
            .into_iter()
            .find(|&bits| *self == Self::grey_ramp(bits))
    }

    pub fn has_alpha(&self) -> bool {
        self.table.iter().any(|&[.., alpha]| alpha < 255)
    }
}

/// A table with an entry for every byte, since any may have become an index.
pub(crate) fn full_table(table: &Table) -> Table {
    let mut table = table.clone();
    table.resize(256, [0, 0, 0, 255]);
    table
}

/// PNG's own ways to name a colour space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PngColourSpace {
    pub srgb: Option<png::SrgbRenderingIntent>,
    pub gamma: Option<png::ScaledFloat>,
    pub chromaticities: Option<png::SourceChromaticities>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Colours {
    pub channels: Channels,
    /// One for each channel, or none. An empty one is unknown.
    pub names: Vec<String>,
    pub palette: Option<Palette>,
    /// How a viewer is to colour each channel, or none. The samples stay measurements.
    pub display: Vec<Table>,
    pub white_is_zero: bool,
    /// The one grey or RGB value that stands for a transparent pixel.
    pub transparent: Option<Vec<u16>>,
    /// An ICC profile.
    pub profile: Option<Vec<u8>>,
    pub png_space: PngColourSpace,
}

impl Colours {
    /// Takes a profile only if it is for grey or RGB as the pixels are, and so not for CMYK.
    pub fn set_profile(&mut self, profile: Option<Vec<u8>>) {
        let has_table = self.palette.as_ref().is_some_and(|it| !it.is_implied);
        let is_rgb = has_table || matches!(self.channels, Channels::Rgb(_));
        let space = if is_rgb { b"RGB " } else { b"GRAY" };
        self.profile = profile.filter(|profile| profile.get(16..20) == Some(space));
    }
}
