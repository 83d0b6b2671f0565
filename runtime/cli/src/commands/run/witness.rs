//! A process beside the program, which says why if the program ends without having found a device.
//!
//! The program takes over the process of `zerun run`, and never loads the driver in that case. So
//! nobody else is left to say it. The witness leaves as soon as the driver tells it otherwise.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, io};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{PidfdFlags, getpid, pidfd_open};

use super::loader::{Loader, UNVERSIONED, VERSIONED};
use crate::terminal;

/// What the command is called when it runs as the witness, and as the process that starts that one
/// and ends. So the witness is no child of the program, which may wait for all its children.
const WITNESS: &str = "zerun-witness";
const GO_BETWEEN: &str = "zerun-witness-parent";

pub struct Witness {
    /// Of an abstract socket.
    name: String,
}

impl Witness {
    /// It gets the socket as its input, and this process's descriptor as its output.
    pub fn start(library_path: Option<OsString>) -> io::Result<Self> {
        let name = format!("zerun-{}-{}", std::process::id(), zerun_core::now());
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        again_as(GO_BETWEEN)
            .envs(library_path.map(|path| ("LD_LIBRARY_PATH", path)))
            .stdin(OwnedFd::from(socket))
            .stdout(pidfd_open(getpid(), PidfdFlags::empty())?)
            .status()?;
        Ok(Self { name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// There is no program to speak of.
    pub fn dismiss(&self) {
        let send = || {
            UnixDatagram::unbound()?
                .send_to_addr(b"leave", &SocketAddr::from_abstract_name(&self.name)?)
        };
        _ = send();
    }
}

fn again_as(role: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(role);
    command
}

/// Plays the part that this process was started for, if it is one of these.
pub fn play_role() -> bool {
    match env::args_os().next() {
        Some(name) if name == GO_BETWEEN => _ = again_as(WITNESS).spawn(),
        Some(name) if name == WITNESS => watch(),
        _ => return false,
    }
    true
}

fn watch() {
    let (socket, program) = (io::stdin(), io::stdout());
    let mut either = [
        PollFd::new(&socket, PollFlags::IN),
        PollFd::new(&program, PollFlags::IN),
    ];
    if poll(&mut either, None).is_ok() && either[0].revents().is_empty() {
        let causes: String = likely_causes()
            .iter()
            .map(|cause| format!("\n  {cause}"))
            .collect();
        terminal::note(format_args!(
            "zerun: warning: the program never found zerun's devices{causes}"
        ));
    }
}

fn likely_causes() -> Vec<String> {
    const REMEDY: &str =
        "put conda-forge's `level-zero`, or another loader from 1.20 on, on LD_LIBRARY_PATH";
    let mut causes = Vec::new();
    if let Ok(selector) = env::var("ONEAPI_DEVICE_SELECTOR") {
        causes.push(format!(
            "ONEAPI_DEVICE_SELECTOR is `{selector}`, and must admit level_zero:gpu"
        ));
    }
    let unusable = [VERSIONED, UNVERSIONED]
        .into_iter()
        .find_map(|name| match Loader::find(name) {
            None => Some(format!("there is no {name}: {REMEDY}")),
            Some(Loader {
                is_recent: false,
                path,
            }) => Some(format!(
                "the Level Zero loader {} is too old for SYCL and OpenMP: {REMEDY}",
                path.display()
            )),
            Some(_) => None,
        });
    causes.extend(unusable);
    if causes.is_empty() {
        causes.push("it did not ask Level Zero for them. SYCL needs libur_adapter_level_zero and libumf for that, \
             and OpenMP a build with -fopenmp-targets=spir64".into());
    }
    causes
}
