//! Shows the `tiff` crate each page as plain samples in whole tiles, by overriding a few tags.
//!
//! The crate refuses palette pages, inverts white-is-zero ones and drops the extra samples of RGB
//! ones, but leaves black-is-zero pages alone. It fails on some LZW tiles at the right edge and
//! misplaces planar tiles at the bottom, but decodes whole tiles rightly. It refuses samples of 9
//! to 15 bits, but decodes the same rows as single bits.

use std::io::{self, Read, Seek, SeekFrom};

use tiff::tags::{Tag, Type};

use crate::input::Input;

pub(super) struct Plain {
    input: Input,
    position: u64,
    big_endian: bool,
    big_tiff: bool,
    /// Offsets in the file, and the bytes that are read in place of those there.
    patches: Vec<(u64, u8)>,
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
            patches: Vec::new(),
        })
    }

    pub fn length(&self) -> u64 {
        self.input.bytes
    }

    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    pub fn restore_tags(&mut self) {
        self.patches.clear();
    }

    /// Gives tags of the directory at `offset` other values, until the next call.
    pub fn override_tags(&mut self, offset: u64, values: &[(Tag, u32)]) -> io::Result<()> {
        let (count_bytes, field_bytes) = if self.big_tiff { (8, 8) } else { (2, 4) };
        self.patches.clear();
        self.seek(SeekFrom::Start(offset))?;
        for _ in 0..self.read_number(count_bytes)? {
            let tag = Tag::from_u16_exhaustive(self.read_number(2)? as u16);
            if let Some(&(_, value)) = values.iter().find(|(wanted, _)| *wanted == tag) {
                let long = self.encode(Type::LONG.to_u16().into(), 2);
                let entry = [
                    long,
                    self.encode(1, field_bytes),
                    self.encode(value.into(), 4),
                ];
                self.patches.extend((self.position..).zip(entry.concat()));
            }
            self.read_exact(&mut [0; 18][..2 + 2 * field_bytes])?;
        }
        Ok(())
    }

    fn encode(&self, number: u64, size: usize) -> Vec<u8> {
        if self.big_endian {
            number.to_be_bytes()[8 - size..].to_vec()
        } else {
            number.to_le_bytes()[..size].to_vec()
        }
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
        let range = self.position..self.position + count as u64;
        let first = self
            .patches
            .partition_point(|&(offset, _)| offset < range.start);
        for &(offset, byte) in self.patches[first..]
            .iter()
            .take_while(|(at, _)| range.contains(at))
        {
            buffer[(offset - range.start) as usize] = byte;
        }
        self.position = range.end;
        Ok(count)
    }
}

impl Seek for Plain {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.input.reader.seek(to)?;
        Ok(self.position)
    }
}
