//! Remap.

use level_zero_sys::ze_bool_t;
use zerun_builtins::Plan;
use zerun_builtins::copy::Number;
use zerun_builtins::remap::{self, Border, ElementType, Interpolation, Map, Precision, Sampling};

use super::descriptor::{Descriptor, Head, Pitched, choose, element};
use super::handle::Job;
use crate::error::Result;

const TYPES: &[(Number, ElementType)] = &[
    (Number::U8, ElementType::U8),
    (Number::U16, ElementType::U16),
    (Number::I16, ElementType::I16),
    (Number::F32, ElementType::F32),
];

#[derive(Clone, Copy)]
enum MapForm {
    Pairs,
    Planes,
    Whole,
    FixedPoint,
}

#[repr(C)]
struct Remap {
    head: Head,
    element_type: u32,
    channels: u32,
    source: Pitched,
    source_size: [u64; 2],
    destination: Pitched,
    size: [u64; 2],
    map_form: u32,
    map: Pitched,
    second_map: Pitched,
    relative: ze_bool_t,
    interpolation: u32,
    precision: u32,
    border: u32,
    border_value: [f64; 4],
}

impl Descriptor for Remap {
    const NUMBER: u32 = 5;
}

appends! {
    fn zerunAppendRemap(job, desc: *const Remap) {
        Remap::at(desc, "desc")?.plan(job)?
    }
}

impl Remap {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        let request = remap::Request {
            source: job.view(self.source, "source")?,
            source_size: self.source_size,
            destination: job.view(self.destination, "destination")?,
            map: self.map(job)?,
            size: self.size,
            element_type: element(self.element_type, TYPES)?,
            channels: self.channels,
            sampling: self.sampling()?,
        };
        Ok(remap::plan(&request, job.traits())?)
    }

    fn map(&self, job: &Job<'_>) -> Result<Map> {
        use MapForm::*;
        let first = job.view(self.map, "map")?;
        let second = || job.view(self.second_map, "secondMap");
        Ok(
            match choose(
                "mapForm",
                self.map_form,
                &[Pairs, Planes, Whole, FixedPoint],
            )? {
                Pairs => Map::Pairs(first),
                Planes => Map::Planes {
                    x: first,
                    y: second()?,
                },
                Whole => Map::Whole(first),
                FixedPoint => Map::FixedPoint {
                    whole: first,
                    fraction: second()?,
                },
            },
        )
    }

    fn sampling(&self) -> Result<Sampling> {
        use Border::*;
        use Interpolation::*;
        let filters = [Linear, Nearest, Cubic, Lanczos4];
        let borders = [Constant, Replicate, Reflect, Wrap, Reflect101, Transparent];
        let precisions = [None, Some(Precision::Exact), Some(Precision::Grid32)];
        Ok(Sampling {
            interpolation: choose("interpolation", self.interpolation, &filters)?,
            border: choose("border", self.border, &borders)?,
            border_value: self.border_value,
            precision: choose("precision", self.precision, &precisions)?,
            relative: self.relative != 0,
        })
    }
}
