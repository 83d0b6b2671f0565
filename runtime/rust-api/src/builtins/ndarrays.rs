//! From the arrays of `ndarray` to [`ArrayView`], and back.

use bytemuck::Pod;
use ndarray::{ArrayView4, ArrayViewMut4, CowArray, Dimension, Ix4, ShapeBuilder, StrideShape};

use crate::error::{Result, invalid};
use crate::{ArrayView, Buffer, Device, Scalar};

/// A number that an array can hold.
pub trait Element: Pod + Send + Sync {
    /// Its type.
    const SCALAR: Scalar;
}

macro_rules! elements {
    ($($rust:ty => $name:ident),*) => {
        $(impl Element for $rust {
            const SCALAR: Scalar = Scalar::$name;
        })*
    };
}

elements!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32);
elements!(u64 => U64, i64 => I64, f32 => F32, f64 => F64);

impl Device {
    /// An array of one channel, from one with the axes (x), (y, x) or (z, y, x) and any strides.
    ///
    /// On a CPU, an owned array in the standard layout is taken over with no copy.
    ///
    /// ```
    /// use ndarray::{Array2, array, s};
    /// use zerun::{Device, Positions, RemapOptions};
    ///
    /// # fn main() -> zerun::Result<()> {
    /// let device = Device::open_default()?;
    /// let pixels = array![[10u8, 20], [30, 40]];
    /// let source = device.array_from(pixels.t())?;
    /// let map = device.array_with_channels_from(array![[[1f32, 0.0], [0.5, 0.5]]])?;
    /// let result = device.array_from(Array2::<u8>::zeros((1, 2)))?;
    /// let mut list = device.immediate_list()?;
    /// list.remap(&result, &source, Positions::pairs(&map), RemapOptions::default())?;
    /// result.view_ndarray::<u8, _>(|it| assert_eq!(it.slice(s![0, .., .., 0]), array![[30, 25]]))?;
    ///
    /// source.update_ndarray::<u8, _>(|mut it| it[[0, 1, 0, 0]] = 7)?;
    /// assert_eq!(source.buffer().to_vec::<u8>()?, [10, 30, 7, 40]);
    /// assert!(source.view_ndarray::<i8, _>(|_| ()).is_err());
    /// # Ok(())
    /// # }
    /// ```
    pub fn array_from<'a, T: Element, D: Dimension>(
        &self,
        array: impl Into<CowArray<'a, T, D>>,
    ) -> Result<ArrayView> {
        let array = array.into();
        let extent = extent_of(array.shape())?;
        Ok(ArrayView::new(&self.packed(array)?, extent, T::SCALAR))
    }

    /// As [`array_from`](Self::array_from), from an array that has a last axis of channels too.
    pub fn array_with_channels_from<'a, T: Element, D: Dimension>(
        &self,
        array: impl Into<CowArray<'a, T, D>>,
    ) -> Result<ArrayView> {
        let array = array.into();
        let parts = array.shape().split_last();
        let (&channels, shape) = parts.ok_or_else(|| invalid!("the array has no axis"))?;
        let extent = extent_of(shape)?;
        Ok(ArrayView::new(&self.packed(array)?, extent, T::SCALAR).channels(channels))
    }

    fn packed<T: Element, D: Dimension>(&self, array: CowArray<'_, T, D>) -> Result<Buffer> {
        match array.as_slice() {
            None => self.buffer_from_vec(array.iter().copied().collect()),
            Some(elements) if array.is_view() => self.buffer_from(elements),
            Some(elements) => {
                let bytes = size_of_val(elements);
                let (all, first) = array.into_owned().into_raw_vec_and_offset();
                let start = first.unwrap_or(0) * size_of::<T>();
                self.buffer_from_vec(all)?.slice(start..start + bytes)
            }
        }
    }
}

impl ArrayView {
    /// Lets `body` read it with the axes (z, y, x, channel), as [`Buffer::view`] does.
    pub fn view_ndarray<T: Element, R>(
        &self,
        body: impl FnOnce(ArrayView4<'_, T>) -> R,
    ) -> Result<R> {
        let (buffer, shape) = self.strided::<T>()?;
        buffer.view(|elements| {
            Ok(body(
                ArrayView4::from_shape(shape, elements).map_err(misfit)?,
            ))
        })?
    }

    /// Lets `body` change it with the axes (z, y, x, channel), as [`Buffer::update`] does.
    pub fn update_ndarray<T: Element, R>(
        &self,
        body: impl FnOnce(ArrayViewMut4<'_, T>) -> R,
    ) -> Result<R> {
        let (buffer, shape) = self.strided::<T>()?;
        buffer.update(|elements| {
            Ok(body(
                ArrayViewMut4::from_shape(shape, elements).map_err(misfit)?,
            ))
        })?
    }

    /// The whole elements from its first one on, and where the others lie among them.
    fn strided<T: Element>(&self) -> Result<(Buffer, StrideShape<Ix4>)> {
        let (view, each) = (self.view(), size_of::<T>());
        if self.scalar() != T::SCALAR {
            let (own, asked) = (self.scalar().rust_name(), T::SCALAR.rust_name());
            return Err(invalid!("the array holds {own}, not {asked}"));
        }
        let pitches = [view.slice_pitch, view.row_pitch].map(|bytes| bytes as usize);
        if pitches.iter().any(|pitch| !pitch.is_multiple_of(each)) {
            return Err(invalid!("the pitches {pitches:?} are not whole elements"));
        }
        let rest = self.buffer().slice(view.offset as usize..)?;
        let ([width, height, depth], channels) = (self.extent(), self.channel_count());
        let strides = [pitches[0] / each, pitches[1] / each, channels, 1];
        let shape = [depth, height, width, channels].strides(strides);
        Ok((rest.slice(..rest.len() / each * each)?, shape))
    }
}

fn misfit(error: ndarray::ShapeError) -> crate::Error {
    invalid!("the array does not fit its buffer: {error}")
}

fn extent_of(shape: &[usize]) -> Result<[usize; 3]> {
    if shape.len() > 3 {
        return Err(invalid!(
            "the array has the sides {shape:?}, but may have at most three"
        ));
    }
    let mut sides = shape.iter().rev().copied();
    Ok(std::array::from_fn(|_| sides.next().unwrap_or(1)))
}
