//! What a copy of a box does, in plain Rust.

use crate::Random;

/// Where the texels of a box lie in an array of bytes.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub offset: usize,
    pub texel_bytes: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    pub fn tight(texel_bytes: usize, [width, height, _]: [usize; 3]) -> Self {
        Self {
            offset: 0,
            texel_bytes,
            row_pitch: width * texel_bytes,
            slice_pitch: width * texel_bytes * height,
        }
    }

    /// A layout whose offset and pitches are multiples of `alignment`, and otherwise arbitrary.
    pub fn random(
        random: &mut Random,
        texel_bytes: usize,
        [width, height, _]: [usize; 3],
        alignment: usize,
    ) -> Self {
        let mut padded = |bytes: usize| (bytes + random.within(0..=64)).next_multiple_of(alignment);
        let row_pitch = padded(width * texel_bytes);
        Self {
            offset: padded(0),
            texel_bytes,
            row_pitch,
            slice_pitch: padded(row_pitch * height),
        }
    }

    /// The same layout, starting at the texel `origin`.
    pub fn at(self, [x, y, z]: [usize; 3]) -> Self {
        let offset = self.offset + x * self.texel_bytes + y * self.row_pitch + z * self.slice_pitch;
        Self { offset, ..self }
    }

    /// The least size of an array that holds a box of `extent`.
    pub fn bytes(self, [width, height, depth]: [usize; 3]) -> usize {
        self.at([width, height - 1, depth - 1]).offset
    }
}

/// Copies a box. A larger texel is filled up with zeros, and a smaller one drops the last bytes.
pub fn copy_box(
    (destination, to): (&mut [u8], Layout),
    (source, from): (&[u8], Layout),
    [width, height, depth]: [usize; 3],
) {
    for z in 0..depth {
        for y in 0..height {
            let written = &mut destination[to.at([0, y, z]).offset..][..width * to.texel_bytes];
            let read = &source[from.at([0, y, z]).offset..][..width * from.texel_bytes];
            if to.texel_bytes == from.texel_bytes {
                written.copy_from_slice(read);
                continue;
            }
            written.fill(0);
            let kept = to.texel_bytes.min(from.texel_bytes);
            let texels = written.chunks_mut(to.texel_bytes);
            for (new, old) in texels.zip(read.chunks(from.texel_bytes)) {
                new[..kept].copy_from_slice(&old[..kept]);
            }
        }
    }
}
