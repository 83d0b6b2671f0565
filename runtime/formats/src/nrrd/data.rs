//! The samples of an NRRD file: which files hold them, and how they are encoded.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::header::Header;
use super::parse;
use crate::error::{DEFLATE_EXPANSION, Problem, Result, check_promise, malformed, unsupported};
use crate::input::Input;
use crate::sample::{StoredScalar, with_sample};
use crate::{Sample, Scalar};

const MAX_FILES: usize = 1 << 20;
/// A block of some 32 bytes can hold 45 MB of one value.
const BZIP2_EXPANSION: u64 = 1_500_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Raw,
    Text,
    Hex,
    Gzip,
    Bzip2,
}

/// What all of a header's data files have in common.
struct Storage {
    encoding: Encoding,
    sample_type: Scalar,
    big_endian: bool,
    /// The length of the header if the data is attached to it, else 0.
    start: u64,
    line_skip: u64,
    /// -1 means that the samples are the last bytes.
    byte_skip: i64,
    /// The size of one file's samples.
    bytes: usize,
}

/// A reader of the samples, which moves from each file to the next.
pub(super) struct Data {
    storage: Storage,
    later_files: std::vec::IntoIter<PathBuf>,
    path: PathBuf,
    stream: Box<dyn BufRead>,
    unread: usize,
}

impl Data {
    /// Checks that the files are there and are long enough for `bytes` bytes of samples.
    pub fn open(header: &Header, path: &Path, sample_type: Scalar, bytes: usize) -> Result<Self> {
        let (files, start) = match header.get("data file") {
            Some(field) => (data_files(field, &header.listed_files, path)?, 0),
            None => (vec![path.to_owned()], header.bytes),
        };
        if files.is_empty() || !bytes.is_multiple_of(files.len() * sample_type.size()) {
            return Err(malformed!(
                "its samples do not divide among {} data files",
                files.len()
            ));
        }
        let storage = Storage::new(header, sample_type, start, bytes / files.len())?;
        for file in &files {
            storage
                .open(file)
                .map_err(|problem| storage.blame(problem, file))?;
        }
        Ok(Self {
            storage,
            later_files: files.into_iter(),
            path: PathBuf::new(),
            stream: Box::new(io::empty()),
            unread: 0,
        })
    }

    /// The files that are still to be read, unless the data is attached to the header.
    pub fn detached_files(&self) -> Vec<PathBuf> {
        match self.storage.start {
            0 => self.later_files.as_slice().to_vec(),
            _ => Vec::new(),
        }
    }

    pub fn read(&mut self, mut block: &mut [u8]) -> Result<()> {
        while !block.is_empty() {
            let done = self.read_some(block);
            block =
                &mut block[done.map_err(|problem| self.storage.blame(problem, &self.path))?..];
        }
        Ok(())
    }

    fn read_some(&mut self, block: &mut [u8]) -> Result<usize> {
        if self.unread == 0 {
            self.path = self.later_files.next().expect("the files hold all samples");
            self.stream = self.storage.stream(&self.path)?;
            self.unread = self.storage.bytes;
        }
        let bytes = block.len().min(self.unread);
        self.storage.decode(&mut self.stream, &mut block[..bytes])?;
        self.unread -= bytes;
        if self.unread == 0 {
            // Reaching the end of compressed data verifies its checksum.
            self.stream.fill_buf()?;
        }
        Ok(bytes)
    }
}

impl Storage {
    fn new(header: &Header, sample_type: Scalar, start: u64, bytes: usize) -> Result<Self> {
        let encoding = match header.required("encoding")?.to_ascii_lowercase().as_str() {
            "raw" => Encoding::Raw,
            "ascii" | "text" | "txt" => Encoding::Text,
            "hex" => Encoding::Hex,
            "gzip" | "gz" => Encoding::Gzip,
            "bzip2" | "bz2" => Encoding::Bzip2,
            other => return Err(unsupported!("the NRRD encoding '{other}'")),
        };
        let big_endian = if encoding == Encoding::Text || sample_type.size() == 1 {
            cfg!(target_endian = "big")
        } else {
            match header.required("endian")?.to_ascii_lowercase().as_str() {
                "big" => true,
                "little" => false,
                other => return Err(malformed!("'endian' is '{other}', not 'big' or 'little'")),
            }
        };
        let (line_skip, byte_skip) = (header.number("line skip")?, header.number("byte skip")?);
        let is_text = matches!(encoding, Encoding::Text | Encoding::Hex);
        if byte_skip < if is_text { 0 } else { -1 } {
            return Err(malformed!(
                "'byte skip' cannot be {byte_skip} in this encoding"
            ));
        }
        Ok(Self {
            encoding,
            sample_type,
            big_endian,
            start,
            line_skip,
            byte_skip,
            bytes,
        })
    }

    fn blame(&self, problem: Problem, file: &Path) -> Problem {
        match self.start {
            0 => Problem::DataFile(Box::new(problem.of(file))),
            _ => problem,
        }
    }

    /// Opens a file and skips its leading lines, and its leading bytes unless it is compressed.
    fn open(&self, path: &Path) -> Result<impl BufRead + use<>> {
        let Input {
            mut reader,
            bytes: length,
        } = Input::open(path)?;
        reader.seek(SeekFrom::Start(self.start))?;
        for _ in 0..self.line_skip {
            if reader.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let mut stored = length.saturating_sub(reader.stream_position()?);
        let expansion = match self.encoding {
            Encoding::Gzip => DEFLATE_EXPANSION,
            Encoding::Bzip2 => BZIP2_EXPANSION,
            plain => {
                stored -= self.skip(|| Ok(stored))?.min(stored);
                reader.seek(SeekFrom::Start(length - stored))?;
                if plain == Encoding::Text {
                    self.sample_type.size() as u64
                } else {
                    1
                }
            }
        };
        check_promise(self.bytes, stored, expansion)?;
        Ok(reader)
    }

    /// The bytes to skip in data whose length `measure` can find.
    fn skip(&self, measure: impl FnOnce() -> Result<u64>) -> Result<u64> {
        u64::try_from(self.byte_skip).or_else(|_| Ok(measure()?.saturating_sub(self.bytes as u64)))
    }

    /// A file's data from its first sample on, decompressed.
    fn stream(&self, path: &Path) -> Result<Box<dyn BufRead>> {
        let decompress = || -> Result<Box<dyn Read>> {
            let file = self.open(path)?;
            Ok(match self.encoding {
                Encoding::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
                _ => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
            })
        };
        if !matches!(self.encoding, Encoding::Gzip | Encoding::Bzip2) {
            return Ok(Box::new(self.open(path)?));
        }
        let skip = self.skip(|| Ok(io::copy(&mut decompress()?, &mut io::sink())?))?;
        let mut stream = BufReader::new(decompress()?);
        io::copy(&mut stream.by_ref().take(skip), &mut io::sink())?;
        Ok(Box::new(stream))
    }

    fn decode(&self, stream: &mut dyn BufRead, samples: &mut [u8]) -> Result<()> {
        match self.encoding {
            Encoding::Text => with_sample!(self.sample_type, T => {
                let mut word = Vec::new();
                for sample in bytemuck::cast_slice_mut::<u8, T>(samples) {
                    read_word(stream, usize::MAX, &mut word)?;
                    *sample = parse_sample(&String::from_utf8_lossy(&word))?;
                }
            }),
            Encoding::Hex => {
                let mut digits = Vec::new();
                for byte in samples.iter_mut() {
                    read_word(stream, 2, &mut digits)?;
                    let digits = String::from_utf8_lossy(&digits);
                    let value = u8::from_str_radix(&digits, 16)
                        .ok()
                        .filter(|_| digits.len() == 2);
                    *byte = value.ok_or_else(|| malformed!("'{digits}' is no hexadecimal byte"))?;
                }
            }
            _ => stream.read_exact(samples)?,
        }
        self.sample_type.swap_order(self.big_endian, samples);
        Ok(())
    }
}

/// Some writers spell whole numbers as `1.0` or `1e+17`.
fn parse_sample<T: Sample>(word: &str) -> Result<T> {
    let sample = word
        .parse()
        .ok()
        .or_else(|| T::from_f64(word.parse().ok()?));
    sample.ok_or_else(|| malformed!("its sample '{word:.40}' is no {}", T::TYPE))
}

/// Reads the next run of up to `most` characters between white space or commas.
fn read_word(stream: &mut dyn BufRead, most: usize, word: &mut Vec<u8>) -> io::Result<()> {
    word.clear();
    for byte in stream.bytes() {
        match byte? {
            b',' | b' ' | b'\t'..=b'\r' if word.is_empty() => {}
            b',' | b' ' | b'\t'..=b'\r' => break,
            byte => word.push(byte),
        }
        if word.len() == most {
            break;
        }
    }
    if word.is_empty() {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(())
    }
}

/// The files that a `data file` field names: one, a list, or a numbered series.
fn data_files(field: &str, listed: &[String], header_path: &Path) -> Result<Vec<PathBuf>> {
    let words: Vec<&str> = field.split_whitespace().collect();
    let names = match words[..] {
        ["LIST"] | ["LIST", _] => listed.to_vec(),
        [pattern, first, last, step] | [pattern, first, last, step, _] if pattern.contains('%') => {
            let number = |word| parse("data file", word);
            numbered(pattern, number(first)?, number(last)?, number(step)?)?
        }
        _ => vec![field.to_owned()],
    };
    let folder = header_path.parent().unwrap_or(Path::new(""));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The names that a pattern such as `slice%03d.raw` stands for.
fn numbered(pattern: &str, first: i32, last: i32, step: i32) -> Result<Vec<String>> {
    let invalid = || malformed!("'{pattern} {first} {last} {step}' is no series of data files");
    let (prefix, rest) = pattern.split_once('%').ok_or_else(invalid)?;
    let (digits, suffix) = rest.split_once('d').ok_or_else(invalid)?;
    let width: u8 = format!("0{digits}").parse().map_err(|_| invalid())?;
    let steps = (i64::from(last) - i64::from(first)).checked_div(step.into());
    let steps = steps.filter(|&steps| steps >= 0).ok_or_else(invalid)?;
    if steps as usize >= MAX_FILES || pattern.len() > 255 {
        return Err(invalid());
    }
    let width = usize::from(width);
    let name = |index| match i64::from(first) + index * i64::from(step) {
        number if digits.starts_with('0') => format!("{prefix}{number:0width$}{suffix}"),
        number => format!("{prefix}{number:width$}{suffix}"),
    };
    Ok((0..=steps).map(name).collect())
}
