//! Remap.

use level_zero_sys::ze_bool_t;
use zerun_builtins::Plan;
use zerun_builtins::remap::{self, Border, Interpolation, Map, Precision, Sampling};

use crate::descriptor::{Descriptor, Head, Pitched, Scratch, check_extent, choose, element_type};
use crate::error::Result;
use crate::job::Job;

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
    r#type: u32,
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

mirrors!(Remap, "zerun.h", zerun_remap_desc_t);

impl Descriptor for Remap {
    const NUMBER: u32 = 5;
    const EXTENSIONS: &[u32] = &[Scratch::NUMBER];
}

appends! {
    fn zerunAppendRemap and zerunGetRemapScratchSize(job, desc: *const Remap) {
        job.read(desc, "desc")?.plan(job)?
    }
}

impl Remap {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        check_extent("sourceSize", &self.source_size)?;
        check_extent("size", &self.size)?;
        let request = remap::Request {
            source: job.view(self.source, "source")?,
            source_size: self.source_size,
            destination: job.view(self.destination, "destination")?,
            map: self.map(job)?,
            size: self.size,
            element_type: element_type(self.r#type)?,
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
