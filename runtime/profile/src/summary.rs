//! Where the time went, by kernel and by call.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use tracing::{Level, Metadata};
use zerun_core::{Interval, demangled};

use crate::fields::{Execution, gigabytes_per_second, nanoseconds};
use crate::table;

/// The target of the spans that are named after Level Zero's functions.
const API_TARGET: &str = "zerun::api";
/// Longer names, such as those of C++'s lambdas, lose their middle.
const NAME_CHARS: usize = 60;

#[derive(Default)]
pub(crate) struct Summary {
    /// By name and variant.
    kernels: BTreeMap<(String, String), Total>,
    calls: BTreeMap<&'static str, Total>,
    host_work: BTreeMap<&'static str, Total>,
    /// By variant.
    misaligned: BTreeMap<String, Misaligned>,
}

#[derive(Default)]
struct Total {
    count: u64,
    nanoseconds: u64,
    longest_ns: u64,
    bytes: u64,
}

/// The copies that one slower variant made, and why the largest of them was chosen.
#[derive(Default)]
struct Misaligned {
    count: u64,
    largest_bytes: u64,
    reason: String,
}

impl Summary {
    pub fn add_span(&mut self, metadata: &Metadata<'static>, times: Interval) {
        let totals = match metadata.target() {
            API_TARGET => &mut self.calls,
            _ if *metadata.level() == Level::TRACE => return,
            _ => &mut self.host_work,
        };
        totals.entry(metadata.name()).or_default().add(times, 0);
    }

    pub fn add_execution(&mut self, run: &Execution<'_>) {
        let variant = run.variant.unwrap_or_default();
        let key = (run.kernel.to_owned(), variant.to_owned());
        self.kernels
            .entry(key)
            .or_default()
            .add(run.times, run.bytes);
        if is_misaligned_copy(variant) {
            let copies = self.misaligned.entry(variant.to_owned()).or_default();
            copies.count += 1;
            if run.bytes >= copies.largest_bytes {
                (copies.largest_bytes, copies.reason) = (run.bytes, run.reason.to_owned());
            }
        }
    }
}

/// Whether an address or a pitch can have kept a copy from a faster variant.
fn is_misaligned_copy(variant: &str) -> bool {
    matches!(
        variant.split_once('.'),
        Some((_, "bytewise") | ("copy" | "box", "unaligned" | "shifted"))
    )
}

impl Total {
    fn add(&mut self, times: Interval, bytes: u64) {
        self.count += 1;
        self.nanoseconds += nanoseconds(times);
        self.longest_ns = self.longest_ns.max(nanoseconds(times));
        self.bytes = self.bytes.saturating_add(bytes);
    }

    fn cells(&self) -> [String; 4] {
        [
            self.count.to_string(),
            format!("{:.3}", self.nanoseconds as f64 / 1e6),
            format!("{:.1}", self.nanoseconds as f64 / 1e3 / self.count as f64),
            format!("{:.1}", self.longest_ns as f64 / 1e3),
        ]
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = [
            self.kernel_table(),
            span_table("Level Zero call", &self.calls),
            span_table("host work", &self.host_work),
            self.misaligned_copies(),
        ];
        let sections: Vec<String> = sections.into_iter().flatten().collect();
        f.write_str(sections.join("\n").trim_end())
    }
}

impl Summary {
    fn kernel_table(&self) -> Option<String> {
        let head = [
            "kernel", "variant", "runs", "total ms", "mean µs", "max µs", "GB/s",
        ];
        let rows = longest_first(&self.kernels)?
            .into_iter()
            .map(|((name, variant), total)| {
                let [count, sum, mean, longest] = total.cells();
                let rate = gigabytes_per_second(total.bytes, total.nanoseconds);
                let rate = rate.map_or(String::new(), |rate| format!("{rate:.1}"));
                [
                    shortened(&demangled(name)),
                    variant.clone(),
                    count,
                    sum,
                    mean,
                    longest,
                    rate,
                ]
            });
        Some(table(2, [head.map(String::from)].into_iter().chain(rows)))
    }

    fn misaligned_copies(&self) -> Option<String> {
        let line = |(variant, copies): (&String, &Misaligned)| {
            format!(
                "  {} × {variant}; in the largest, {}\n",
                copies.count, copies.reason
            )
        };
        let lines: String = self.misaligned.iter().map(line).collect();
        (!lines.is_empty()).then(|| format!("Copies that went byte-wise or misaligned:\n{lines}"))
    }
}

fn span_table(title: &str, totals: &BTreeMap<&'static str, Total>) -> Option<String> {
    let head = [title, "calls", "total ms", "mean µs", "max µs"];
    let rows = longest_first(totals)?.into_iter().map(|(name, total)| {
        let [count, sum, mean, longest] = total.cells();
        [shortened(name), count, sum, mean, longest]
    });
    Some(table(1, [head.map(String::from)].into_iter().chain(rows)))
}

/// None if there are no totals.
fn longest_first<K>(totals: &BTreeMap<K, Total>) -> Option<Vec<(&K, &Total)>> {
    let mut rows: Vec<_> = totals.iter().collect();
    rows.sort_by_key(|(_, total)| Reverse(total.nanoseconds));
    (!rows.is_empty()).then_some(rows)
}

fn shortened(name: &str) -> String {
    let mut letters: Vec<char> = name.escape_debug().collect();
    if letters.len() > NAME_CHARS {
        letters.splice(NAME_CHARS / 2..=letters.len() - NAME_CHARS / 2, ['…']);
    }
    letters.into_iter().collect()
}
