//! A plan's tables as launches, for lists beside which nothing can be uploaded.

use super::variants::WRITE_TABLE;
use crate::{Argument, Launch, Plan};

/// The size and the number of the vectors that `tables.cl` takes.
const VECTOR_BYTES: usize = 64;
const VECTORS: usize = 15;
const PART_BYTES: usize = VECTOR_BYTES * VECTORS;

impl Plan {
    /// Pads the tables, and gives launches that write them to where [`Argument::Table`] points.
    /// Those may run in any order, and must have ended before the plan's own start.
    ///
    /// The bytes travel as arguments. So nothing waits for an upload, and no copy of them has to
    /// live for as long as the list might run.
    pub fn table_writes(&mut self) -> Vec<Launch> {
        let padded_bytes = self.tables.len().next_multiple_of(PART_BYTES);
        self.tables.resize(padded_bytes, 0);
        let parts = (0..)
            .step_by(PART_BYTES)
            .zip(self.tables.chunks(PART_BYTES));
        parts.map(|(offset, part)| write(offset, part)).collect()
    }

    /// As [`Plan::table_writes`], but the tables become a part of the scratch memory.
    pub fn move_tables_to_scratch(&mut self) -> Vec<Launch> {
        let mut writes = self.table_writes();
        if writes.is_empty() {
            return writes;
        }
        let bytes = std::mem::take(&mut self.tables).len() as u64;
        let start = self.add_scratch(bytes);
        let launches = writes.iter_mut().chain(&mut self.launches);
        for argument in launches.flat_map(|launch| &mut launch.arguments) {
            if let Argument::Table(offset) = *argument {
                *argument = Argument::Scratch(start + offset);
            }
        }
        writes
    }
}

fn write(offset: u64, part: &[u8]) -> Launch {
    let vectors = part
        .chunks(VECTOR_BYTES)
        .map(|it| Argument::Value(it.into()));
    Launch {
        variant: &WRITE_TABLE,
        reason: String::new(),
        constants: Vec::new(),
        group_size: [1; 3],
        group_count: [1; 3],
        arguments: [Argument::Table(offset)]
            .into_iter()
            .chain(vectors)
            .collect(),
        traffic_bytes: PART_BYTES as u64,
    }
}
