//! Parameters that C passes as several arguments, such as a count and a pointer.

use std::ffi::{c_char, c_void};
use std::slice;

use level_zero_sys::*;
use zerun_core::Address;

use super::arguments::Take;
use super::handle::Object;
use super::{CArgument, FromC};
use crate::api::Event;
use crate::error::{Result, ensure};

type Pair<A, B, Rest> = (CArgument<A>, (CArgument<B>, Rest));

/// The `count` elements at `pointer`, which may be null if there are none.
///
/// # Safety
///
/// A pointer that is not null is valid for `count` elements during `'a`.
pub(crate) unsafe fn array<'a, T>(
    pointer: *const T,
    count: usize,
    name: &'static str,
) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    let value = pointer;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(CArgument { value, name }.non_null()?, count) })
}

/// Writes as much of `text` as fits, and a terminator.
pub(crate) fn copy_text(text: &str, buffer: &mut [c_char]) {
    let Some(room) = buffer.len().checked_sub(1) else {
        return;
    };
    let length = text.floor_char_boundary(room);
    buffer[..length].copy_from_slice(bytemuck::cast_slice(&text.as_bytes()[..length]));
    buffer[length] = 0;
}

/// An array of handles, as objects.
impl<Opaque, T, Rest> Take<Pair<u32, *mut *mut Opaque, Rest>> for Vec<T>
where
    T: FromC<*mut Opaque>,
{
    type Rest = Rest;

    unsafe fn take(list: Pair<u32, *mut *mut Opaque, Rest>) -> Result<(Self, Rest)> {
        let (count, (CArgument { value, name }, rest)) = list;
        // SAFETY: the caller's promise, for the array and for each handle in it.
        unsafe {
            let handles = array(value, count.value as usize, name)?;
            let objects = handles
                .iter()
                .map(|&value| T::from_c(CArgument { value, name }));
            Ok((objects.collect::<Result<_>>()?, rest))
        }
    }
}

/// The event that a command signals, and those that it waits for.
#[derive(Default)]
pub(crate) struct Events<'a> {
    pub signal: Option<&'a Event>,
    pub waits: Vec<&'a Event>,
}

type EventHandle = *mut <Event as Object>::Opaque;
type EventArguments<Rest> = (CArgument<EventHandle>, Pair<u32, *mut EventHandle, Rest>);

impl<Rest> Take<EventArguments<Rest>> for Events<'_> {
    type Rest = Rest;

    unsafe fn take((signal, waits): EventArguments<Rest>) -> Result<(Self, Rest)> {
        let (count, (handles, _)) = &waits;
        ensure!(
            count.value == 0 || !handles.value.is_null(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{} is {} but {} is null",
            count.name,
            count.value,
            handles.name
        );
        // SAFETY: the caller's promise.
        let (signal, (waits, rest)) = unsafe { (FromC::from_c(signal)?, Vec::take(waits)?) };
        Ok((Self { signal, waits }, rest))
    }
}

/// A query that a program makes twice: for the number of items, then for the items.
pub(crate) struct Enumeration<'a, T> {
    count: &'a mut u32,
    room: &'a mut [T],
}

impl<'a, T> Enumeration<'a, T> {
    /// Answers that there are `total` items, and gives those that are to be filled in.
    pub fn of(self, total: usize) -> &'a mut [T] {
        let given = self.room.len().min(total);
        *self.count = if self.room.is_empty() { total } else { given } as u32;
        &mut self.room[..given]
    }

    pub fn answer(self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) {
        let items = items.into_iter();
        for (place, item) in self.of(items.len()).iter_mut().zip(items) {
            *place = item;
        }
    }
}

/// # Safety
///
/// A pointer that is not null is valid for `count` elements during `'a`.
unsafe fn room<'a, T>(pointer: *mut T, count: usize) -> &'a mut [T] {
    if pointer.is_null() {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(pointer, count) }
}

impl<T, Rest> Take<Pair<*mut u32, *mut T, Rest>> for Enumeration<'_, T> {
    type Rest = Rest;

    unsafe fn take((count, (items, rest)): Pair<*mut u32, *mut T, Rest>) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise.
        unsafe {
            let count = <&mut u32>::from_c(count)?;
            let room = room(items.value, *count as usize);
            Ok((Self { count, room }, rest))
        }
    }
}

/// A query that a program makes twice: for a size, then for the bytes.
pub(crate) struct OutBytes<'a> {
    size: &'a mut usize,
    room: &'a mut [u8],
}

impl OutBytes<'_> {
    pub fn answer(self, bytes: &[u8]) -> Result<()> {
        let (needed, room) = (bytes.len(), self.room.len());
        *self.size = needed;
        if room > 0 {
            ensure!(
                needed <= room,
                ZE_RESULT_ERROR_INVALID_SIZE,
                "the buffer holds {room} of {needed} bytes"
            );
            self.room[..needed].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// Unlike bytes, text is cut to fit.
    pub fn answer_text(self, text: &str) {
        copy_text(text, bytemuck::cast_slice_mut(self.room));
        *self.size = match self.room.len() {
            0 => text.len() + 1,
            room => room.min(text.len() + 1),
        };
    }
}

impl<T, Rest> Take<Pair<*mut usize, *mut T, Rest>> for OutBytes<'_> {
    type Rest = Rest;

    unsafe fn take((size, (bytes, rest)): Pair<*mut usize, *mut T, Rest>) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise.
        unsafe {
            let size = <&mut usize>::from_c(size)?;
            let room = room(bytes.value.cast(), *size);
            Ok((Self { size, room }, rest))
        }
    }
}

/// A kernel's argument: a size, with or without that many bytes.
pub(crate) struct ArgumentValue<'a> {
    pub size: usize,
    pub bytes: Option<&'a [u8]>,
}

impl ArgumentValue<'_> {
    /// # Safety
    ///
    /// A pointer that is not null is valid for `size` bytes while the result is used.
    pub unsafe fn new(size: usize, pointer: *const c_void) -> Self {
        let given = !pointer.is_null();
        // SAFETY: the caller's promise.
        let bytes = given.then(|| unsafe { slice::from_raw_parts(pointer.cast(), size) });
        Self { size, bytes }
    }
}

impl<Rest> Take<Pair<usize, *const c_void, Rest>> for ArgumentValue<'_> {
    type Rest = Rest;

    unsafe fn take(list: Pair<usize, *const c_void, Rest>) -> Result<(Self, Rest)> {
        let (size, (pointer, rest)) = list;
        // SAFETY: the caller's promise.
        Ok((unsafe { Self::new(size.value, pointer.value) }, rest))
    }
}

/// One side of a copy between regions.
pub(crate) struct PitchedRegion {
    pub start: Address,
    pub region: ze_copy_region_t,
    pub row_pitch: u32,
    pub slice_pitch: u32,
}

type RegionArguments<Start, Rest> = Pair<Start, *const ze_copy_region_t, Pair<u32, u32, Rest>>;

macro_rules! pitched_region {
    ($($start:ty),*) => {
        $(impl<Rest> Take<RegionArguments<$start, Rest>> for PitchedRegion {
            type Rest = Rest;

            unsafe fn take(list: RegionArguments<$start, Rest>) -> Result<(Self, Rest)> {
                let (start, (region, (row_pitch, (slice_pitch, rest)))) = list;
                // SAFETY: the caller's promise.
                let (start, &region) = unsafe { (Address::from_c(start)?, <&_>::from_c(region)?) };
                let (row_pitch, slice_pitch) = (row_pitch.value, slice_pitch.value);
                Ok((Self { start, region, row_pitch, slice_pitch }, rest))
            }
        })*
    };
}

pitched_region!(*const c_void, *mut c_void);
