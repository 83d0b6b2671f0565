//! Runs the programs of `peers/`, through the script there that knows how to build them.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use tempfile::TempDir;
use zerun::{Device, DeviceKind};

use crate::Row;
use crate::bench::TRIALS;

pub struct Peers {
    script: PathBuf,
    /// Holds the built programs, and the arrays that are passed to them and back.
    work: TempDir,
    device: String,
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
            script: sources.join("run"),
            device: device.id(),
            work: tempfile::tempdir().context("cannot make a folder for the peers' files")?,
            threads: if on_cpu { device.compute_units() } else { 1 },
        })
    }

    pub fn has_sycl(&self) -> bool {
        output_of(Command::new(&self.script).arg("--has-sycl")).is_ok()
    }

    pub fn peer(&self, file: &'static str, batch: u32) -> Peer<'_> {
        Peer {
            peers: self,
            file,
            batch,
            arguments: Vec::new(),
            inputs: Vec::new(),
        }
    }
}

/// One run of a peer's program.
#[must_use]
pub struct Peer<'a> {
    peers: &'a Peers,
    file: &'static str,
    batch: u32,
    arguments: Vec<String>,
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
        for (name, bytes) in &self.inputs {
            fs::write(folder.join(name), bytes).with_context(|| format!("cannot write {name}"))?;
        }
        let printed = output_of(
            Command::new(&self.peers.script)
                .arg(self.file)
                .args(&self.arguments)
                .env("PEER_ZERUN", env::current_exe()?)
                .env("PEER_DEVICE", &self.peers.device)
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
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().context(program.clone())?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let mut lines = complaint.lines();
        let first_error = lines.clone().find(|line| line.contains("error"));
        let line = first_error.or(lines.next_back()).unwrap_or_default();
        bail!("{program}: {}: {line}", output.status);
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
