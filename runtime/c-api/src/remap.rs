//! Remap.

use zerun_builtins::Plan;
use zerun_builtins::remap::{self, Border, Interpolation, Map, Precision, Sampling};

use crate::call::Call;
use crate::descriptor::{Descriptor, Tagged, check_extent, choose, scalar};
use crate::error::Result;
use crate::header::{self, RemapDesc, ScratchDesc};

#[derive(Clone, Copy)]
enum MapForm {
    Pairs,
    Planes,
    Whole,
    FixedPoint,
}

impl Descriptor for RemapDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

appends! {
    fn zerunAppendRemap and zerunGetRemapScratchSize(call, desc: *const RemapDesc) {
        call.read(desc, "desc")?.plan(call)?
    }
}

impl RemapDesc {
    fn plan(&self, call: &Call<'_>) -> Result<Plan> {
        check_extent("sourceSize", &self.source_size)?;
        check_extent("size", &self.size)?;
        let request = remap::Request {
            source: call.view(self.source, "source")?,
            source_size: self.source_size,
            destination: call.view(self.destination, "destination")?,
            map: self.map(call)?,
            size: self.size,
            element_type: scalar(self.r#type, remap::TYPES)?,
            channels: self.channels,
            sampling: self.sampling()?,
        };
        Ok(remap::plan(&request, call.traits())?)
    }

    fn map(&self, call: &Call<'_>) -> Result<Map> {
        use MapForm::*;
        let first = call.view(self.map, "map")?;
        let second = || call.view(self.second_map, "secondMap");
        let forms = [
            (header::ZERUN_MAP_F32_PAIRS, Pairs),
            (header::ZERUN_MAP_F32_PLANES, Planes),
            (header::ZERUN_MAP_I16_PAIRS, Whole),
            (header::ZERUN_MAP_FIXED_POINT, FixedPoint),
        ];
        Ok(match choose("mapForm", self.map_form, &forms)? {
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
        })
    }

    fn sampling(&self) -> Result<Sampling> {
        use Border::*;
        use Interpolation::*;
        let filters = [
            (header::ZERUN_INTERPOLATION_LINEAR, Linear),
            (header::ZERUN_INTERPOLATION_NEAREST, Nearest),
            (header::ZERUN_INTERPOLATION_CUBIC, Cubic),
            (header::ZERUN_INTERPOLATION_LANCZOS4, Lanczos4),
        ];
        let borders = [
            (header::ZERUN_BORDER_CONSTANT, Constant),
            (header::ZERUN_BORDER_REPLICATE, Replicate),
            (header::ZERUN_BORDER_REFLECT, Reflect),
            (header::ZERUN_BORDER_WRAP, Wrap),
            (header::ZERUN_BORDER_REFLECT101, Reflect101),
            (header::ZERUN_BORDER_TRANSPARENT, Transparent),
        ];
        let precisions = [
            (header::ZERUN_PRECISION_DEFAULT, None),
            (header::ZERUN_PRECISION_EXACT, Some(Precision::Exact)),
            (header::ZERUN_PRECISION_GRID32, Some(Precision::Grid32)),
        ];
        Ok(Sampling {
            interpolation: choose("interpolation", self.interpolation, &filters)?,
            border: choose("border", self.border, &borders)?,
            border_value: self.border_value,
            precision: choose("precision", self.precision, &precisions)?,
            relative: self.relative != 0,
        })
    }
}
