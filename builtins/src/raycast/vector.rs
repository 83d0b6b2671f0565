//! Vectors of three f64.

use std::array;

pub(super) type Vector = [f64; 3];

pub(super) const UNIT_AXES: [Vector; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

pub(super) fn norm([x, y, z]: Vector) -> f64 {
    x.hypot(y).hypot(z)
}

pub(super) fn unit(vector: Vector) -> Option<Vector> {
    let norm = norm(vector);
    (norm > 0.0 && norm.is_finite()).then(|| vector.map(|x| x / norm))
}

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    array::from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

pub(super) fn determinant([a, b, c]: [Vector; 3]) -> f64 {
    dot(a, cross(b, c))
}

/// The sum of `parts[i]` times `basis[i]`.
pub(super) fn combine(basis: [Vector; 3], parts: Vector) -> Vector {
    array::from_fn(|axis| dot(basis.map(|vector| vector[axis]), parts))
}

/// The vectors whose dot products with a vector give its parts in `basis`.
pub(super) fn dual(basis: [Vector; 3]) -> [Vector; 3] {
    let volume = determinant(basis);
    array::from_fn(|i| cross(basis[(i + 1) % 3], basis[(i + 2) % 3]).map(|x| x / volume))
}

/// As an OpenCL vector of three, which takes the room of four.
pub(super) fn padded<T: Default>([x, y, z]: [T; 3]) -> [T; 4] {
    [x, y, z, T::default()]
}

/// As an `int3`.
pub(super) fn signed(numbers: [u32; 3]) -> [i32; 4] {
    padded(numbers.map(u32::cast_signed))
}
