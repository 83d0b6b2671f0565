//! The extent of a launch.

/// The work-items of a launch. With no groups, it does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub global_offset: [u64; 3],
}
