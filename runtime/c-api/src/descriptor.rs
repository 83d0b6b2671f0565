//! Reading what C passes: descriptors, arrays and enumerators.

use level_zero_sys::*;
use zerun_types::{Scalar, check_scalar};

use crate::error::{Result, ensure, refusal};
use crate::header;

/// What every descriptor starts with.
type Head = ze_base_desc_t;

/// A structure of `zerun.h` that starts with an `stype`.
pub(crate) trait Tagged {
    const STYPE: u32;
}

/// A structure that starts a chain. A reference to one exists only through [`Descriptor::at`].
pub(crate) trait Descriptor: Tagged + Sized {
    /// The `stype` of each structure that may be chained to it.
    const EXTENSIONS: &[u32] = &[];

    /// # Safety
    /// `pointer` is null or points to a structure whose `stype` is true, for as long as the result
    /// is used. The same goes for the pointers in it.
    unsafe fn at<'a>(pointer: *const Self, name: &'static str) -> Result<&'a Self> {
        // SAFETY: every descriptor starts with a head.
        let head = unsafe { required(pointer.cast::<Head>(), name)? };
        let (stype, expected) = (head.stype, Self::STYPE);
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
                Self::EXTENSIONS.contains(&stype),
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

    fn extension<T: Tagged>(&self) -> Option<&T> {
        // SAFETY: `at` has walked this chain, whose heads say what each structure is.
        unsafe {
            let mut chain = chain(std::ptr::from_ref(self).cast());
            let found = chain.find(|&it| (*it).stype == T::STYPE)?;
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
    let next = |&head: &*const Head| Some(unsafe { (*head).pNext }.cast::<Head>());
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

/// The meaning of an enumerator. Those that are allowed count up from 0.
pub(crate) fn choose<T: Copy>(name: &str, value: u32, meanings: &[(u32, T)]) -> Result<T> {
    let last = meanings.len() - 1;
    meaning(value, meanings).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{name} is {value}, but must be from 0 to {last}"
        )
    })
}

fn meaning<T: Copy>(value: u32, meanings: &[(u32, T)]) -> Option<T> {
    let found = meanings.iter().find(|(known, _)| *known == value);
    found.map(|&(_, meaning)| meaning)
}

/// The meaning of a `zerun_type_t`, which must be one of `allowed`.
pub(crate) fn scalar(value: u32, allowed: &[Scalar]) -> Result<Scalar> {
    let types = [
        (header::ZERUN_TYPE_U8, Scalar::U8),
        (header::ZERUN_TYPE_I8, Scalar::I8),
        (header::ZERUN_TYPE_U16, Scalar::U16),
        (header::ZERUN_TYPE_I16, Scalar::I16),
        (header::ZERUN_TYPE_U32, Scalar::U32),
        (header::ZERUN_TYPE_I32, Scalar::I32),
        (header::ZERUN_TYPE_U64, Scalar::U64),
        (header::ZERUN_TYPE_I64, Scalar::I64),
        (header::ZERUN_TYPE_F32, Scalar::F32),
    ];
    let given = meaning(value, &types).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "type is {value}, which is not a zerun_type_t"
        )
    })?;
    check_scalar("type", given, allowed)
        .map_err(|error| refusal!(ZE_RESULT_ERROR_INVALID_ENUMERATION, "{error}"))?;
    Ok(given)
}
