//! SPIR-V's types, and how OpenCL lays them out in memory.

use spirv::{Decoration, Op, StorageClass};

use super::{Id, Instruction, Unit};
use crate::error::{Error, Result, check_limit, malformed, unsupported};
use crate::ir::Type;

const MAX_TYPE_BYTES: u64 = 1 << 40;
const MAX_NESTING: u64 = 255;
/// The most scalars in one value. Larger types can only lie in memory.
const MAX_SCALARS: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub struct TypeInfo {
    pub kind: Kind,
    pub bytes: u64,
    pub align: u64,
    /// How many values of the IR make one of this type.
    pub scalars: u64,
    /// The width of an integer, or of a vector's integers, if no type of the IR has it. It is held in
    /// the next wider type, extended with zeros.
    pub odd_bits: Option<u32>,
    nesting: u64,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    /// Also events, which are pointers that lead nowhere.
    Scalar(Type),
    Vector(Id, u32),
    Array(Id, u64),
    /// The type and offset of each member.
    Struct(Vec<(Id, u64)>),
    Pointer(StorageClass, Id),
    /// A pointer to an `ImageDescriptor`.
    Image {
        dim: u32,
        arrayed: bool,
    },
    /// The bits of an OpenCL C `sampler_t`.
    Sampler,
    /// An image of the given type, then a sampler.
    SampledImage(Id),
    /// Harmless until a kernel needs its values or its size.
    Unsupported(String),
}

/// Scalars of one type that lie side by side.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub offset: u64,
    pub ty: Type,
    pub count: u32,
    pub odd_bits: Option<u32>,
}

impl TypeInfo {
    fn leaf(kind: Kind, bytes: u64) -> Self {
        Self {
            scalars: u64::from(!matches!(kind, Kind::Void)),
            kind,
            bytes,
            align: bytes.max(1),
            odd_bits: None,
            nesting: 0,
        }
    }

    /// The bits of a literal that count for this type.
    pub fn value_mask(&self) -> u64 {
        self.odd_bits.map_or(u64::MAX, |bits| (1 << bits) - 1)
    }
}

impl Unit {
    pub fn ty(&self, id: Id) -> Result<&TypeInfo> {
        match self.types.get(&id) {
            Some(TypeInfo {
                kind: Kind::Unsupported(what),
                ..
            }) => Err(unsupported!("{what}")),
            Some(info) => Ok(info),
            None => Err(malformed!("{id} is not a type")),
        }
    }

    pub(super) fn declare_type(&mut self, declaration: Instruction<'_>) -> Result<()> {
        let id = declaration.id(0)?;
        let described = self
            .check_decorations(id)
            .and_then(|()| self.describe(id, declaration.skip(1)));
        // What holds a type that is not supported has no known layout either.
        let info = match described {
            Err(Error::Unsupported(what)) => TypeInfo::leaf(Kind::Unsupported(what), 0),
            described => described?,
        };
        check_limit("a type's size in bytes", info.bytes, MAX_TYPE_BYTES)?;
        check_limit("the nesting of types", info.nesting, MAX_NESTING)?;
        let is_pointer = |info: &TypeInfo| matches!(info.kind, Kind::Pointer(..));
        let may_be_announced = is_pointer(&info);
        match self.types.insert(id, info) {
            Some(old) if !(is_pointer(&old) && may_be_announced) => {
                Err(malformed!("{id} is declared twice"))
            }
            _ => Ok(()),
        }
    }

    fn describe(&mut self, id: Id, i: Instruction<'_>) -> Result<TypeInfo> {
        let scalar = |ty: Type| TypeInfo::leaf(Kind::Scalar(ty), ty.bytes());
        Ok(match (i.op(), i.operands) {
            (Op::TypeVoid, _) => TypeInfo::leaf(Kind::Void, 0),
            (Op::TypeBool, _) => scalar(Type::Bool),
            (Op::TypeInt, &[bits @ 1..=64, _]) => {
                let holder = Type::integer(bits.div_ceil(8).next_power_of_two().into());
                let odd_bits = (bits != holder.bits()).then_some(bits);
                self.has_odd_integers |= odd_bits.is_some();
                TypeInfo {
                    odd_bits,
                    ..scalar(holder)
                }
            }
            (Op::TypeFloat, [16]) => scalar(Type::F16),
            (Op::TypeFloat, [32]) => scalar(Type::F32),
            (Op::TypeFloat, [64]) => scalar(Type::F64),
            (Op::TypeInt | Op::TypeFloat, operands) => {
                return Err(unsupported!("the type {i} {operands:?}"));
            }
            (Op::TypeEvent, _) => scalar(Type::Ptr),
            (Op::TypeVector, &[element, count @ 1..=64]) => self.vector(Id(element), count)?,
            (Op::TypeArray, _) => {
                let length = self.layout_constant(i.id(1)?)?;
                self.array(i.id(0)?, length)?
            }
            (Op::TypeStruct, _) => self.structure(id, i)?,
            (Op::TypePointer | Op::TypeForwardPointer, &[class, ref pointee @ ..]) => {
                let known = StorageClass::from_u32(class);
                let class = known.ok_or_else(|| unsupported!("the storage class {class}"))?;
                let pointee = pointee.first().map_or(id, |&pointee| Id(pointee));
                TypeInfo::leaf(Kind::Pointer(class, pointee), 8)
            }
            (Op::TypeImage, &[_, dim, _, arrayed, 0, ..]) => {
                let arrayed = arrayed != 0;
                TypeInfo::leaf(Kind::Image { dim, arrayed }, 8)
            }
            (Op::TypeSampler, _) => TypeInfo::leaf(Kind::Sampler, 8),
            (Op::TypeSampledImage, _) => TypeInfo {
                scalars: 2,
                ..TypeInfo::leaf(Kind::SampledImage(i.id(0)?), 16)
            },
            _ => return Err(unsupported!("the type {i}")),
        })
    }

    fn vector(&self, element: Id, count: u32) -> Result<TypeInfo> {
        let info = self.ty(element)?;
        let bytes = match info.odd_bits {
            Some(bits) => (bits * count).div_ceil(8).next_power_of_two().into(),
            None => info.bytes * u64::from(count.next_power_of_two()),
        };
        Ok(match &info.kind {
            Kind::Scalar(_) | Kind::Pointer(..) => TypeInfo {
                scalars: count.into(),
                odd_bits: info.odd_bits,
                ..TypeInfo::leaf(Kind::Vector(element, count), bytes)
            },
            _ => return Err(malformed!("a vector of {element}, which is not a scalar")),
        })
    }

    fn array(&self, element: Id, length: u64) -> Result<TypeInfo> {
        let info = self.ty(element)?;
        Ok(TypeInfo {
            kind: Kind::Array(element, length),
            bytes: info.bytes.saturating_mul(length),
            align: info.align,
            scalars: info.scalars.saturating_mul(length),
            odd_bits: None,
            nesting: info.nesting + 1,
        })
    }

    fn structure(&self, id: Id, members: Instruction<'_>) -> Result<TypeInfo> {
        let packed = self.decoration(id, Decoration::CPacked).is_some();
        let mut whole = TypeInfo::leaf(Kind::Void, 0);
        let mut placed = Vec::new();
        for member in members.ids() {
            let info = self.ty(member)?;
            let align = if packed { 1 } else { info.align };
            let offset = whole.bytes.next_multiple_of(align);
            placed.push((member, offset));
            whole.bytes = offset + info.bytes;
            whole.align = whole.align.max(align);
            whole.scalars = whole.scalars.saturating_add(info.scalars);
            whole.nesting = whole.nesting.max(info.nesting + 1);
        }
        whole.bytes = whole.bytes.next_multiple_of(whole.align);
        whole.kind = Kind::Struct(placed);
        Ok(whole)
    }

    /// The storage class and pointee of a pointer type.
    pub fn pointee(&self, pointer: Id) -> Result<(StorageClass, Id)> {
        match self.ty(pointer)?.kind {
            Kind::Pointer(class, pointee) => Ok((class, pointee)),
            _ => Err(malformed!("{pointer} is not a pointer type")),
        }
    }

    /// The type and byte offset of a composite's part.
    pub fn member(&self, composite: Id, index: u64) -> Result<(Id, u64)> {
        let found = match self.ty(composite)?.kind {
            Kind::Struct(ref members) => members.get(index as usize).copied(),
            Kind::Array(element, length) if index < length => {
                Some((element, index * self.ty(element)?.bytes))
            }
            Kind::Vector(element, count) if index < count.into() => {
                Some((element, index * self.ty(element)?.bytes))
            }
            _ => None,
        };
        found.ok_or_else(|| malformed!("type {composite} has no part {index}"))
    }

    /// Where a type's scalars lie in memory, in order.
    pub fn runs(&self, id: Id) -> Result<Vec<Run>> {
        check_limit(
            "the scalars in one value",
            self.ty(id)?.scalars,
            MAX_SCALARS,
        )?;
        let mut runs = Vec::new();
        self.collect_runs(id, 0, &mut runs)?;
        Ok(runs)
    }

    pub fn scalar_types(&self, id: Id) -> Result<Vec<Type>> {
        let spread = |run: Run| std::iter::repeat_n(run.ty, run.count as usize);
        Ok(self.runs(id)?.into_iter().flat_map(spread).collect())
    }

    fn collect_runs(&self, id: Id, offset: u64, runs: &mut Vec<Run>) -> Result<()> {
        let info = self.ty(id)?;
        let odd_bits = info.odd_bits;
        let run = |offset, ty, count| Run {
            offset,
            ty,
            count,
            odd_bits,
        };
        match info.kind {
            _ if info.scalars == 0 => {}
            Kind::Void | Kind::Unsupported(_) => {}
            Kind::Scalar(ty) => runs.push(run(offset, ty, 1)),
            Kind::Pointer(..) | Kind::Image { .. } => runs.push(run(offset, Type::Ptr, 1)),
            Kind::Sampler => runs.push(run(offset, Type::I32, 1)),
            Kind::SampledImage(_) => {
                runs.extend([run(offset, Type::Ptr, 1), run(offset + 8, Type::I32, 1)]);
            }
            Kind::Vector(element, count) => {
                let first = self.runs(element)?.into_iter();
                runs.extend(first.map(|first| run(offset, first.ty, count)));
            }
            Kind::Array(element, length) => {
                for index in 0..length {
                    self.collect_runs(element, offset + self.member(id, index)?.1, runs)?;
                }
            }
            Kind::Struct(ref members) => {
                for &(member, at) in members {
                    self.collect_runs(member, offset + at, runs)?;
                }
            }
        }
        Ok(())
    }
}
