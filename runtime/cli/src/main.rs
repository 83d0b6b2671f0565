//! The `zerun` command.

fn main() {}
