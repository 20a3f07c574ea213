//! Slots: the [`question`] that the planner is asked, and the [`pace`] at which its answer is followed.

pub mod pace;
pub mod question;

use trimtab_policy::wit::slot_planning::SlotRange;
use trimtab_valkey::Slots;

pub fn to_ranges(slots: &Slots) -> Vec<SlotRange> {
    slots.ranges().iter().map(|&(first, last)| SlotRange { first, last }).collect()
}

pub fn from_ranges(ranges: &[SlotRange]) -> Slots {
    Slots::from_ranges(ranges.iter().map(|range| (range.first, range.last)))
}
