//! Between instants and a time zone's clock.
//!
//! Where clocks go back, a local time is passed twice, so the instants of a local span are not
//! always one span themselves. The results here enclose them all.

use super::calendar::{DAY, Micros};

pub trait Zone {
    /// How far the clock is ahead of UTC at that instant, and the first later instant at which that
    /// may change. `None` if that is not known.
    fn offset(&self, instant: Micros) -> Option<(Micros, Micros)>;
}

/// The instants `start..end`, all at one offset.
struct Period {
    start: Micros,
    end: Micros,
    offset: Micros,
}

/// A POSIX zone string can put a zone up to a week from UTC.
pub const MAX_OFFSET: Micros = 8 * DAY;

/// No earlier instant has this local time or a later one.
pub fn first_instant_from(local: Micros, zone: &impl Zone) -> Micros {
    let first = periods_around(local, MAX_OFFSET, zone).flatten().find_map(|period| {
        Some(period.start.max(local - period.offset)).filter(|&instant| instant < period.end)
    });
    first.unwrap_or(local - MAX_OFFSET)
}

/// No later instant has this local time or an earlier one.
pub fn last_instant_until(local: Micros, zone: &impl Zone) -> Micros {
    let last = periods_around(local, MAX_OFFSET, zone).fold(None, |last, period| {
        let Period { start, end, offset } = period?;
        Some((end - 1).min(local - offset)).filter(|&instant| instant >= start).or(last)
    });
    last.unwrap_or(local + MAX_OFFSET)
}

/// The least and the greatest offset with which a local time can be read as an instant near this.
///
/// A local time that was skipped or repeated could take the offset from either side of the change.
/// PostgreSQL looks for one from a day before the local time, which is itself an offset away.
pub fn offsets_near(instant: Micros, zone: &impl Zone) -> (Micros, Micros) {
    let reach = |offset: Micros| DAY + 4 * offset.abs();
    let periods = || periods_around(instant, reach(MAX_OFFSET), zone);
    let extremes = || {
        let reach = periods().try_fold(0, |most, period| Some(reach(period?.offset).max(most)))?;
        let is_near = |p: &Period| p.start <= instant + reach && instant - reach < p.end;
        let near = periods().flatten().filter(is_near).map(|p| (p.offset, p.offset));
        near.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    };
    extremes().unwrap_or((-MAX_OFFSET, MAX_OFFSET))
}

/// In order. They end with `None` where the offset is not known.
fn periods_around(
    time: Micros,
    reach: Micros,
    zone: &impl Zone,
) -> impl Iterator<Item = Option<Period>> {
    let limit = time + reach;
    let from = move |start| {
        let (offset, change) = zone.offset(start)?;
        Some(Period { start, end: change.clamp(start + 1, limit), offset })
    };
    let next =
        move |last: &Option<Period>| last.as_ref().filter(|p| p.end < limit).map(|p| from(p.end));
    core::iter::successors(Some(from(time - reach)), next)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::decide::calendar::SECOND;
    use crate::id::seeded;
    use rand::Rng;

    pub const QUARTER_HOUR: Micros = 900 * SECOND;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct OneChange {
        pub at: Micros,
        pub before: Micros,
        pub after: Micros,
    }

    impl OneChange {
        pub fn random(rng: &mut impl Rng) -> Self {
            let mut near = |steps: i128| rng.random_range(-steps..=steps) * QUARTER_HOUR;
            Self { at: near(150), before: near(56), after: near(56) }
        }

        pub fn local(&self, instant: Micros) -> Micros {
            instant + self.offset(instant).unwrap().0
        }
    }

    impl Zone for OneChange {
        fn offset(&self, instant: Micros) -> Option<(Micros, Micros)> {
            Some(if instant < self.at { (self.before, self.at) } else { (self.after, Micros::MAX) })
        }
    }

    #[test]
    fn limits_are_the_first_and_the_last_matching_instant() {
        let mut rng = seeded();
        for _ in 0..2000 {
            let zone = OneChange::random(&mut rng);
            let instants = || (-400..400).map(|step| step * QUARTER_HOUR);
            let first = instants().find(|&instant| zone.local(instant) >= 0).unwrap();
            let last = instants().rfind(|&instant| zone.local(instant) < 0).unwrap();
            assert_eq!(first_instant_from(0, &zone), first);
            assert_eq!(last_instant_until(-1, &zone), last + QUARTER_HOUR - 1);
        }
    }

    #[test]
    fn only_a_near_change_widens_the_offsets() {
        let zone = OneChange { at: 0, before: 4 * QUARTER_HOUR, after: 8 * QUARTER_HOUR };
        assert_eq!(offsets_near(-DAY, &zone), (zone.before, zone.after));
        assert_eq!(offsets_near(2 * DAY, &zone), (zone.after, zone.after));
    }
}
