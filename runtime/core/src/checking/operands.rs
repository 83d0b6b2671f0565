//! What a kernel hands to the checker with each event.

use zerun_spirv::checking::Site;

use super::record::WORD_BYTES;

/// What some lanes of a sub-group tell of an event.
pub(super) struct Operands {
    pub site: Site,
    /// The site's.
    pub index: u32,
    pub sub_group: u32,
    /// A bit for each.
    pub lanes: u32,
    width: u32,
    first: u64,
    all: *const u64,
}

impl Operands {
    /// # Safety
    /// `all` holds `width` words for each operand of the event, for as long as the result lives.
    pub unsafe fn new(
        (index, site): (u32, Site),
        width: u32,
        sub_group: u32,
        lanes: u32,
        first: u64,
        all: *const u64,
    ) -> Self {
        Self {
            site,
            index,
            sub_group,
            lanes,
            width,
            first,
            all,
        }
    }

    #[inline(always)]
    pub fn get(&self, operand: u32, lane: u32) -> u64 {
        match self.site.stride {
            Some(stride) if operand == 0 => self
                .first
                .wrapping_add_signed(stride.wrapping_mul(lane.into())),
            // SAFETY: callers ask only for the operands that the event has.
            _ => unsafe { self.all.add((operand * self.width + lane) as usize).read() },
        }
    }

    /// Whether the lanes have no gaps, and their addresses are those of adjacent runs of 1, 2, 4 or more words.
    #[inline]
    pub fn is_row_of_words(&self, bytes: u64) -> bool {
        let (first, last) = (self.lanes.trailing_zeros(), self.lanes.ilog2());
        let start = self.get(0, first);
        let follows =
            |lane: u32| self.get(0, lane) == start.wrapping_add(bytes * u64::from(lane - first));
        bytes.is_power_of_two()
            && (start | bytes).is_multiple_of(WORD_BYTES)
            && last - first + 1 == self.lanes.count_ones()
            && self.site.stride.map_or_else(
                || (first..last + 1).all(follows),
                |stride| stride == bytes as i64,
            )
    }

    pub fn each_lane(&self) -> impl Iterator<Item = u32> + use<> {
        set_bits(self.lanes)
    }

    /// The work-item's index in its group.
    pub fn item(&self, lane: u32) -> u32 {
        self.sub_group * self.width + lane
    }
}

pub(super) fn set_bits(mut bits: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(lowest)
    })
}
