use super::SlotRange;

/// A set of hash slots, kept as ascending ranges that neither touch nor overlap.
///
/// ```
/// use trimtab_sdk::slots::SlotSet;
///
/// let mut slots = SlotSet::range(0, 99).without(&SlotSet::range(10, 89));
/// assert_eq!(slots.take_highest(15), SlotSet::range(5, 9).with(&SlotSet::range(90, 99)));
/// assert_eq!(slots.len(), 5);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlotSet(Vec<SlotRange>);

fn width(range: SlotRange) -> u32 {
    u32::from(range.last - range.first) + 1
}

impl SlotSet {
    /// The slots in any of `ranges`, which may come in any order.
    pub fn new(ranges: &[SlotRange]) -> Self {
        let mut ranges = ranges.to_vec();
        ranges.retain(|range| range.first <= range.last);
        ranges.sort_unstable_by_key(|range| range.first);
        ranges.dedup_by(|next, kept| {
            let joins = next.first <= kept.last.saturating_add(1);
            if joins {
                kept.last = kept.last.max(next.last);
            }
            joins
        });
        Self(ranges)
    }

    /// The slots from `first` to `last`, both included.
    pub fn range(first: u16, last: u16) -> Self {
        Self::new(&[SlotRange { first, last }])
    }

    /// How many slots it holds.
    pub fn len(&self) -> u32 {
        self.0.iter().copied().map(width).sum()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its slots, ascending.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        self.0.iter().flat_map(|range| range.first..=range.last)
    }

    /// The slots in either set.
    pub fn with(&self, other: &Self) -> Self {
        Self::new(&[self.0.as_slice(), &other.0].concat())
    }

    /// The slots that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        let mut kept = Vec::new();
        for range in &self.0 {
            let mut next = Some(range.first);
            let holes = &other.0[other.0.partition_point(|hole| hole.last < range.first)..];
            for hole in holes.iter().take_while(|hole| hole.first <= range.last) {
                if let Some(first) = next.filter(|&first| first < hole.first) {
                    kept.push(SlotRange { first, last: hole.first - 1 });
                }
                next = hole.last.checked_add(1);
            }
            if let Some(first) = next.filter(|&first| first <= range.last) {
                kept.push(SlotRange { first, last: range.last });
            }
        }
        Self(kept)
    }

    /// Removes and returns its `count` lowest slots, or all if it has fewer.
    pub fn take_lowest(&mut self, count: u32) -> Self {
        let mut left = count;
        let mut taken = Vec::new();
        for &range in &self.0 {
            let Some(extra) = left.min(width(range)).checked_sub(1) else { break };
            taken.push(SlotRange { first: range.first, last: range.first + extra as u16 });
            left -= extra + 1;
        }
        let taken = Self(taken);
        *self = self.without(&taken);
        taken
    }

    /// Removes and returns its `count` highest slots, or all if it has fewer.
    pub fn take_highest(&mut self, count: u32) -> Self {
        let rest = self.take_lowest(self.len().saturating_sub(count));
        std::mem::replace(self, rest)
    }
}

impl From<SlotSet> for Vec<SlotRange> {
    fn from(set: SlotSet) -> Self {
        set.0
    }
}

impl FromIterator<u16> for SlotSet {
    fn from_iter<I: IntoIterator<Item = u16>>(slots: I) -> Self {
        Self::new(&slots.into_iter().map(|slot| SlotRange { first: slot, last: slot }).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_set_of_single_slots() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut draw = || (0..random.usize(..40)).map(|_| random.u16(..48)).collect::<BTreeSet<_>>();
            let (a, b) = (draw(), draw());
            let set = |slots: &BTreeSet<u16>| slots.iter().copied().collect::<SlotSet>();
            assert_eq!(set(&a).with(&set(&b)), set(&(&a | &b)));
            assert_eq!(set(&a).without(&set(&b)), set(&(&a - &b)));
            assert_eq!(set(&a).len() as usize, a.len());

            let count = b.len();
            assert_eq!(set(&a).take_lowest(count as u32), a.iter().copied().take(count).collect());
            assert_eq!(set(&a).take_highest(count as u32), a.iter().copied().rev().take(count).collect());
        }
    }
}
