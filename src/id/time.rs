//! From a time to the ids that carry it.

use super::ObjectId;

/// Microseconds since 2000-01-01 UTC, as in `timestamptz`. The extremes are the infinities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instant(pub i64);

const MICROS_PER_SECOND: i64 = 1_000_000;
/// 2000-01-01 in seconds since 1970.
pub const POSTGRES_EPOCH: i64 = 946_684_800;

impl Instant {
    pub fn of(id: &ObjectId) -> Self {
        Self((i64::from(id.seconds()) - POSTGRES_EPOCH) * MICROS_PER_SECOND)
    }

    /// The seconds field of an id made now; `None` outside 1970 to 2106.
    pub fn id_seconds(self) -> Option<u32> {
        self.floor().try_into().ok()
    }

    /// The lowest id whose time is after this one, or equal to it if `inclusive`.
    pub fn lower_bound(self, inclusive: bool) -> Option<ObjectId> {
        first_id_from(if inclusive { self.ceiling() } else { self.floor() + 1 })
    }

    /// The highest id whose time is before this one, or equal to it if `inclusive`.
    pub fn upper_bound(self, inclusive: bool) -> Option<ObjectId> {
        last_id_until(if inclusive { self.floor() } else { self.ceiling() - 1 })
    }

    fn floor(self) -> i64 {
        self.0.div_euclid(MICROS_PER_SECOND) + POSTGRES_EPOCH
    }

    fn ceiling(self) -> i64 {
        self.floor() + i64::from(self.0 % MICROS_PER_SECOND != 0)
    }
}

pub fn first_id_of(seconds: u32) -> ObjectId {
    ObjectId::new(seconds, 0)
}

pub fn last_id_of(seconds: u32) -> ObjectId {
    ObjectId::new(seconds, u64::MAX)
}

/// The lowest id of that second or a later one; `None` after 2106.
fn first_id_from(unix_seconds: i64) -> Option<ObjectId> {
    unix_seconds.max(0).try_into().ok().map(first_id_of)
}

/// The highest id of that second or an earlier one; `None` before 1970.
fn last_id_until(unix_seconds: i64) -> Option<ObjectId> {
    unix_seconds.min(u32::MAX.into()).try_into().ok().map(last_id_of)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::seeded;
    use rand::Rng;

    #[test]
    fn bounds_admit_exactly_the_ids_that_the_comparison_does() {
        let mut rng = seeded();
        let mut seconds = vec![0, 1, 946_684_799, 946_684_800, 1 << 31, u32::MAX - 1, u32::MAX];
        seconds.extend((0..20).map(|_| rng.random::<u32>()));
        let ids: Vec<_> = seconds.iter().flat_map(|&s| [first_id_of(s), last_id_of(s)]).collect();
        let mut times = vec![i64::MIN, i64::MAX];
        for shift in [-1_000_001, -1_000_000, -999_999, -1, 0, 1, 999_999, 1_000_000, 1_000_001] {
            times.extend(ids.iter().map(|id| Instant::of(id).0 + shift));
        }
        for &time in &times {
            for id in &ids {
                let own = Instant::of(id).0;
                let above =
                    |inclusive| Instant(time).lower_bound(inclusive).is_some_and(|b| *id >= b);
                let below =
                    |inclusive| Instant(time).upper_bound(inclusive).is_some_and(|b| *id <= b);
                assert_eq!(
                    [above(true), above(false), below(true), below(false)],
                    [own >= time, own > time, own <= time, own < time],
                );
            }
        }
    }

    #[test]
    fn seconds_drop_fractions_and_never_wrap() {
        let (first, last) = (Instant::of(&ObjectId::MIN).0, Instant::of(&ObjectId::MAX).0);
        assert_eq!(Instant(first + 999_999).id_seconds(), Some(0));
        assert_eq!(Instant(last + 999_999).id_seconds(), Some(u32::MAX));
        for outside in [i64::MIN, first - 1, last + 1_000_000, i64::MAX] {
            assert_eq!(Instant(outside).id_seconds(), None);
        }
    }
}
