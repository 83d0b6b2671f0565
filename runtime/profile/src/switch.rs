//! A profiler that comes and goes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tracing::level_filters::LevelFilter;
use tracing::subscriber::Interest;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Filter};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, reload};

use crate::session::{is_profiled, log};
use crate::{Error, Profiler};

/// The global subscriber of a process that profiles only some of its time. In between, spans cost
/// next to nothing.
pub struct Switch {
    profiler: reload::Handle<Option<Profiler>, Registry>,
    is_on: IsOn,
}

impl Switch {
    pub fn install() -> Result<Self, Error> {
        let ((layer, profiler), is_on) = (reload::Layer::new(None), IsOn::default());
        let profile = tracing_subscriber::registry().with(layer.with_filter(is_on.clone()));
        _ = tracing::subscriber::set_global_default(profile.with(log()?));
        Ok(Self { profiler, is_on })
    }

    pub fn set(&self, profiler: Option<Profiler>) {
        self.is_on.0.store(profiler.is_some(), Relaxed);
        // This also asks the filter anew about every span.
        _ = self.profiler.reload(profiler);
    }
}

#[derive(Clone, Default)]
struct IsOn(Arc<AtomicBool>);

impl<S: Subscriber> Filter<S> for IsOn {
    fn enabled(&self, metadata: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        self.0.load(Relaxed) && is_profiled(metadata)
    }

    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        match self.0.load(Relaxed) && is_profiled(metadata) {
            true => Interest::always(),
            false => Interest::never(),
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        (!self.0.load(Relaxed)).then_some(LevelFilter::OFF)
    }
}
