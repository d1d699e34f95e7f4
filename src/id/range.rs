//! Comparisons, and the intervals of ids that they select.

use super::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    GreaterOrEqual,
    Greater,
}

impl Comparison {
    /// The comparison that means the same with its operands swapped.
    pub fn commuted(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Equal => Self::Equal,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Greater => Self::Less,
        }
    }

    pub fn has_lower_limit(self) -> bool {
        !matches!(self, Self::Less | Self::LessOrEqual)
    }

    pub fn has_upper_limit(self) -> bool {
        self.commuted().has_lower_limit()
    }

    pub fn is_inclusive(self) -> bool {
        !matches!(self, Self::Less | Self::Greater)
    }
}

/// The ids from `lower` to `upper`, both included. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdRange {
    pub lower: ObjectId,
    pub upper: ObjectId,
}

impl IdRange {
    pub const ALL: Self = Self { lower: ObjectId::MIN, upper: ObjectId::MAX };

    /// The ids for which `id <comparison> limit` holds, if there are any.
    pub fn matching(comparison: Comparison, limit: ObjectId) -> Option<Self> {
        let step = u128::from(!comparison.is_inclusive());
        let mut range = Self::ALL;
        if comparison.has_lower_limit() {
            range.lower = ObjectId::from_number(limit.number() + step)?;
        }
        if comparison.has_upper_limit() {
            range.upper = ObjectId::from_number(limit.number().checked_sub(step)?)?;
        }
        Some(range)
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.lower <= id && id <= self.upper
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let (lower, upper) = (self.lower.max(other.lower), self.upper.min(other.upper));
        (lower <= upper).then_some(Self { lower, upper })
    }

    /// The smallest range that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self { lower: self.lower.min(other.lower), upper: self.upper.max(other.upper) }
    }

    pub fn width(&self) -> u128 {
        self.upper.number() - self.lower.number()
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;

    #[test]
    fn ranges_hold_exactly_the_ids_that_compare_so() {
        let top = ObjectId::MAX.number();
        let ids = [0, 1, 2, 1 << 64, top - 1, top].map(|n| ObjectId::from_number(n).unwrap());
        for limit in ids {
            for id in ids {
                let holds =
                    |c, id, limit| IdRange::matching(c, limit).is_some_and(|r| r.contains(id));
                let all = [Less, LessOrEqual, Equal, GreaterOrEqual, Greater];
                let expected = [id < limit, id <= limit, id == limit, id >= limit, id > limit];
                assert_eq!(all.map(|c| holds(c, id, limit)), expected);
                assert_eq!(all.map(|c| holds(c.commuted(), limit, id)), expected);
            }
        }
    }
}
