//! `zerun builtins`

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use zerun_profile::table;

use crate::options::Options;

/// List the builtin kernels: each operation, its variants, and when each is chosen
#[derive(clap::Args)]
pub struct Builtins;

#[derive(Serialize)]
struct Report(Vec<Entry>);

#[derive(Serialize)]
struct Entry {
    operation: &'static str,
    variant: &'static str,
    module: &'static str,
    kernel: &'static str,
    chosen_when: &'static str,
}

impl Builtins {
    pub fn run(self, options: &Options) -> Result<()> {
        let entries = zerun_builtins::variants().map(|variant| Entry {
            operation: variant.operation,
            variant: variant.name,
            module: variant.module.name,
            kernel: variant.entry_point,
            chosen_when: variant.chosen_when,
        });
        options.print(&Report(entries.collect()))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![["operation", "variant", "chosen when"]];
        for variants in self.0.chunk_by(|a, b| a.operation == b.operation) {
            let mut operation = variants[0].operation;
            for entry in variants {
                rows.push([
                    std::mem::take(&mut operation),
                    entry.variant,
                    entry.chosen_when,
                ]);
            }
        }
        f.write_str(&table(3, rows.into_iter().map(|row| row.map(String::from))))
    }
}
