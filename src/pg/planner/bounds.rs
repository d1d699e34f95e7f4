//! The functions that a rewritten condition calls.
//!
//! Each returns the lowest or highest id that can match, or NULL if none can. None raises an error,
//! whatever the time, because the condition as written would not.

use super::server::time::{SessionZone, TimeRange, Timestamp, start_of};
use crate::id::ObjectId;
use crate::id::day::Day;
use crate::id::time::Instant;
use std::cell::Cell;
use std::thread::LocalKey;

type LastBound = Cell<Option<((Day, bool, SessionZone), Option<ObjectId>)>>;

thread_local! {
    static LAST_LOWER: LastBound = const { Cell::new(None) };
    static LAST_UPPER: LastBound = const { Cell::new(None) };
}

sql_functions! {
    fn objectid_lower_bound_timestamptz(time: Instant, inclusive: bool) -> Option<ObjectId> {
        time.lower_bound(inclusive)
    }

    fn objectid_upper_bound_timestamptz(time: Instant, inclusive: bool) -> Option<ObjectId> {
        time.upper_bound(inclusive)
    }

    fn objectid_lower_bound_timestamp(time: Timestamp, inclusive: bool) -> Option<ObjectId> {
        time.instant().lower_bound(inclusive)
    }

    fn objectid_upper_bound_timestamp(time: Timestamp, inclusive: bool) -> Option<ObjectId> {
        time.instant().upper_bound(inclusive)
    }

    fn objectid_lower_bound_date(day: Day, inclusive: bool) -> Option<ObjectId> {
        start_of(day).lower_bound(inclusive)
    }

    fn objectid_upper_bound_date(day: Day, inclusive: bool) -> Option<ObjectId> {
        start_of(day).upper_bound(inclusive)
    }

    fn objectid_lower_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[(time, inclusive), _]| time.lower_bound(inclusive))
    }

    fn objectid_upper_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[_, (time, inclusive)]| time.upper_bound(inclusive))
    }

    fn objectid_day_lower_bound(day: Day, inclusive: bool) -> Option<ObjectId> {
        remembered(&LAST_LOWER, day, inclusive, Day::lower_bound)
    }

    fn objectid_day_upper_bound(day: Day, inclusive: bool) -> Option<ObjectId> {
        remembered(&LAST_UPPER, day, inclusive, Day::upper_bound)
    }
}

/// A filter asks for the same bound at every row, and searching a zone's transitions is slow.
fn remembered(
    last: &'static LocalKey<LastBound>,
    day: Day,
    inclusive: bool,
    compute: fn(Day, bool, &SessionZone) -> Option<ObjectId>,
) -> Option<ObjectId> {
    let zone = SessionZone::current();
    let question = (day, inclusive, zone);
    match last.get() {
        Some((asked, bound)) if asked == question => bound,
        _ => {
            let bound = compute(day, inclusive, &zone);
            last.set(Some((question, bound)));
            bound
        }
    }
}
