//! Camera files, and the map that undoes a lens's distortion.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::{terminal, text};

const KEYS: &str = "fx, fy, cx, cy, k1 to k6, p1, p2, width and height";

/// OpenCV's pinhole camera with radial and tangential distortion.
#[derive(Debug, Deserialize)]
#[serde(expecting = "an object with the keys fx, fy, cx and cy")]
pub struct Camera {
    width: Option<f64>,
    height: Option<f64>,
    fx: f64,
    fy: f64,
    cx: f64,
    cy: f64,
    #[serde(default, deserialize_with = "given")]
    k1: Option<f64>,
    #[serde(default, deserialize_with = "given")]
    k2: Option<f64>,
    #[serde(default, deserialize_with = "given")]
    k3: Option<f64>,
    #[serde(default, deserialize_with = "given")]
    p1: Option<f64>,
    #[serde(default, deserialize_with = "given")]
    p2: Option<f64>,
    #[serde(default)]
    k4: f64,
    #[serde(default)]
    k5: f64,
    #[serde(default)]
    k6: f64,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

impl Camera {
    /// Reads the camera that took a picture of `size`.
    pub fn read(path: &Path, size: [usize; 2]) -> Result<Self> {
        let read = || {
            let camera = Self::parse(&text::read(path)?)?;
            camera.check(size)?;
            anyhow::Ok(camera)
        };
        let camera = read().with_context(|| path.display().to_string())?;
        for key in camera.unknown.keys() {
            terminal::note(format_args!(
                "warning: {}: ignoring the key {key:?}",
                path.display()
            ));
        }
        Ok(camera)
    }

    fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let line = text.lines().nth(error.line().saturating_sub(1));
            match line
                .map(str::trim)
                .filter(|line| (2..80).contains(&line.len()))
            {
                Some(line) => anyhow!("{error}: {line}"),
                None => error.into(),
            }
        })
    }

    fn check(&self, [width, height]: [usize; 2]) -> Result<()> {
        // Where a coefficient is left out, an unknown key may well be meant for it.
        let is_complete = ![self.k1, self.k2, self.k3, self.p1, self.p2].contains(&None);
        if let Some(key) = self.unknown.keys().next().filter(|_| !is_complete) {
            bail!("unknown key {key:?}; a camera has {KEYS}");
        }
        for (key, length) in [("fx", self.fx), ("fy", self.fy)] {
            ensure!(
                length > 0.0,
                "{key} is {length}, but a focal length must be above 0"
            );
        }
        for (key, side, pixels) in [
            ("width", self.width, width),
            ("height", self.height, height),
        ] {
            if let Some(side) = side.filter(|&side| side != pixels as f64) {
                bail!(
                    "{key} is {side}, but the picture is {width} x {height}; scale or shift fx, \
                     fy, cx and cy to suit it, and correct or remove width and height"
                );
            }
        }
        Ok(())
    }

    /// Fills `map` with where the lens put each pixel of an ideal picture of `width`.
    pub fn fill_map(&self, map: &mut [[f32; 2]], width: usize) {
        let [k1, k2, k3, p1, p2] =
            [self.k1, self.k2, self.k3, self.p1, self.p2].map(Option::unwrap_or_default);
        for (row, positions) in map.chunks_mut(width).enumerate() {
            let y = (row as f64 - self.cy) / self.fy;
            for (column, position) in (0u32..).zip(positions) {
                let x = (f64::from(column) - self.cx) / self.fx;
                let r2 = x * x + y * y;
                let series = |[a, b, c]: [f64; 3]| 1.0 + r2 * (a + r2 * (b + r2 * c));
                let radial = series([k1, k2, k3]) / series([self.k4, self.k5, self.k6]);
                let bent_x = x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x);
                let bent_y = y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y);
                *position =
                    [self.fx * bent_x + self.cx, self.fy * bent_y + self.cy].map(|at| at as f32);
            }
        }
    }
}

/// A coefficient may be left out, but `null` is more likely a lost value than a 0.
fn given<'de, D: Deserializer<'de>>(value: D) -> Result<Option<f64>, D::Error> {
    f64::deserialize(value).map(Some)
}
