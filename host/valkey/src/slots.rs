use std::fmt;
use std::str::FromStr;

pub const SLOT_COUNT: usize = 16_384;

/// Hash slots, as ascending ranges with both ends included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slots(Vec<(u16, u16)>);

impl Slots {
    pub fn ranges(&self) -> &[(u16, u16)] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        self.0.iter().flat_map(|&(first, last)| first..=last)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|&(first, last)| usize::from(last - first) + 1).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The slots in any of `ranges`. Reversed ranges are empty, and slots past the last are dropped.
    pub fn from_ranges(ranges: impl IntoIterator<Item = (u16, u16)>) -> Self {
        let clamp = |(first, last): (u16, u16)| (first, last.min(SLOT_COUNT as u16 - 1));
        let mut ranges: Vec<_> =
            ranges.into_iter().map(clamp).filter(|(first, last)| first <= last).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1 + 1;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }
}

impl FromIterator<u16> for Slots {
    fn from_iter<I: IntoIterator<Item = u16>>(slots: I) -> Self {
        Self::from_ranges(slots.into_iter().map(|slot| (slot, slot)))
    }
}

/// Valkey's notation: `0-99 200 300-399`.
impl FromStr for Slots {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |word: &str| {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            let range = first.parse().ok().zip(last.parse().ok());
            range.filter(|&(first, last): &(u16, u16)| first <= last && usize::from(last) < SLOT_COUNT)
        };
        let ranges = text
            .split_whitespace()
            .map(|word| range(word).ok_or(format!("{word:?} is not a range of slots")));
        Ok(Self::from_ranges(ranges.collect::<Result<Vec<_>, _>>()?))
    }
}

/// For people: the first few ranges.
impl fmt::Display for Slots {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 4;
        let range = |&(first, last): &(u16, u16)| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let shown: Vec<_> = self.0.iter().take(SHOWN).map(range).collect();
        write!(formatter, "{}{}", shown.join(" "), if self.0.len() > SHOWN { " …" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_sorted_and_joined() {
        let slots: Slots = "200 5-9 0-4 7-12 16383".parse().unwrap();
        assert_eq!((slots.to_string().as_str(), slots.len()), ("0-12 200 16383", 15));
        assert_eq!(slots.iter().collect::<Slots>(), slots);
    }

    #[test]
    fn what_is_not_a_slot_is_an_error() {
        for text in ["9-5", "16384", "-1", "a", "1-2-3"] {
            assert!(text.parse::<Slots>().is_err(), "{text}");
        }
    }
}
