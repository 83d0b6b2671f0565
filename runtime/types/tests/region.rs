use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zerun_types::{Address, Error, Region, Span, View};

fn view(offset: u64, row_pitch: u64, slice_pitch: u64) -> View {
    View {
        memory: Span::unbounded(Address(0x1000)),
        offset,
        row_pitch,
        slice_pitch,
    }
}

fn small_region() -> impl Strategy<Value = Region> {
    let extent = [0..5u64, 1..6u64, 1..4u64];
    (0..40u64, extent, 0..12u64, 0..20u64).prop_map(|(offset, extent, row_pad, slice_pad)| {
        let row_pitch = extent[0] + row_pad;
        let view = view(offset, row_pitch, row_pitch * extent[1] + slice_pad);
        Region::new("the box", view, 1, extent).unwrap()
    })
}

fn addresses(region: &Region) -> BTreeSet<u64> {
    let [width, rows, slices] = region.extent();
    let mut addresses = BTreeSet::new();
    for z in 0..slices {
        for y in 0..rows {
            let row = region.start().0 + z * region.slice_pitch() + y * region.row_pitch();
            addresses.extend(row..row + width);
        }
    }
    addresses
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn overlap_is_exact(first in small_region(), second in small_region()) {
        let shared = addresses(&first).intersection(&addresses(&second)).next().copied();
        let reported = match first.check_apart(&second) {
            Err(Error::Overlap { address, .. }) => Some(address.0),
            _ => None,
        };
        prop_assert_eq!(reported, shared);
    }

    #[test]
    fn huge_numbers_never_wrap(shifts in [0..64u32, 0..64, 0..64, 0..64, 0..64, 0..64]) {
        let [offset, row_pitch, slice_pitch, w, h, d] = shifts.map(|shift| u64::MAX >> shift >> 1);
        let view = view(offset, row_pitch, slice_pitch);
        if let Ok(region) = Region::new("the box", view, 16, [w, h, d]) {
            prop_assert!(region.start().0.checked_add(region.hull().bytes).is_some());
            prop_assert!(region.bytes() <= region.hull().bytes);
        }
    }
}

#[test]
fn interleaved_columns_are_told_apart_at_once() {
    let column = |offset| Region::new("a column", view(offset, 2, 0), 1, [1, 1 << 50, 1]).unwrap();
    assert_eq!(column(0).check_apart(&column(1)), Ok(()));
    assert!(column(0).check_apart(&column(2)).is_err());
}

#[test]
fn the_last_row_needs_no_padding() {
    let within = |bytes| {
        let mut view = view(1, 10, 40);
        view.memory.bytes = bytes;
        Region::new("the source", view, 3, [2, 3, 2])
    };
    assert_eq!(within(67).unwrap().hull().bytes, 66);
    assert_eq!(
        within(66).unwrap_err().to_string(),
        "the source needs 67 bytes, but its memory holds 66"
    );
}

#[test]
fn a_short_pitch_is_named() {
    let error = |view| Region::new("the map", view, 4, [5, 2, 1]).unwrap_err();
    assert_eq!(
        error(view(0, 19, 0)).to_string(),
        "the row pitch of the map is 19, but a row takes 20 bytes"
    );
    assert_eq!(
        error(view(0, 0, 39)).to_string(),
        "the slice pitch of the map is 39, but a slice takes 40 bytes"
    );
}

#[test]
fn only_pitches_that_are_used_limit_alignment() {
    let region = |extent| Region::new("the box", view(32, 68, 1001), 1, extent).unwrap();
    assert_eq!(region([16, 1, 1]).alignment(16), 16);
    assert_eq!(region([16, 2, 1]).alignment(16), 4);
    assert_eq!(region([16, 2, 2]).alignment(16), 1);
    assert_eq!(
        region([16, 2, 1]).misalignment(8).unwrap(),
        "the row pitch of the box, 68, is not a multiple of 8"
    );
}
