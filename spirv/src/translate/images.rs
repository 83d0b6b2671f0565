//! Image instructions, as calls into `library/image.cl` and reads of the image's descriptor.

use spirv::{Dim, ImageOperands, Op as Spv};

use super::{Operation, Outcome, Translator, suffix};
use crate::ImageDescriptor;
use crate::error::{Result, malformed, unsupported};
use crate::ir::{Access, Cast, Space, Type, Value};
use crate::read::{Id, Instruction, Kind};

/// The library's numbers for the kinds of image.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Line,
    Plane,
    Volume,
    Lines,
    Planes,
}

struct Image {
    descriptor: Value,
    shape: Shape,
    sampler: Option<Value>,
}

impl<'p> Translator<'p, '_> {
    pub(super) fn image(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        let fields = match i.op() {
            Spv::Image => return Ok(Some(vec![self.image_operand(i.id(0)?)?.descriptor])),
            Spv::ImageRead | Spv::ImageFetch | Spv::ImageSampleExplicitLod => {
                return self.image_read(ty, i).map(Some);
            }
            Spv::ImageQueryLevels => return Ok(Some(vec![self.b.bits(Type::I32, 1)])),
            Spv::ImageQueryOrder => vec![ImageDescriptor::CHANNEL_ORDER],
            Spv::ImageQueryFormat => vec![ImageDescriptor::CHANNEL_TYPE],
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                let axes: &[u64] = match self.image_operand(i.id(0)?)?.shape {
                    Shape::Line => &[0],
                    Shape::Plane => &[0, 1],
                    Shape::Lines => &[0, 2],
                    Shape::Volume | Shape::Planes => &[0, 1, 2],
                };
                axes.iter()
                    .map(|axis| ImageDescriptor::EXTENT + 4 * axis)
                    .collect()
            }
            _ => return Ok(None),
        };
        let (image, (ty, _)) = (self.image_operand(i.id(0)?)?, self.components(ty)?);
        let read = |offset| {
            let field = self.b.offset_by(image.descriptor, offset);
            let value = self
                .b
                .load(Access::new(Space::Generic, 4), Type::I32, field);
            self.b.resize(Cast::ZExt, ty, value)
        };
        Ok(Some(fields.into_iter().map(read).collect()))
    }

    fn image_operand(&mut self, id: Id) -> Result<Image> {
        let operand = self.operand(id)?;
        let ty = match self.unit().ty(operand.ty)?.kind {
            Kind::SampledImage(image) => image,
            _ => operand.ty,
        };
        let Kind::Image { dim, arrayed } = self.unit().ty(ty)?.kind else {
            return Err(malformed!("{id} is not an image"));
        };
        let shape = match (Dim::from_u32(dim), arrayed) {
            (Some(Dim::Dim1D | Dim::DimBuffer), false) => Shape::Line,
            (Some(Dim::Dim2D), false) => Shape::Plane,
            (Some(Dim::Dim3D), false) => Shape::Volume,
            (Some(Dim::Dim1D), true) => Shape::Lines,
            (Some(Dim::Dim2D), true) => Shape::Planes,
            (dim, _) => return Err(unsupported!("an image of the kind {dim:?}")),
        };
        Ok(Image {
            descriptor: operand.scalars[0],
            shape,
            sampler: operand.scalars.get(1).copied(),
        })
    }

    /// A coordinate or texel as the four 32-bit components that the library takes.
    fn four(&mut self, id: Id) -> Result<[Value; 4]> {
        let operand = self.operand(id)?;
        let ty = word_for(self.components(operand.ty)?.0);
        let zero = self.b.bits(ty, 0);
        let mut scalars = operand.scalars.into_iter();
        Ok([(); 4].map(|()| self.convert_component(ty, scalars.next().unwrap_or(zero))))
    }

    fn convert_component(&mut self, ty: Type, x: Value) -> Value {
        match ty.is_float() {
            true => self.b.cast(Cast::FloatResize, ty, x),
            false => self.b.resize(Cast::SExt, ty, x),
        }
    }

    fn image_read(&mut self, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        check_image_operands(i.skip(2))?;
        let (image, at) = (self.image_operand(i.id(0)?)?, self.four(i.id(1)?)?);
        let (element, count) = self.components(ty)?;
        let (texel, coordinate) = (suffix(word_for(element)), suffix(self.b.ty(at[0])));
        let name = match image.sampler {
            Some(_) => format!("zerun_image_sample_{texel}_{coordinate}"),
            None => format!("zerun_image_read_{texel}"),
        };
        let mut arguments = vec![image.descriptor, self.b.bits(Type::I32, image.shape as u64)];
        arguments.extend(image.sampler.into_iter().chain(at));
        let texel = self.library(&name, &arguments)?.into_iter().take(count);
        Ok(texel.map(|x| self.convert_component(element, x)).collect())
    }

    pub(super) fn image_write(&mut self, i: Instruction<'_>) -> Result<()> {
        check_image_operands(i.skip(3))?;
        let image = self.image_operand(i.id(0)?)?;
        let (at, texel) = (self.four(i.id(1)?)?, self.four(i.id(2)?)?);
        let name = format!("zerun_image_write_{}", suffix(self.b.ty(texel[0])));
        let head = [image.descriptor, self.b.bits(Type::I32, image.shape as u64)];
        self.library(&name, &[&head[..], &at, &texel].concat())
            .map(drop)
    }
}

/// An image has one level, and its format says how its integers are extended.
fn check_image_operands(operands: Instruction<'_>) -> Result<()> {
    let harmless = ImageOperands::LOD
        | ImageOperands::GRAD
        | ImageOperands::MIN_LOD
        | ImageOperands::SIGN_EXTEND
        | ImageOperands::ZERO_EXTEND
        | ImageOperands::NONTEMPORAL;
    let others =
        ImageOperands::from_bits_retain(operands.word(0).unwrap_or(0)).difference(harmless);
    match others.is_empty() {
        true => Ok(()),
        false => Err(unsupported!("{others:?} on {operands}")),
    }
}

fn word_for(ty: Type) -> Type {
    if ty.is_float() { Type::F32 } else { Type::I32 }
}
