//! A back end for the model checker, on which each piece of work does what its [`Script`] says.
//!
//! Its asynchronous stream behaves as CUDA's: work ends at any time after its start, and a fault
//! shows only in later calls, all of which then fail.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use shuttle::rand::{Rng, thread_rng};
use zerun_types::{Address, AllocationRequest, MemoryKind};

use super::{
    Backend, Marker, Memory, Program, Properties, Stream, Tracking, Transfer, Work, recover,
};
use crate::compile::ProgramSource;
use crate::error::{Error, Result, unsupported};
use crate::process::Interval;
use crate::sync::{AtomicBool, Mutex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fate {
    #[default]
    Succeeds,
    /// Starts, and later gives [`fault`].
    Faults,
    /// Ends, and only [`Stream::outcome`] gives [`trap`].
    Traps,
    /// Starting it gives [`refusal`], though it runs. The stream goes on working.
    IsRefused,
}

#[derive(Default)]
pub(crate) struct Script {
    pub fate: Fate,
    /// Starting it waits for its end, as with a copy to ordinary host memory.
    pub blocks: bool,
    /// The stream calls it brief.
    pub is_brief: bool,
    /// It does not end while this is set.
    pub is_stalled: AtomicBool,
    pub has_started: AtomicBool,
    /// Whether it ran to its end, which it does not after a fault.
    pub has_ended: AtomicBool,
    /// Called as it starts.
    pub on_start: Option<Box<dyn Fn() + Send + Sync>>,
    /// It does not end before this one, which another stream runs.
    pub follows: Option<Arc<Script>>,
}

pub(crate) fn fault() -> Error {
    Error::DeviceLost("scripted fault".into())
}

pub(crate) fn trap() -> Error {
    Error::Invalid("scripted trap".into())
}

pub(crate) fn refusal() -> Error {
    Error::Invalid("scripted refusal".into())
}

pub(crate) fn backend(is_synchronous: bool) -> Box<dyn Backend> {
    let can_follow = false;
    Box::new(Scripted {
        is_synchronous,
        can_follow,
    })
}

/// An asynchronous device whose streams wait for each other.
pub(crate) fn following_backend() -> Box<dyn Backend> {
    Box::new(Scripted {
        is_synchronous: false,
        can_follow: true,
    })
}

pub(crate) fn work(script: &Arc<Script>) -> Work {
    Work::Launch(Box::new(Arc::clone(script)))
}

struct Scripted {
    is_synchronous: bool,
    can_follow: bool,
}

impl Backend for Scripted {
    fn properties(&self) -> &Properties {
        unreachable!("queues ask for no properties")
    }

    fn free_bytes(&self) -> Option<u64> {
        None
    }

    fn allocate(&self, _: &AllocationRequest) -> Result<Memory> {
        Err(unsupported!("a scripted device has no memory"))
    }

    fn locate(&self, _: Address) -> Option<MemoryKind> {
        None
    }

    unsafe fn transfer(&self, _: &Transfer) -> Result<()> {
        Err(unsupported!("a scripted device has no memory"))
    }

    fn load(&self, _: ProgramSource) -> Result<Box<dyn Program>> {
        Err(unsupported!("a scripted device has no compiler"))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(ScriptedStream {
            is_synchronous: self.is_synchronous,
            can_follow: self.can_follow,
            progress: Arc::default(),
        }))
    }
}

struct ScriptedStream {
    is_synchronous: bool,
    can_follow: bool,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Default)]
struct Progress {
    running: VecDeque<Arc<Script>>,
    ended: usize,
    has_faulted: bool,
}

impl Progress {
    /// Lets some of the work end. The device has no thread, so it moves whenever it is looked at.
    fn advance(&mut self) -> Result<()> {
        while !self.has_faulted
            && let Some(script) = self.running.front()
            && !script.is_stalled.load(SeqCst)
            && script
                .follows
                .as_ref()
                .is_none_or(|other| other.has_ended.load(SeqCst))
            && thread_rng().gen_bool(0.4)
        {
            self.has_faulted = script.fate == Fate::Faults;
            script.has_ended.store(!self.has_faulted, SeqCst);
            self.running.pop_front();
            self.ended += 1;
        }
        if self.has_faulted {
            return Err(fault());
        }
        Ok(())
    }
}

/// The end of the first `count` pieces of work.
struct Place {
    progress: Arc<Mutex<Progress>>,
    count: usize,
    /// The last of them, unless it had ended.
    last: Option<Arc<Script>>,
}

impl ScriptedStream {
    fn end(&self) -> Place {
        let progress = self.progress.lock();
        Place {
            progress: Arc::clone(&self.progress),
            count: progress.ended + progress.running.len(),
            last: progress.running.back().cloned(),
        }
    }
}

impl Stream for ScriptedStream {
    fn is_synchronous(&self) -> bool {
        self.is_synchronous
    }

    fn waits_for(&self, work: &Work) -> bool {
        script_of(work).is_some_and(|script| script.blocks)
    }

    fn is_brief(&self, work: &Work) -> bool {
        script_of(work).is_some_and(|script| script.is_brief && !script.is_stalled.load(SeqCst))
    }

    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        self.progress.lock().advance()?;
        if let Some(script) = script_of(work) {
            script.has_started.store(true, SeqCst);
            if let Some(on_start) = &script.on_start {
                on_start();
            }
            self.progress.lock().running.push_back(Arc::clone(script));
            if self.is_synchronous || script.blocks {
                self.drain(true)?;
            }
            if script.fate == Fate::IsRefused {
                return Err(refusal());
            }
        }
        let has_marker = !self.is_synchronous && tracking != Tracking::None;
        Ok(has_marker.then(|| Arc::new(self.end()) as _))
    }

    fn can_follow(&self) -> bool {
        self.can_follow
    }

    fn follow(&self, marker: &dyn Marker) -> Result<()> {
        let place: &Place = (marker as &dyn Any).downcast_ref().unwrap();
        let follows = place.last.clone();
        let wait = Arc::new(Script {
            follows,
            ..Script::default()
        });
        self.progress.lock().running.push_back(wait);
        Ok(())
    }

    fn drain(&self, block: bool) -> Result<bool> {
        self.end().reach(block)
    }

    fn outcome(&self, work: &Work) -> Result<()> {
        match script_of(work) {
            Some(script) if script.fate == Fate::Traps => Err(trap()),
            _ => Ok(()),
        }
    }
}

fn script_of(work: &Work) -> Option<&Arc<Script>> {
    match work {
        Work::Launch(launch) => recover(launch).ok(),
        _ => None,
    }
}

impl Marker for Place {
    fn reach(&self, block: bool) -> Result<bool> {
        loop {
            let mut progress = self.progress.lock();
            progress.advance()?;
            let is_reached = progress.ended >= self.count;
            drop(progress);
            if is_reached || !block {
                return Ok(is_reached);
            }
            shuttle::thread::yield_now();
        }
    }

    fn times(&self) -> Result<Option<Interval>> {
        Ok(None)
    }
}
