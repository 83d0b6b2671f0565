//! OpenCV's camera models, and the map that its `initUndistortRectifyMap` makes of each.

use std::array;

use anyhow::{Context, Result};

pub type Matrix = [[f64; 3]; 3];

pub const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

#[derive(Debug)]
pub enum Lens {
    /// k1, k2, p1, p2, k3 to k6 and s1 to s4, and what the sensor's tilt does to a point.
    Pinhole([f64; 12], Matrix),
    Fisheye([f64; 4]),
}

impl Lens {
    pub fn pinhole(coefficients: [f64; 14]) -> Self {
        let [bending @ .., tau_x, tau_y] = coefficients;
        let ((sin_x, cos_x), (sin_y, cos_y)) = (tau_x.sin_cos(), tau_y.sin_cos());
        // A turn about x and then about y, and a projection along the optical axis.
        let tilt = [
            [cos_x, 0.0, 0.0],
            [-sin_x * sin_y, cos_y, 0.0],
            [sin_y, -cos_y * sin_x, cos_y * cos_x],
        ];
        Self::Pinhole(bending, tilt)
    }

    /// Where a ray meets the sensor, in focal lengths from the principal point.
    fn project(&self, [x, y, z]: [f64; 3]) -> [f64; 2] {
        let (x, y) = (x / z, y / z);
        let r2 = x * x + y * y;
        match *self {
            Self::Pinhole([k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4], ref tilt) => {
                let series = |[a, b, c]: [f64; 3]| 1.0 + r2 * (a + r2 * (b + r2 * c));
                let radial = series([k1, k2, k3]) / series([k4, k5, k6]);
                let bent_x =
                    x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * (s1 + r2 * s2);
                let bent_y =
                    y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y) + r2 * (s3 + r2 * s4);
                let [x, y, z] = apply(tilt, [bent_x, bent_y, 1.0]);
                [x / z, y / z]
            }
            // A ray from behind the camera lies outside every picture.
            Self::Fisheye(_) if z <= 0.0 => [x, y].map(|at| f64::INFINITY.copysign(at)),
            Self::Fisheye([k1, k2, k3, k4]) => {
                let radius = r2.sqrt();
                let angle = radius.atan();
                let a2 = angle * angle;
                let bent = angle * (1.0 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))));
                let scale = if radius > 0.0 { bent / radius } else { 1.0 };
                [x * scale, y * scale]
            }
        }
    }
}

#[derive(Debug)]
pub struct Camera {
    matrix: Matrix,
    lens: Lens,
    /// From a pixel of the output to its ray.
    to_ray: Matrix,
}

impl Camera {
    pub fn new(
        matrix: Matrix,
        lens: Lens,
        rectification: Matrix,
        projection: Matrix,
    ) -> Result<Self> {
        let columns =
            array::from_fn(|column| apply(&projection, rectification.map(|row| row[column])));
        let to_ray =
            inverse_of_columns(columns).context("the rectification matrix has no inverse")?;
        Ok(Self {
            matrix,
            lens,
            to_ray,
        })
    }

    /// Fills `map` with where the lens put each pixel of an ideal picture of `width`.
    pub fn fill_map(&self, map: &mut [[f32; 2]], width: usize) {
        // OpenCV leaves the skew out here.
        let [[fx, _, cx], [_, fy, cy], _] = self.matrix;
        for (row, positions) in map.chunks_mut(width).enumerate() {
            for (column, position) in (0u32..).zip(positions) {
                let [x, y] = self
                    .lens
                    .project(apply(&self.to_ray, [column.into(), row as f64, 1.0]));
                *position = [(fx * x + cx) as f32, (fy * y + cy) as f32];
            }
        }
    }
}

fn apply([a, b, c]: &Matrix, vector: [f64; 3]) -> [f64; 3] {
    [dot(*a, vector), dot(*b, vector), dot(*c, vector)]
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn inverse_of_columns([a, b, c]: Matrix) -> Option<Matrix> {
    let cross = |u: [f64; 3], v: [f64; 3]| {
        array::from_fn(|i| u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3])
    };
    let rows: Matrix = [cross(b, c), cross(c, a), cross(a, b)];
    let determinant = dot(a, rows[0]);
    determinant
        .is_normal()
        .then(|| rows.map(|row| row.map(|x| x / determinant)))
}
