//! Why a module cannot be read, compiled or launched.

/// Why a module cannot be read, compiled or launched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("malformed SPIR-V: {0}")]
    Malformed(String),
    #[error("unsupported in SPIR-V: {0}")]
    Unsupported(String),
    #[error("{what} exceeds the limit of {limit}")]
    Limit { what: String, limit: u64 },
    #[error("the module imports `{0}`, which nothing defines")]
    Unresolved(String),
    #[error("the module has no kernel named `{0}`")]
    NoSuchKernel(String),
    #[error("kernel `{kernel}`: {problem}")]
    Argument { kernel: String, problem: String },
    #[error("bug in zerun's compiler: {0}")]
    Internal(String),
}

impl Error {
    /// The same error, with the name of the kernel that it was found in.
    pub(crate) fn in_kernel(self, name: &str) -> Self {
        self.found_in(&format!("kernel `{name}`"))
    }

    pub(crate) fn found_in(self, place: &str) -> Self {
        let placed = |what| format!("{what}, in {place}");
        match self {
            Self::Malformed(what) => Self::Malformed(placed(what)),
            Self::Unsupported(what) => Self::Unsupported(placed(what)),
            Self::Internal(what) => Self::Internal(placed(what)),
            Self::Limit { what, limit } => Self::Limit {
                what: format!("in {place}, {what}"),
                limit,
            },
            other => other,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

macro_rules! malformed {
    ($($text:tt)*) => { $crate::Error::Malformed(format!($($text)*)) };
}

macro_rules! unsupported {
    ($($text:tt)*) => { $crate::Error::Unsupported(format!($($text)*)) };
}

pub(crate) use {malformed, unsupported};

pub(crate) fn check_limit(what: &str, amount: u64, limit: u64) -> Result<()> {
    if amount > limit {
        let what = format!("{what} ({amount})");
        return Err(Error::Limit { what, limit });
    }
    Ok(())
}
