//! From a local date to the ids that may fall on it.
//!
//! Where clocks go back across midnight a date is left and entered again, so the ids of a day are
//! not always one interval. These bounds enclose them all, as tightly as bounds can.

use super::ObjectId;
use super::time::{POSTGRES_EPOCH, first_id_from, last_id_until};

/// Days since 2000-01-01, as in `date`. The extremes are the infinities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Day(pub i32);

/// A time zone. All times are seconds since 1970.
pub trait Zone {
    /// Seconds ahead of UTC at that time.
    fn offset(&self, time: i64) -> i64;
    /// The first later time at which the offset may change.
    fn next_change(&self, time: i64) -> Option<i64>;
}

/// The times `start..end`, all at one offset.
struct Period {
    start: i64,
    end: i64,
    offset: i64,
}

const SECONDS_PER_DAY: i64 = 86_400;
/// A POSIX zone string can put a zone up to a week from UTC.
const MAX_OFFSET: i64 = 8 * SECONDS_PER_DAY;

impl Day {
    /// No id below this one falls after the day, or on it if `inclusive`.
    pub fn lower_bound(self, inclusive: bool, zone: &impl Zone) -> Option<ObjectId> {
        let midnight = self.midnight(!inclusive);
        let first = periods_around(midnight, zone).find_map(|period| {
            Some(period.start.max(midnight - period.offset)).filter(|&time| time < period.end)
        });
        first_id_from(first.unwrap_or(midnight - MAX_OFFSET))
    }

    /// No id above this one falls before the day, or on it if `inclusive`.
    pub fn upper_bound(self, inclusive: bool, zone: &impl Zone) -> Option<ObjectId> {
        let midnight = self.midnight(inclusive);
        let candidates = periods_around(midnight, zone).filter_map(|period| {
            Some(period.end.min(midnight - period.offset) - 1).filter(|&time| time >= period.start)
        });
        last_id_until(candidates.last().unwrap_or(midnight + MAX_OFFSET))
    }

    /// The local clock at the start or the end of the day. Far dates are pulled in to where they
    /// still lie outside every id's time, so that the zone is never asked about them.
    fn midnight(self, at_end: bool) -> i64 {
        let local = (i64::from(self.0) + i64::from(at_end)) * SECONDS_PER_DAY + POSTGRES_EPOCH;
        local.clamp(-2 * MAX_OFFSET, i64::from(u32::MAX) + 2 * MAX_OFFSET)
    }
}

/// The periods in which a local clock can show `local`, in order.
fn periods_around(local: i64, zone: &impl Zone) -> impl Iterator<Item = Period> {
    let limit = local + MAX_OFFSET;
    let period_from = move |start: i64| Period {
        start,
        end: zone.next_change(start).map_or(limit, |change| change.clamp(start + 1, limit)),
        offset: zone.offset(start),
    };
    std::iter::successors(Some(period_from(local - MAX_OFFSET)), move |previous| {
        (previous.end < limit).then(|| period_from(previous.end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::seeded;
    use crate::id::time::{first_id_of, last_id_of};
    use rand::Rng;

    struct OneChange {
        at: i64,
        before: i64,
        after: i64,
    }

    impl Zone for OneChange {
        fn offset(&self, time: i64) -> i64 {
            if time < self.at { self.before } else { self.after }
        }

        fn next_change(&self, time: i64) -> Option<i64> {
            (time < self.at).then_some(self.at)
        }
    }

    #[test]
    fn bounds_are_the_first_and_last_matching_second() {
        const STEP: i64 = 900;
        let mut rng = seeded();
        for _ in 0..2000 {
            let mut near = |steps: i64| rng.random_range(-steps..=steps) * STEP;
            let before = near(56);
            let zone =
                OneChange { at: POSTGRES_EPOCH - before + near(100), before, after: near(56) };
            let date = |time: &i64| (time + zone.offset(*time) - POSTGRES_EPOCH).div_euclid(86_400);
            let times = || (-400..400).map(|step| POSTGRES_EPOCH + step * STEP);
            for (inclusive, margin) in [(true, 0), (false, 1)] {
                let first = times().find(|time| date(time) >= margin).unwrap();
                let last = times().rfind(|time| date(time) <= -margin).unwrap() + STEP - 1;
                assert_eq!(Day(0).lower_bound(inclusive, &zone), Some(first_id_of(first as u32)));
                assert_eq!(Day(0).upper_bound(inclusive, &zone), Some(last_id_of(last as u32)));
            }
        }
    }

    #[test]
    fn infinite_dates_admit_everything_or_nothing() {
        let zone = OneChange { at: 0, before: 600_000, after: -600_000 };
        assert_eq!(Day(i32::MIN).lower_bound(false, &zone), Some(ObjectId::MIN));
        assert_eq!(Day(i32::MIN).upper_bound(true, &zone), None);
        assert_eq!(Day(i32::MAX).lower_bound(true, &zone), None);
        assert_eq!(Day(i32::MAX).upper_bound(false, &zone), Some(ObjectId::MAX));
    }
}
