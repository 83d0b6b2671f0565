//! The labelling of connected pieces. `kernels/components.cl` explains the method.

#[rustfmt::skip]
mod interface;
mod kernel;
mod neighbours;
mod scratch;
mod variants;

pub(crate) use variants::VARIANTS;

use zerun_types::{Region, Result, Scalar, Span, check_limit, check_scalar};

use crate::labels::TYPES;
use crate::{DeviceTraits, Plan};

/// Voxels, runs and labels are counted in 32 bits, with room to round up.
pub const MOST_VOXELS: u64 = 4_000_000_000;

/// Which voxels are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// Those that share a face: 4 in a picture and 6 in a volume. scikit-image calls this 1.
    Faces = 1,
    /// Those that share a face or an edge: 8 in a picture and 18 in a volume. It calls this 2.
    Edges = 2,
    /// Those that share even a corner: 8 in a picture and 26 in a volume. It calls this 3.
    #[default]
    Corners = 3,
}

/// One labelling. The input and the output are tightly packed, with x fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub input: Span,
    /// Receives a `u32` for each voxel.
    pub output: Span,
    /// Receives one `u32`: the number of pieces.
    pub count: Span,
    pub id_type: Scalar,
    pub extent: [u64; 3],
    pub connectivity: Connectivity,
    /// Whether neighbours join even if their ids differ.
    pub binary: bool,
}

/// Checks `request` and lays out its launches. Even an empty input has its count written.
pub fn plan(request: &Request, device: &DeviceTraits) -> Result<Plan> {
    check_scalar("the type of the ids", request.id_type, TYPES)?;
    let id_bytes = request.id_type.bytes();
    let voxels = request.extent.into_iter().fold(1, u64::saturating_mul);
    check_limit("the number of voxels", voxels, MOST_VOXELS)?;
    let input = Region::linear("the input", request.input, id_bytes, voxels)?;
    let output = Region::linear("the output", request.output, 4, voxels)?;
    let count = Region::linear("the count", request.count, 4, 1)?;
    input.check_alignment(id_bytes)?;
    output.check_alignment(4)?;
    count.check_alignment(4)?;
    output.check_apart(&input)?;
    count.check_apart(&input)?;
    count.check_apart(&output)?;
    Ok(Plan {
        reads: vec![input.hull()],
        writes: vec![output.hull(), count.hull()],
        ..kernel::plan(request, device, [input, output])
    })
}
