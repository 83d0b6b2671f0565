//! The raycaster in plain f64, one sample at a time.

use std::array;

use zerun::raycast::{Brick, Mode, Sampling};

use super::scene::{Field, Scene, Stage, places};

type Vector = [f64; 3];
pub type Colour = [f64; 4];

/// The premultiplied pixels of a scene, row by row.
pub fn picture(scene: &Scene) -> Vec<Colour> {
    pixels(scene, &all_pixels(scene))
}

/// Those at the given columns and rows.
pub fn pixels(scene: &Scene, places: &[[u32; 2]]) -> Vec<Colour> {
    let is_whole = scene.mode == Mode::Maximum;
    let bricks = scene
        .volume()
        .split(if is_whole { [1; 3] } else { scene.bricks });
    trace(scene, &bricks.expect("the scene is valid"), true, places)
}

/// The picture of one brick, whose sources may have guard cells.
pub fn brick_picture(scene: &Scene, brick: Brick, guarded: bool) -> Vec<Colour> {
    trace(scene, &[brick], guarded, &all_pixels(scene))
}

fn all_pixels(scene: &Scene) -> Vec<[u32; 2]> {
    let [width, height] = scene.size;
    places([width, height, 1]).map(|[x, y, _]| [x, y]).collect()
}

/// The least and greatest finite value in a brick; +∞ and −∞ if there is none.
pub fn min_max(field: &Field, brick: Brick) -> [f64; 2] {
    let voxel = |at: [u32; 3]| field.voxel(array::from_fn(|axis| brick.origin[axis] + at[axis]));
    let values = places(brick.extent).map(|at| run_chain(field, voxel(at)));
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    let finite = values.filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// The first and the last voxel that may be read.
pub fn readable_box(extent: [u32; 3], brick: Brick, guarded: bool) -> [[u32; 3]; 2] {
    let guard = if guarded { 2 } else { 0 };
    let end = |axis: usize| (brick.origin[axis] + brick.extent[axis] + guard).min(extent[axis]);
    let first = brick.origin.map(|at| at.saturating_sub(guard));
    [first, array::from_fn(|axis| end(axis) - 1)]
}

pub fn over(front: Colour, back: Colour) -> Colour {
    array::from_fn(|c| front[c] + (1.0 - front[3]) * back[c])
}

fn trace(scene: &Scene, bricks: &[Brick], guarded: bool, places: &[[u32; 2]]) -> Vec<Colour> {
    let whole = scene.volume().held();
    let on = scene.fields.iter().filter(|field| field.weight > 0.0);
    let ranged = on.map(|field| (field, field.range.unwrap_or_else(|| min_max(field, whole))));
    let fields: Vec<_> = ranged.collect();
    let pixel = |&[column, row]: &[u32; 2]| {
        let ray = Ray::new(scene, column, row);
        let points = ray.points(scene);
        // A ray meets the bricks in the order in which to composite them.
        let holder = |point: &Vector| bricks.iter().position(|brick| holds(brick, point));
        let mut colour = [0.0; 4];
        for run in points.chunk_by(|a, b| holder(a) == holder(b)) {
            let Some(index) = holder(&run[0]) else {
                continue;
            };
            let readable = readable_box(scene.extent, bricks[index], guarded);
            let reader = |&(field, range)| Reader {
                scene,
                field,
                range,
                readable,
            };
            let readers: Vec<_> = fields.iter().map(reader).collect();
            colour = over(colour, march(scene, &ray, &readers, run));
        }
        over(colour, scene.background.map(f64::from))
    };
    places.iter().map(pixel).collect()
}

fn holds(brick: &Brick, point: &Vector) -> bool {
    let within = |axis: usize| point[axis] - f64::from(brick.origin[axis]);
    (0..3).all(|axis| (0.0..f64::from(brick.extent[axis])).contains(&within(axis)))
}

fn march(scene: &Scene, ray: &Ray, readers: &[Reader<'_>], points: &[Vector]) -> Colour {
    let colour = match scene.mode {
        Mode::Maximum => project(readers, points),
        _ => absorb(scene, ray, readers, points),
    };
    let is_veiled = scene.show_bricks && colour[3] <= 0.99;
    let tint = f64::from(is_veiled) * (10.0 * ray.opacity_factor).min(1.0);
    over(colour, [0.0, 0.0, 0.0, tint])
}

fn absorb(scene: &Scene, ray: &Ray, readers: &[Reader<'_>], points: &[Vector]) -> Colour {
    let mut colour = [0.0; 4];
    for &point in points {
        let sample = match scene.mode {
            Mode::Iso => readers.iter().rev().find_map(|it| it.surface(ray, point)),
            _ => Some(emission(ray, readers, point)),
        };
        colour = over(colour, sample.unwrap_or([0.0; 4]));
        if colour[3] > 0.99 {
            break;
        }
    }
    colour
}

fn project(readers: &[Reader<'_>], points: &[Vector]) -> Colour {
    let mut sum = [0.0; 4];
    for reader in readers {
        let levels = points.iter().map(|&point| reader.level(point));
        let [red, green, blue, alpha] = reader.entry_of(levels.fold(f64::NAN, f64::max));
        sum = array::from_fn(|c| sum[c] + alpha * [red, green, blue, 1.0][c]);
    }
    sum.map(|x| x.min(1.0))
}

fn emission(ray: &Ray, readers: &[Reader<'_>], point: Vector) -> Colour {
    let mut sum = [0.0; 4];
    for reader in readers {
        let [red, green, blue, alpha] = reader.lit_entry(ray, point);
        let share = ray.opacity_factor * reader.field.weight * alpha;
        sum = array::from_fn(|c| sum[c] + share * [red, green, blue, 1.0][c]);
    }
    sum.map(|x| x / sum[3].max(1.0))
}

struct Ray {
    start: Vector,
    stride: Vector,
    length: f64,
    /// The edges of a voxel in the world.
    edges: [Vector; 3],
    opacity_factor: f64,
}

impl Ray {
    fn new(scene: &Scene, column: u32, row: u32) -> Self {
        let [width, height] = scene.size.map(f64::from);
        let extent = scene.extent.map(f64::from);
        let sides = times(extent, scene.spacing);
        let longest = sides.into_iter().fold(0.0, f64::max);
        let voxel_size = scene.spacing.map(|edge| 2.0 * edge / longest);
        let edges = array::from_fn(|axis| scene.axes[axis].map(|x| x * voxel_size[axis]));
        let matrix = scene.camera.inverse_matrix(width / height);
        let matrix = matrix.expect("the scene is valid");
        let x = f64::from(2 * column + 1) / width - 1.0;
        let y = 1.0 - f64::from(2 * row + 1) / height;
        let [start, end]: [Vector; 2] = [-1.0, 1.0].map(|z| {
            let point = matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]);
            let centred = solve(
                transpose(edges),
                array::from_fn(|axis| point[axis] / point[3]),
            );
            array::from_fn(|axis| centred[axis] + extent[axis] / 2.0)
        });
        let way: Vector = array::from_fn(|axis| end[axis] - start[axis]);
        let stride = way.map(|x| x * scene.step / norm(way));
        let shortest = times(extent, voxel_size).into_iter().fold(2.0, f64::min);
        Self {
            start,
            stride,
            length: norm(way),
            edges,
            opacity_factor: 2.0 * norm(in_world(edges, stride)) / shortest,
        }
    }

    /// The samples that no plane cuts off.
    fn points(&self, scene: &Scene) -> Vec<Vector> {
        let kept = |point: &Vector| {
            let centred = |axis: usize| point[axis] - f64::from(scene.extent[axis]) / 2.0;
            let world = in_world(self.edges, array::from_fn(centred));
            let keeps = |&[on, normal]: &[Vector; 2]| dot(world, normal) >= dot(on, normal);
            scene.clips.iter().all(keeps)
        };
        (0..)
            .map(|k| f64::from(k) + 0.5)
            .take_while(|time| time * scene.step <= self.length)
            .map(|time| array::from_fn(|axis| self.start[axis] + time * self.stride[axis]))
            .filter(kept)
            .collect()
    }
}

/// A source, as one brick sees it.
struct Reader<'a> {
    scene: &'a Scene,
    field: &'a Field,
    range: [f64; 2],
    readable: [[u32; 3]; 2],
}

impl Reader<'_> {
    fn voxel(&self, at: Vector) -> [f64; 4] {
        let [first, last] = self.readable;
        let held = |axis: usize| (at[axis] as u32).clamp(first[axis], last[axis]);
        self.field.voxel(array::from_fn(held))
    }

    /// Blends along the first `axes` axes.
    fn blend(&self, mut point: Vector, axes: usize) -> [f64; 4] {
        let Some(axis) = axes.checked_sub(1) else {
            return self.voxel(point);
        };
        let corner = (point[axis] - 0.5).floor();
        let share = point[axis] - 0.5 - corner;
        let [a, b] = [corner, corner + 1.0].map(|at| {
            point[axis] = at;
            self.blend(point, axis)
        });
        array::from_fn(|c| a[c] + share * (b[c] - a[c]))
    }

    fn level(&self, point: Vector) -> f64 {
        let axes = if self.is_linear() { 3 } else { 0 };
        let value = run_chain(self.field, self.blend(point, axes));
        match self.range {
            [low, high] if low < high => (value - low) / (high - low),
            _ => value * 0.0,
        }
    }

    fn is_linear(&self) -> bool {
        self.scene.sampling == Sampling::Linear
    }

    fn entry(&self, point: Vector) -> Colour {
        self.entry_of(self.level(point))
    }

    fn entry_of(&self, level: f64) -> Colour {
        let table = self.field.transfer.entries();
        if level.is_nan() {
            return [0.0; 4];
        }
        table[(level.clamp(0.0, 1.0) * (table.len() - 1) as f64 + 0.5) as usize].map(f64::from)
    }

    /// The greatest rise between two probes, and how squarely the gradient faces the ray.
    fn slope(&self, ray: &Ray, point: Vector) -> Option<(f64, f64)> {
        let (mut rises, mut gradient) = ([0.0; 3], [0.0; 3]);
        for axis in 0..3 {
            let [low, high] = self.readable.map(|voxel| f64::from(voxel[axis]) + 0.5);
            let [behind, ahead] = [-1.0, 1.0].map(|shift| {
                let mut probe = point;
                let at = (point[axis] + shift).clamp(low, high);
                probe[axis] = if self.is_linear() {
                    at
                } else {
                    at.floor() + 0.5
                };
                probe
            });
            rises[axis] = self.level(ahead) - self.level(behind);
            let run = ahead[axis] - behind[axis];
            gradient[axis] = if run > 0.0 { rises[axis] / run } else { 0.0 };
        }
        let rise = rises.map(f64::abs).into_iter().fold(0.0, f64::max);
        let (gradient, heading) = (solve(ray.edges, gradient), in_world(ray.edges, ray.stride));
        let facing = dot(gradient, heading).abs() / (norm(gradient) * norm(heading));
        (rises.iter().all(|x| x.is_finite()) && rise > 1e-5).then_some((rise, facing))
    }

    fn surface(&self, ray: &Ray, point: Vector) -> Option<Colour> {
        let [red, green, blue, alpha] = self.entry(point);
        if alpha < 0.5 {
            return None;
        }
        let shading =
            |(_, facing): (f64, f64)| (facing, f64::from(self.scene.specular) * facing.powi(4));
        let (diffuse, highlight) = self.slope(ray, point).map_or((1.0, 0.0), shading);
        Some(light([red, green, blue, 1.0], diffuse, highlight))
    }

    fn lit_entry(&self, ray: &Ray, point: Vector) -> Colour {
        let entry = self.entry(point);
        let is_lit = self.scene.lighting && entry[3] > 0.0;
        let Some((rise, facing)) = is_lit.then(|| self.slope(ray, point)).flatten() else {
            return entry;
        };
        let strength = (20.0 * rise).min(1.0);
        let diffuse = 1.0 - 0.75 * strength * (1.0 - facing);
        light(entry, diffuse, strength * facing.powi(16) / 8.0)
    }
}

fn light([red, green, blue, alpha]: Colour, diffuse: f64, highlight: f64) -> Colour {
    let [red, green, blue] = [red, green, blue].map(|c| (c * diffuse + highlight).min(1.0));
    [red, green, blue, alpha]
}

fn run_chain(field: &Field, mut value: [f64; 4]) -> f64 {
    let mut live = field.components;
    for stage in field.chain.unwrap_or_default() {
        let each = |numbers: &[f64], operation: fn(f64, f64) -> f64| {
            array::from_fn(|c| operation(value[c], numbers[c.min(numbers.len() - 1)]))
        };
        let parts = value[..live].iter();
        (value, live) = match *stage {
            Stage::Add(numbers) => (each(numbers, |x, p| x + p), live),
            Stage::Mul(numbers) => (each(numbers, |x, p| x * p), live),
            Stage::Pow(numbers) => (each(numbers, f64::powf), live),
            Stage::Length => ([parts.map(|x| x * x).sum::<f64>().sqrt(); 4], 1),
            Stage::Sum => ([parts.sum(); 4], 1),
        };
    }
    value[0]
}

fn in_world(edges: [Vector; 3], vector: Vector) -> Vector {
    transpose(edges).map(|row| dot(row, vector))
}

fn transpose(rows: [Vector; 3]) -> [Vector; 3] {
    array::from_fn(|column| rows.map(|row| row[column]))
}

/// The vector whose dot products with `rows` are `products`, by Cramer's rule.
fn solve(rows: [Vector; 3], products: Vector) -> Vector {
    let determinant = |[a, b, c]: [Vector; 3]| -> f64 {
        let term = |i: usize, j: usize, k: usize| a[i] * (b[j] * c[k] - b[k] * c[j]);
        term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1)
    };
    array::from_fn(|axis| {
        let mut columns = transpose(rows);
        columns[axis] = products;
        determinant(columns) / determinant(rows)
    })
}

fn times(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis] * b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    times(a, b).iter().sum()
}

fn norm(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}
