//! PostgreSQL's own reading of local times and ranges, so that bounds agree with its operators.

use crate::id::day::{Day, Zone};
use crate::id::time::Instant;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, RangeBound};

/// A `timestamp` argument.
pub struct Timestamp(i64);

/// A `tstzrange` argument, possibly still toasted.
pub struct TimeRange(Datum);

/// A time zone of the server's, which keeps each at one address for as long as the process lives.
#[derive(Clone, Copy, PartialEq)]
pub struct SessionZone(*const pg_sys::pg_tz);

impl Arg for Timestamp {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum.value() as i64)
    }
}

impl Arg for TimeRange {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum)
    }
}

impl Timestamp {
    /// Infinite where `timestamptz` ends.
    pub fn instant(self) -> Instant {
        // SAFETY: the flag is writable.
        Instant(unsafe { pg_sys::timestamp2timestamptz_opt_overflow(self.0, &mut 0) })
    }
}

/// Infinite where `timestamptz` ends.
pub fn start_of(day: Day) -> Instant {
    // SAFETY: the flag is writable.
    Instant(unsafe { pg_sys::date2timestamptz_opt_overflow(day.0, &mut 0) })
}

impl TimeRange {
    /// The lower and the upper end, and whether each is included; `None` for the empty range.
    pub fn ends(self) -> Option<[(Instant, bool); 2]> {
        let (mut lower, mut upper, mut empty) =
            (RangeBound::default(), RangeBound::default(), false);
        // SAFETY: the datum is a `tstzrange`, and the three results are writable.
        unsafe {
            let cache = pg_sys::lookup_type_cache(
                pg_sys::TSTZRANGEOID,
                pg_sys::TYPECACHE_RANGE_INFO as i32,
            );
            let range = pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast();
            pg_sys::range_deserialize(cache, range, &mut lower, &mut upper, &mut empty);
        }
        let end = |bound: RangeBound, infinity: i64| {
            (
                Instant(if bound.infinite { infinity } else { bound.val.value() as i64 }),
                bound.inclusive,
            )
        };
        (!empty).then(|| [end(lower, i64::MIN), end(upper, i64::MAX)])
    }
}

impl SessionZone {
    pub fn current() -> Self {
        // SAFETY: settings change only on this thread.
        Self(unsafe { pg_sys::session_timezone })
    }
}

impl Zone for SessionZone {
    fn offset(&self, time: i64) -> i64 {
        // SAFETY: a session always has a zone, and the result is null or a static struct.
        let local = unsafe { pg_sys::pg_localtime(&time, self.0).as_ref() };
        local.expect("times near 1970 to 2106 have a local time").tm_gmtoff
    }

    fn next_change(&self, time: i64) -> Option<i64> {
        let mut change = 0;
        // SAFETY: a session always has a zone, and the five results are writable.
        let found = unsafe {
            pg_sys::pg_next_dst_boundary(&time, &mut 0, &mut 0, &mut change, &mut 0, &mut 0, self.0)
        };
        assert!(found >= 0, "times near 1970 to 2106 have a local time");
        (found > 0).then_some(change)
    }
}
