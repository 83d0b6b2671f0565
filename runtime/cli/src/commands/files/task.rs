//! One input and its output.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Result, bail};
use zerun::CommandList;
use zerun_formats::{Array, Format, Layout, Output, Role, Sample};

use super::batch::Shared;
use super::{Files, Product};
use crate::repeat::Timing;
use crate::terminal;

pub struct Task<'a> {
    pub input: &'a Path,
    pub output: Output,
    files: &'a Files<'a>,
    batch: Option<&'a Shared>,
}

impl<'a> Task<'a> {
    pub(super) fn new(
        files: &'a Files<'a>,
        index: usize,
        batch: Option<&'a Shared>,
    ) -> Result<Self> {
        let (input, output) = &files.pairs[index];
        Ok(Self {
            input,
            output: Output::new(output)?.encoding(files.arguments.encoding()),
            files,
            batch,
        })
    }

    /// Shows what is being done, unless a batch shows how far it is.
    pub fn progress(&self, stage: impl Display) {
        if self.batch.is_none() {
            terminal::progress(stage);
        }
    }

    /// Prints a remark about `file`. A batch prints each remark for the first file only.
    pub fn note(&self, file: &Path, remark: &str) {
        match self.batch {
            None => terminal::note(format_args!("note: {} {remark}", file.display())),
            Some(batch) if batch.is_new(remark) => terminal::note(format_args!(
                "note: {} {remark} (not repeated for other files)",
                file.display()
            )),
            Some(_) => {}
        }
    }

    pub fn read(&self, role: Role) -> Result<Array> {
        let array = self.read_like_input(self.input, role)?;
        self.admit(&array, self.files.product == Product::Edit)?;
        Ok(array)
    }

    /// Reads another file whose axes are those of the input.
    pub fn read_like_input(&self, path: &Path, role: Role) -> Result<Array> {
        self.progress(format_args!("Reading {}", path.display()));
        let names = self.files.arguments.axes.input_axes.as_ref();
        Ok(zerun_formats::read_as(path, role, names)?)
    }

    /// Checks that the output spares the files of `array`, and notes how much memory it takes.
    pub fn admit(&self, array: &Array, may_replace_it: bool) -> Result<()> {
        if let Some(batch) = self.batch {
            batch.note_samples(array.layout().count());
        }
        Ok(self
            .output
            .spare(&array.files()[usize::from(may_replace_it)..])?)
    }

    /// Checks that the output can hold `layout`, and that nothing is lost if it replaces the input.
    pub fn check(&self, layout: &Layout) -> Result<()> {
        self.output.check(layout)?;
        let mut losses = self.output.losses(layout);
        losses.extend((self.output.format() == Format::Jpeg).then_some("detail"));
        if self.output.replaces(self.input) && !losses.is_empty() {
            let (name, lost) = (self.input.display(), listed(&losses));
            bail!("{name}: writing over it would lose {lost}; choose another name");
        }
        Ok(())
    }

    /// Runs `list` once, or as often as `--repeat` asks.
    pub fn run(&self, list: &CommandList) -> Result<Option<Timing>> {
        let queue = list.device().queue()?;
        Ok(match self.batch {
            Some(_) => queue.run(list).map(|()| None),
            None => self.files.arguments.repeat.run(|| queue.run(list)),
        }?)
    }

    pub fn write<T: Sample>(&self, layout: &Layout, samples: &[T]) -> Result<()> {
        self.progress(format_args!("Writing {}", self.output.path().display()));
        self.output.write(layout, samples)?;
        let losses = self.output.losses(layout);
        if !losses.is_empty() {
            self.note(
                self.output.path(),
                &format!("does not keep {}", listed(&losses)),
            );
        }
        Ok(())
    }
}

fn listed(items: &[&str]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}
