//! Builds and runs the programs of `peers/`.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use tempfile::TempDir;
use zerun::{Device, DeviceKind};

use crate::bench::TRIALS;
use crate::{Row, sycl};

pub struct Peers {
    sources: PathBuf,
    /// Holds the built programs, and the arrays that are passed to them and back.
    work: TempDir,
    threads: u32,
}

impl Peers {
    pub fn new(sources: &Path, device: &Device) -> Result<Self> {
        let folder = sources.display();
        let is_right = sources.join("peer.py").is_file();
        ensure!(
            is_right,
            "{folder} is not the folder benches/peers of zerun's source"
        );
        let on_cpu = device.kind() == DeviceKind::Cpu;
        Ok(Self {
            sources: sources.into(),
            work: tempfile::tempdir().context("cannot make a folder for the peers' files")?,
            threads: if on_cpu { device.compute_units() } else { 1 },
        })
    }

    pub fn peer(&self, file: &'static str, batch: u32) -> Peer<'_> {
        Peer {
            peers: self,
            file,
            batch,
            arguments: Vec::new(),
            build_flags: Vec::new(),
            launcher: Vec::new(),
            inputs: Vec::new(),
        }
    }
}

/// One run of a peer's program, which is Python, C++ or CUDA by its extension.
#[must_use]
pub struct Peer<'a> {
    peers: &'a Peers,
    file: &'static str,
    batch: u32,
    arguments: Vec<String>,
    build_flags: Vec<OsString>,
    launcher: Vec<OsString>,
    inputs: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Peer<'a> {
    pub fn arguments(mut self, arguments: impl IntoIterator<Item: Display>) -> Self {
        self.arguments
            .extend(arguments.into_iter().map(|word| word.to_string()));
        self
    }

    /// Gives the program an array, as a file of its bytes.
    pub fn input<T: Pod>(mut self, name: &'a str, array: &'a [T]) -> Self {
        self.inputs.push((name, bytemuck::cast_slice(array)));
        self
    }

    pub fn batch(self, batch: u32) -> Self {
        Self { batch, ..self }
    }

    pub fn build_flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.build_flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Runs a built program as the last argument of this command.
    pub fn through(mut self, launcher: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.launcher.extend(launcher.into_iter().map(Into::into));
        self
    }

    /// Adds the peer's time to `row`, once `check` has accepted the bytes of its result. A peer
    /// that cannot run is noted, as few machines have them all.
    pub fn compare(self, row: &mut Row, check: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        match self.run() {
            Ok((name, seconds, output)) => {
                check(&output).with_context(|| format!("the result of {name} differs"))?;
                row.compare(name, seconds);
            }
            Err(error) => row
                .notes
                .push(format!("{} did not run: {error:#}", self.file)),
        }
        Ok(())
    }

    /// Gives the program's name, its time and its result.
    pub fn run(&self) -> Result<(String, f64, Vec<u8>)> {
        let folder = self.peers.work.path();
        let mut command = self.command()?;
        for (name, bytes) in &self.inputs {
            fs::write(folder.join(name), bytes).with_context(|| format!("cannot write {name}"))?;
        }
        let printed = output_of(
            command
                .args(&self.arguments)
                .env("PEER_FOLDER", folder)
                .env("PEER_THREADS", self.peers.threads.to_string())
                .env("PEER_TRIALS", TRIALS.to_string())
                .env("PEER_BATCH", self.batch.to_string()),
        )?;
        let last_line = printed.lines().last().and_then(|line| line.split_once(' '));
        let (seconds, name) = last_line.context("it printed no time")?;
        Ok((
            name.into(),
            seconds.parse()?,
            fs::read(folder.join("output"))?,
        ))
    }

    fn command(&self) -> Result<Command> {
        let source = self.peers.sources.join(self.file);
        let (compiler, target) = match self.file.rsplit_once('.') {
            _ if self.file == sycl::PROGRAM => match env::var_os(sycl::BUILT) {
                Some(program) => return Ok(self.launch(program)),
                None => (sycl::compiler(), "-fsycl"),
            },
            Some((_, "cu")) => ("nvcc".into(), "-arch=native"),
            Some((_, "cpp")) => ("c++".into(), "-march=native"),
            _ => {
                let python = env::var_os("ZERUN_TEST_PYTHON").unwrap_or("python3".into());
                let mut command = Command::new(python);
                command.arg("-B").arg(source);
                return Ok(command);
            }
        };
        let program = self.peers.work.path().join(format!("{}.built", self.file));
        if !program.exists() {
            let mut build = Command::new(compiler);
            build
                .args(["-O3", "-std=c++17", target, "-o"])
                .args([&program, &source]);
            output_of(build.args(&self.build_flags))?;
        }
        Ok(self.launch(program.into()))
    }

    fn launch(&self, program: OsString) -> Command {
        let words = [&self.launcher[..], &[program]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command
    }
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().context(program.clone())?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let mut lines = complaint.lines();
        let telling = lines.clone().find(|line| line.contains("error"));
        let line = telling.or(lines.next_back()).unwrap_or_default();
        bail!("{program}: {}: {line}", output.status);
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
