//! Reading and writing buffers from the host, which first waits for conflicting commands.

use bytemuck::Pod;
use zerun_core::Access;

use crate::Buffer;
use crate::error::{Error, Result, invalid};

/// Each of these waits for the submitted commands that conflict with it. Slices of one buffer
/// count as that buffer.
impl Buffer {
    /// Overwrites it with `data`, which must be just as long.
    pub fn write<T: Pod>(&self, data: &[T]) -> Result<()> {
        self.check_length(size_of_val(data))?;
        // SAFETY: the host has the buffer to itself.
        Ok(self
            .to(Access::Overwrite)
            .on_host(|| unsafe { self.upload(data) })??)
    }

    /// Copies it into `data`, which must be just as long.
    pub fn read<T: Pod>(&self, data: &mut [T]) -> Result<()> {
        self.check_length(size_of_val(data))?;
        // SAFETY: nothing writes the buffer meanwhile.
        Ok(self
            .to(Access::Read)
            .on_host(|| unsafe { self.download(data) })??)
    }

    /// A copy of its contents.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let mut data = self.zeros()?;
        self.read(&mut data)?;
        Ok(data)
    }

    /// Lets `body` read the contents: in place if the host can reach them, else in a copy.
    ///
    /// Submitting a command that writes this buffer is an error inside `body`, and on other threads
    /// it waits for `body` to return.
    pub fn view<T: Pod, R>(&self, body: impl FnOnce(&[T]) -> R) -> Result<R> {
        let in_place = self.in_place::<T>()?;
        self.to(Access::Read).on_host(|| {
            if let Some(contents) = in_place {
                // SAFETY: the memory is live, aligned and initialised, and nothing writes it.
                return Ok(body(unsafe { &*contents }));
            }
            let mut copy = self.zeros()?;
            // SAFETY: nothing writes the buffer meanwhile.
            unsafe { self.download(&mut copy) }?;
            Ok(body(&copy))
        })?
    }

    /// Lets `body` change the contents: in place if the host can reach them, else in a copy that is
    /// then written back.
    ///
    /// Any other use of this buffer is an error inside `body`, and on other threads it waits for
    /// `body` to return.
    pub fn update<T: Pod, R>(&self, body: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        let in_place = self.in_place::<T>()?;
        self.to(Access::Write).on_host(|| {
            if let Some(contents) = in_place {
                // SAFETY: the memory is live, aligned and initialised, and the host's alone.
                return Ok(body(unsafe { &mut *contents }));
            }
            let mut copy = self.zeros()?;
            // SAFETY: the host has the buffer to itself.
            unsafe { self.download(&mut copy) }?;
            let result = body(&mut copy);
            // SAFETY: it still has.
            unsafe { self.upload(&copy) }?;
            Ok(result)
        })?
    }

    fn in_place<T: Pod>(&self) -> Result<Option<*mut [T]>> {
        let start = self.address() as *mut T;
        let is_usable = self.allocation().is_host_accessible() && start.is_aligned();
        let contents = std::ptr::slice_from_raw_parts_mut(start, self.count::<T>()?);
        Ok(is_usable.then_some(contents))
    }

    fn count<T>(&self) -> Result<usize> {
        let (bytes, each) = (self.len(), size_of::<T>());
        if each == 0 || !bytes.is_multiple_of(each) {
            let name = std::any::type_name::<T>();
            return Err(invalid!(
                "a buffer of {bytes} bytes is not a whole number of {name}"
            ));
        }
        Ok(bytes / each)
    }

    fn zeros<T: Pod>(&self) -> Result<Vec<T>> {
        let zeros = bytemuck::allocation::try_zeroed_vec(self.count::<T>()?);
        zeros.map_err(|()| {
            let bytes = self.len();
            Error::OutOfMemory(format!(
                "out of memory: cannot copy {bytes} bytes to the host"
            ))
        })
    }

    fn check_length(&self, bytes: usize) -> Result<()> {
        let ours = self.len();
        if bytes != ours {
            return Err(invalid!(
                "the data takes {bytes} bytes, but the buffer holds {ours}"
            ));
        }
        Ok(())
    }

    /// # Safety
    /// `data` is as long as the buffer, which nothing else uses.
    unsafe fn upload<T: Pod>(&self, data: &[T]) -> zerun_core::Result<()> {
        let device = self.allocation().device();
        // SAFETY: the buffer keeps its memory alive.
        unsafe { device.write(self.span().start, bytemuck::cast_slice(data)) }
    }

    /// # Safety
    /// `data` is as long as the buffer, which nothing writes.
    unsafe fn download<T: Pod>(&self, data: &mut [T]) -> zerun_core::Result<()> {
        let device = self.allocation().device();
        // SAFETY: the buffer keeps its memory alive.
        unsafe { device.read(self.span().start, bytemuck::cast_slice_mut(data)) }
    }
}
