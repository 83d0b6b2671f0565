//! The builtins, as methods of [`CommandList`](crate::CommandList). One module to a family.
