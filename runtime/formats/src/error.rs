//! Why a file cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

/// A [`Problem`] with a file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(io::Error),
    #[error("the file is cut off: {0}")]
    CutOff(String),
    #[error("the file is damaged: {0}")]
    Malformed(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("{what} is past the limit of {limit}")]
    Limit { what: String, limit: &'static str },
    #[error("there is not enough memory for its {0} bytes of samples")]
    OutOfMemory(usize),
    /// The file is sound, but not what the command can use.
    #[error("{0}")]
    Unsuitable(String),
    #[error("its data file {0}")]
    DataFile(Box<Error>),
}

impl Problem {
    pub(crate) fn of(self, path: &Path) -> Error {
        let path = path.to_owned();
        Error {
            path,
            problem: self,
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            UnexpectedEof => Self::CutOff("it ends before its data does".into()),
            InvalidData | InvalidInput if error.raw_os_error().is_none() => malformed!("{error}"),
            _ => Self::Io(error),
        }
    }
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

macro_rules! malformed {
    ($($text:tt)*) => { $crate::Problem::Malformed(format!($($text)*)) };
}

macro_rules! unsupported {
    ($($text:tt)*) => { $crate::Problem::Unsupported(format!($($text)*)) };
}

macro_rules! unsuitable {
    ($($text:tt)*) => { $crate::Problem::Unsuitable(format!($($text)*)) };
}

pub(crate) use {malformed, unsuitable, unsupported};

/// The most that one byte of Deflate data expands to.
pub(crate) const DEFLATE_EXPANSION: u64 = 1032;

/// Refuses a header that promises more than `stored` bytes can expand to.
pub(crate) fn check_promise(promised: usize, stored: u64, expansion: u64) -> Result<()> {
    if promised as u64 > stored.saturating_mul(expansion) {
        return Err(Problem::CutOff(format!(
            "its header promises {promised} bytes of samples, but it has {stored} bytes of data"
        )));
    }
    Ok(())
}
