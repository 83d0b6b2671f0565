//! The log, the trace and the summary of a whole process.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::Command;

use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{EnvFilter, ParseError, dynamic_filter_fn, filter_fn};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::{Profiler, trace_file};

const LOG: &str = "ZERUN_LOG";
const TRACE: &str = "ZERUN_TRACE";
const SUMMARY: &str = "ZERUN_SUMMARY";

/// Why a process cannot be logged or traced.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{LOG}={0} is no filter: {1}")]
    Filter(String, ParseError),
    #[error("cannot write the trace {}: {}", .0.display(), .1)]
    Trace(PathBuf, io::Error),
    #[error(transparent)]
    Setting(#[from] zerun_core::Error),
}

/// What to record besides the log, which `ZERUN_LOG` asks for.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The trace that the process adds to.
    pub trace: Option<PathBuf>,
    pub summary: bool,
}

impl Settings {
    /// The settings that [`Self::pass_to`] gave this process.
    pub fn from_environment() -> Result<Self, Error> {
        let settings = zerun_core::Settings::get();
        Ok(Self {
            trace: settings.trace.clone(),
            summary: settings.summary.clone()?,
        })
    }

    /// Has the driver record `program` and all that it starts, in whatever folder they run.
    pub fn pass_to(&self, program: &mut Command) -> io::Result<()> {
        if let Some(trace) = &self.trace {
            program.env(TRACE, std::path::absolute(trace)?);
        }
        if self.summary {
            program.env(SUMMARY, "1");
        }
        Ok(())
    }

    /// Empties the trace, so that it holds only what follows. A file of another kind is an error.
    pub fn clear_trace(&self) -> Result<(), Error> {
        let Some(path) = &self.trace else {
            return Ok(());
        };
        trace_file::clear(path).map_err(|error| Error::Trace(path.clone(), error))
    }
}

/// The global subscriber of a process. If nothing is to be recorded there is none, and spans cost
/// next to nothing.
pub struct Session {
    settings: Settings,
    profiler: Option<Profiler>,
}

impl Session {
    pub fn start(settings: Settings) -> Result<Self, Error> {
        let log = log()?;
        let profiler = match &settings.trace {
            Some(path) => {
                let profiler = Profiler::adding_to_trace(path);
                Some(profiler.map_err(|error| Error::Trace(path.clone(), error))?)
            }
            None => settings.summary.then(Profiler::new),
        };
        if log.is_some() || profiler.is_some() {
            let profile = profiler
                .clone()
                .map(|layer| layer.with_filter(filter_fn(is_profiled)));
            let layers = tracing_subscriber::registry().with(log).with(profile);
            // A subscriber that is there already belongs to the program, and stays.
            _ = tracing::subscriber::set_global_default(
                layers.with(dynamic_filter_fn(|_, _| has_thread_variables())),
            );
        }
        Ok(Self { settings, profiler })
    }

    /// Prints the summary on standard error, and completes the trace.
    pub fn finish(&self) -> Result<(), Error> {
        let Some(profiler) = &self.profiler else {
            return Ok(());
        };
        if self.settings.summary {
            _ = writeln!(io::stderr(), "{}", profiler.summary());
        }
        let path = || self.settings.trace.clone().unwrap_or_default();
        profiler
            .finish()
            .map_err(|error| Error::Trace(path(), error))
    }
}

/// Whether the thread's variables are still there. The subscriber panics without its own, and exit
/// handlers, in which SYCL releases its objects, run after they have been dropped.
fn has_thread_variables() -> bool {
    thread_local!(static PROBE: Box<u8> = Box::default());
    PROBE.try_with(|_| ()).is_ok()
}

/// Events at the trace level are dumps, such as the compiler's of its IR.
pub(crate) fn is_profiled(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() || *metadata.level() <= Level::DEBUG
}

/// The layer that `ZERUN_LOG` asks for.
pub(crate) fn log<S: Subscriber + for<'a> LookupSpan<'a>>() -> Result<Option<impl Layer<S>>, Error>
{
    let Some(text) = zerun_core::Settings::get().log.clone() else {
        return Ok(None);
    };
    let filter = EnvFilter::try_new(&text).map_err(|error| Error::Filter(text, error))?;
    let log = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .log_internal_errors(false);
    Ok(Some(
        log.with_span_events(FmtSpan::CLOSE).with_filter(filter),
    ))
}
