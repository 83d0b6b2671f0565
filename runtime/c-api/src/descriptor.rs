//! Reading what C passes: descriptors, arrays and enumerators.

use std::ffi::c_void;

use level_zero_sys::*;
use zerun_builtins::ElementType;
use zerun_builtins::copy::Number;

use crate::error::{Result, ensure, refusal};

/// Checked as a part of each descriptor: `stype` and `pNext`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Head {
    stype: u32,
    next: *const c_void,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pitched {
    pub ptr: *const c_void,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

mirrors!(Pitched, "zerun.h", zerun_pitched_t);

#[repr(C)]
pub(crate) struct Scratch {
    head: Head,
    pub ptr: *const c_void,
    pub size: u64,
}

mirrors!(Scratch, "zerun.h", zerun_scratch_desc_t);

impl Descriptor for Scratch {
    const NUMBER: u32 = 11;
}

const FIRST_STYPE: u32 = 0x7a72_0000;

/// A structure of `zerun.h` that starts with a [`Head`]. One exists only through [`Descriptor::at`].
pub(crate) trait Descriptor: Sized {
    /// Its place in `zerun_structure_type_t`, from 1.
    const NUMBER: u32;
    /// The numbers of the structures that may be chained to it.
    const EXTENSIONS: &[u32] = &[];

    /// # Safety
    /// `pointer` is null or points to a structure whose `stype` is true, for as long as the result
    /// is used. The same goes for the pointers in it.
    unsafe fn at<'a>(pointer: *const Self, name: &'static str) -> Result<&'a Self> {
        // SAFETY: every descriptor starts with a head.
        let head = unsafe { required(pointer.cast::<Head>(), name)? };
        let (stype, expected) = (head.stype, FIRST_STYPE + Self::NUMBER);
        ensure!(
            stype == expected,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the stype of {name} is {stype:#x}, but must be {expected:#x}"
        );
        let mut seen = Vec::new();
        // SAFETY: the caller's promise.
        let stypes = unsafe { chain(pointer.cast()).map(|it| (*it).stype) };
        for stype in stypes {
            ensure!(
                Self::EXTENSIONS.contains(&stype.wrapping_sub(FIRST_STYPE)),
                ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                "the pNext of {name} leads to the stype {stype:#x}, which does not extend it"
            );
            ensure!(
                !seen.contains(&stype),
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the pNext of {name} leads to the stype {stype:#x} twice"
            );
            seen.push(stype);
        }
        // SAFETY: the head says that it is a `Self`.
        Ok(unsafe { &*pointer })
    }

    fn extension<T: Descriptor>(&self) -> Option<&T> {
        // SAFETY: `at` has walked this chain, whose heads say what each structure is.
        unsafe {
            let mut chain = chain(std::ptr::from_ref(self).cast());
            let found = chain.find(|&it| (*it).stype == FIRST_STYPE + T::NUMBER)?;
            Some(&*found.cast())
        }
    }
}

/// The structures that follow `first`.
///
/// # Safety
/// All of them are live while the result is used.
unsafe fn chain(first: *const Head) -> impl Iterator<Item = *const Head> {
    // SAFETY: the caller's promise.
    let next = |&head: &*const Head| Some(unsafe { (*head).next }.cast::<Head>());
    let heads = std::iter::successors(Some(first), move |head| {
        next(head).filter(|it| !it.is_null())
    });
    heads.skip(1)
}

pub(crate) fn non_null<T>(value: *const T, name: &'static str) -> Result<*const T> {
    ensure!(
        !value.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        "{name} is null"
    );
    Ok(value)
}

/// A side that was left at zero would make the call succeed and do nothing.
pub(crate) fn check_extent<T: Copy + Into<u64>>(name: &str, extent: &[T]) -> Result<()> {
    for (axis, &side) in extent.iter().enumerate() {
        ensure!(
            side.into() > 0,
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{name}[{axis}] is 0, but must be at least 1; an axis that the data lacks is 1"
        );
    }
    Ok(())
}

/// The meaning of a field that is zero when it is left out.
pub(crate) fn given<T: Default + PartialEq>(field: T) -> Option<T> {
    (field != T::default()).then_some(field)
}

/// # Safety
/// `pointer` is null or points to a `T`, for as long as the result is used.
pub(crate) unsafe fn required<'a, T>(pointer: *const T, name: &'static str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    Ok(unsafe { &*non_null(pointer, name)? })
}

/// # Safety
/// `start` is null or points to `count` elements, for as long as the result is used.
pub(crate) unsafe fn array<'a, T>(
    start: *const T,
    count: u32,
    name: &'static str,
) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(non_null(start, name)?, count as usize) })
}

/// The meaning of an enumerator that counts from 0.
pub(crate) fn choose<T: Copy>(name: &str, value: u32, meanings: &[T]) -> Result<T> {
    let last = meanings.len() - 1;
    meanings.get(value as usize).copied().ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{name} is {value}, but must be from 0 to {last}"
        )
    })
}

/// The meaning of a `zerun_type_t`, which must be one of `allowed`.
pub(crate) fn element<T: Copy>(value: u32, allowed: &[(Number, T)]) -> Result<T> {
    let given = number(value)?;
    let found = allowed.iter().find(|(number, _)| *number == given);
    found.map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<_> = allowed.iter().map(|(it, _)| it.to_string()).collect();
        let names = names.join(", ");
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "type is {given}, but must be one of {names}"
        )
    })
}

/// The type of a pixel's channels or a voxel's components.
pub(crate) fn element_type(value: u32) -> Result<ElementType> {
    let types = [
        (Number::U8, ElementType::U8),
        (Number::U16, ElementType::U16),
        (Number::I16, ElementType::I16),
        (Number::U32, ElementType::U32),
        (Number::I32, ElementType::I32),
        (Number::F32, ElementType::F32),
    ];
    element(value, &types)
}

pub(crate) fn number(value: u32) -> Result<Number> {
    use Number::*;
    let numbers = [U8, I8, U16, I16, U32, I32, U64, I64, F32];
    let found = numbers.get(value.wrapping_sub(1) as usize).copied();
    found.ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "type is {value}, which is not a zerun_type_t"
        )
    })
}
