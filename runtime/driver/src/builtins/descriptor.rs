//! Reading what C passes: descriptors, arrays and enumerators.

use std::ffi::c_void;

use level_zero_sys::*;
use zerun_builtins::copy::Number;

use crate::abi::Argument;
use crate::error::{Result, ensure, refusal};

/// `stype` and `pNext`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Head {
    stype: u32,
    next: *const c_void,
}

/// `zerun_pitched_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pitched {
    pub pointer: *const c_void,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// A structure of `zerun.h` that starts with a [`Head`].
pub(super) trait Descriptor: Sized {
    /// Its place in `zerun_structure_type_t`, from 1.
    const NUMBER: u32;

    /// # Safety
    /// `pointer` is null or points to a structure whose `stype` is true, for as long as the result
    /// is used. The same goes for the pointers in it.
    unsafe fn at<'a>(pointer: *const Self, name: &'static str) -> Result<&'a Self> {
        // SAFETY: every descriptor starts with a head.
        let Head { stype, next } = unsafe { *required(pointer.cast::<Head>(), name)? };
        let expected = 0x7a72_0000 + Self::NUMBER;
        ensure!(
            stype == expected,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the stype of {name} is {stype:#x}, but must be {expected:#x}"
        );
        ensure!(
            next.is_null(),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "the pNext of {name} must be null: this version of zerun knows no extension"
        );
        // SAFETY: the head says that it is a `Self`.
        Ok(unsafe { &*pointer })
    }
}

pub(super) fn non_null<T>(value: *const T, name: &'static str) -> Result<*const T> {
    Argument { value, name }.non_null()
}

/// # Safety
/// `pointer` is null or points to a `T`, for as long as the result is used.
pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &'static str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    Ok(unsafe { &*non_null(pointer, name)? })
}

/// # Safety
/// `start` is null or points to `count` elements, for as long as the result is used.
pub(super) unsafe fn array<'a, T>(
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
pub(super) fn choose<T: Copy>(name: &str, value: u32, meanings: &[T]) -> Result<T> {
    let last = meanings.len() - 1;
    meanings.get(value as usize).copied().ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{name} is {value}, but must be from 0 to {last}"
        )
    })
}

/// The meaning of a `zerun_type_t`, which must be one of `allowed`.
pub(super) fn element<T: Copy>(value: u32, allowed: &[(Number, T)]) -> Result<T> {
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

pub(super) fn number(value: u32) -> Result<Number> {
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
