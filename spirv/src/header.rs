//! What a kernel is told of its launch, before its own parameters.

use std::mem::offset_of;

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Header {
    pub group_size: [u32; 3],
    pub dimensions: u32,
    pub group_count: [u32; 3],
    /// On a CPU, where the sub-groups' states start in the workspace.
    pub state_offset: u32,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub globals: u64,
    pub print_buffer: u64,
    pub first_group: [u32; 3],
    /// The work-items in a group.
    pub group_items: u32,
    pub trap_flag: u64,
    pub checker: u64,
    pub root_barrier: u64,
}

pub const BYTES: u32 = size_of::<Header>() as u32;

pub const GROUP_SIZE: u32 = offset_of!(Header, group_size) as u32;
pub const DIMENSIONS: u32 = offset_of!(Header, dimensions) as u32;
pub const GROUP_COUNT: u32 = offset_of!(Header, group_count) as u32;
pub const STATE_OFFSET: u32 = offset_of!(Header, state_offset) as u32;
pub const GLOBAL_OFFSET: u32 = offset_of!(Header, global_offset) as u32;
pub const GLOBAL_SIZE: u32 = offset_of!(Header, global_size) as u32;
pub const GLOBALS: u32 = offset_of!(Header, globals) as u32;
pub const PRINT_BUFFER: u32 = offset_of!(Header, print_buffer) as u32;
pub const FIRST_GROUP: u32 = offset_of!(Header, first_group) as u32;
pub const GROUP_ITEMS: u32 = offset_of!(Header, group_items) as u32;
pub const TRAP_FLAG: u32 = offset_of!(Header, trap_flag) as u32;
pub const CHECKER: u32 = offset_of!(Header, checker) as u32;
pub const ROOT_BARRIER: u32 = offset_of!(Header, root_barrier) as u32;
