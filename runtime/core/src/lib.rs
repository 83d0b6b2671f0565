//! zerun's engine: Level Zero's semantics on raw addresses, and the back ends.
