//! Runs a problem through the safe API.

use zerun::{
    Buffer, BufferOptions, CommandList, Device, Edge, Picture, Pitched, Positions, RemapOptions,
};

use super::problem::{MapForm, Plane, Problem};

/// A problem whose planes are in a device's memory.
pub struct Uploaded<'a> {
    problem: &'a Problem,
    source: Buffer,
    maps: Vec<Buffer>,
    /// The whole of the destination's buffer.
    pub destination: Buffer,
}

impl Problem {
    /// With a `guard`, that end of every input lies against an unmapped page.
    pub fn upload(&self, device: &Device, guard: Option<Edge>) -> zerun::Result<Uploaded<'_>> {
        let input = |plane: &Plane| match guard {
            None => device.buffer_from(&plane.bytes)?.slice(plane.offset..),
            Some(edge) => {
                let rows = &plane.bytes[plane.offset..];
                let buffer = device.allocate(rows.len(), BufferOptions::default().guard(edge))?;
                buffer.write(rows).map(|()| buffer)
            }
        };
        Ok(Uploaded {
            problem: self,
            source: input(&self.source)?,
            maps: self.maps.iter().map(input).collect::<Result<_, _>>()?,
            destination: device.buffer_from(&self.destination.bytes)?,
        })
    }
}

impl Uploaded<'_> {
    pub fn append(&self, list: &mut CommandList) -> zerun::Result<()> {
        let Problem {
            kind,
            source,
            destination,
            size,
            source_size,
            ..
        } = self.problem;
        let picture =
            |rows, size| Picture::new(rows, size, kind.element_type).channels(kind.channels);
        let to = self
            .destination
            .pitched(destination.row_pitch)
            .offset(destination.offset);
        let from = self.source.pitched(source.row_pitch);
        let (to, from) = (picture(to, *size), picture(from, *source_size));
        list.remap(to, from, self.positions(), self.options())
    }

    fn map(&self, index: usize) -> Pitched<'_> {
        self.maps[index].pitched(self.problem.maps[index].row_pitch)
    }

    fn positions(&self) -> Positions<'_> {
        let positions = match self.problem.kind.map_form {
            MapForm::Pairs => Positions::pairs(self.map(0)),
            MapForm::Planes => Positions::planes(self.map(0), self.map(1)),
            MapForm::Whole => Positions::whole(self.map(0)),
            MapForm::FixedPoint => Positions::fixed_point(self.map(0), self.map(1)),
        };
        positions.relative(self.problem.kind.sampling.relative)
    }

    fn options(&self) -> RemapOptions {
        let sampling = self.problem.kind.sampling;
        let options = RemapOptions::default()
            .interpolation(sampling.interpolation)
            .border(sampling.border)
            .border_value(sampling.border_value);
        sampling
            .precision
            .map_or(options, |precision| options.precision(precision))
    }
}
