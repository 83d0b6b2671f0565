//! The layer.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;
use zerun_core::{Interval, now};

use crate::fields::{Execution, Fields};
use crate::summary::Summary;
use crate::trace::Trace;
use crate::trace_file;

/// A `tracing` layer that sums up where the time went, and can write a trace for Perfetto.
///
/// It records every span and event that reaches it, a program's own too. Its memory does not grow
/// with the length of the run. Clones share one profile.
#[derive(Clone, Default)]
pub struct Profiler(Arc<Mutex<Profile>>);

#[derive(Default)]
struct Profile {
    summary: Summary,
    trace: Option<Trace>,
}

/// What is kept with each open span.
struct OpenSpan {
    fields: Fields,
    entered_ns: u64,
}

impl Profiler {
    /// A profiler that only keeps a [summary](Self::summary).
    pub fn new() -> Self {
        Self::default()
    }

    /// A profiler that also writes a trace in Chrome's JSON format to `path`, replacing an older
    /// trace. It is an error if the file holds anything else.
    pub fn with_trace(path: impl AsRef<Path>) -> io::Result<Self> {
        trace_file::clear(path.as_ref())?;
        Self::adding_to_trace(path.as_ref())
    }

    pub(crate) fn adding_to_trace(path: &Path) -> io::Result<Self> {
        let profiler = Self::new();
        profiler.0.lock().trace = Some(Trace::open(path)?);
        Ok(profiler)
    }

    /// Tables of the time so far by kernel and by call, and the copies that were not aligned. The
    /// text is for people, and its form may change.
    pub fn summary(&self) -> String {
        self.0.lock().summary.to_string()
    }

    /// Writes the rest of the trace, and gives the first error that writing it met. Whatever is
    /// recorded later is written at once. Dropping the last clone also finishes the trace.
    pub fn finish(&self) -> io::Result<()> {
        self.0.lock().trace.as_mut().map_or(Ok(()), Trace::finish)
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Profiler {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().replace(OpenSpan {
                fields,
                entered_ns: 0,
            });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        with_open_span(id, &context, |_, open| values.record(&mut open.fields));
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        with_open_span(id, &context, |_, open| open.entered_ns = now());
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        let end_ns = now();
        with_open_span(id, &context, |metadata, open| {
            let times = Interval {
                start_ns: open.entered_ns,
                end_ns,
            };
            let mut profile = self.0.lock();
            profile.summary.add_span(metadata, times);
            if let Some(trace) = &mut profile.trace {
                trace.add_span(metadata, &open.fields, times);
            }
        });
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let is_execution = event.metadata().target() == Execution::TARGET;
        let execution = is_execution.then(|| Execution::new(&fields)).flatten();
        let mut profile = self.0.lock();
        if let Some(execution) = &execution {
            profile.summary.add_execution(execution);
        }
        match (&mut profile.trace, &execution) {
            (Some(trace), Some(execution)) => trace.add_execution(execution),
            (Some(trace), None) => trace.add_instant(event.metadata(), &fields),
            (None, _) => {}
        }
    }
}

fn with_open_span<S: Subscriber + for<'a> LookupSpan<'a>>(
    id: &Id,
    context: &Context<'_, S>,
    action: impl FnOnce(&'static tracing::Metadata<'static>, &mut OpenSpan),
) {
    if let Some(span) = context.span(id)
        && let Some(open) = span.extensions_mut().get_mut::<OpenSpan>()
    {
        action(span.metadata(), open);
    }
}
