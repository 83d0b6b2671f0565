//! Shows the `tiff` crate each page as plain samples.
//!
//! The crate refuses palette pages, inverts white-is-zero ones and drops extra samples of RGB ones.
//! Labels and measurements must come through unchanged, so this reader presents the page's
//! photometric interpretation as black-is-zero, for which the crate does none of that.

use std::io::{self, Read, Seek, SeekFrom};

use tiff::tags::{PhotometricInterpretation, Tag};

use crate::input::Input;

pub(super) struct Plain {
    input: Input,
    position: u64,
    big_endian: bool,
    big_tiff: bool,
    /// Where the byte lies that is presented as black-is-zero.
    patch: Option<u64>,
}

impl Plain {
    pub fn new(mut input: Input) -> io::Result<Self> {
        let mut signature = [0; 4];
        input.reader.read_exact(&mut signature)?;
        input.reader.rewind()?;
        Ok(Self {
            input,
            position: 0,
            big_endian: signature[0] == b'M',
            big_tiff: signature.contains(&43),
            patch: None,
        })
    }

    pub fn length(&self) -> u64 {
        self.input.bytes
    }

    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// Presents the page whose directory is at `offset` as black-is-zero from now on.
    pub fn present_as_plain(&mut self, offset: u64) -> io::Result<()> {
        let (count_bytes, field_bytes) = if self.big_tiff { (8, 8) } else { (2, 4) };
        self.seek(SeekFrom::Start(offset))?;
        for _ in 0..self.read_number(count_bytes)? {
            let (tag, field_type) = (self.read_number(2)?, self.read_number(2)?);
            self.read_number(field_bytes)?;
            if tag == u64::from(Tag::PhotometricInterpretation.to_u16()) {
                const LONG: u64 = 4;
                let last_byte = if field_type == LONG { 3 } else { 1 };
                self.patch = Some(self.position + if self.big_endian { last_byte } else { 0 });
                break;
            }
            self.read_number(field_bytes)?;
        }
        Ok(())
    }

    fn read_number(&mut self, size: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read_exact(&mut bytes[..size])?;
        if self.big_endian {
            bytes[..size].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }
}

impl Read for Plain {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.reader.read(buffer)?;
        let index = self
            .patch
            .and_then(|patch| patch.checked_sub(self.position));
        if let Some(byte) = index.and_then(|index| buffer[..count].get_mut(index as usize)) {
            *byte = PhotometricInterpretation::BlackIsZero.to_u16() as u8;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Plain {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.input.reader.seek(to)?;
        Ok(self.position)
    }
}
