//! The functions that bounds call.
//!
//! Each returns the lowest or highest id that can match, or NULL if none can. None raises an error
//! for any time, because the condition as written would not.

use super::server::arguments::{
    Anything, Date, Operand, Texts, TimeRange, Times, Timestamp, widened,
};
use super::server::zone::ServerZone;
use super::server::{Extension, Node};
use crate::decide::bounds::{Helper, Side};
use crate::decide::calendar::Unit;
use crate::decide::condition::Kind;
use crate::decide::step::{Span, Step};
use crate::id::ObjectId;
use crate::id::range::IdRange;
use crate::id::time::Instant;
use crate::pg::fmgr::{Error, Function, Result};
use crate::pg::io::objectid_try_parse;
use pgrx::PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE;
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::Cell;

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

    fn objectid_lower_bound_date(day: Date, inclusive: bool) -> Option<ObjectId> {
        day.instant().lower_bound(inclusive)
    }

    fn objectid_upper_bound_date(day: Date, inclusive: bool) -> Option<ObjectId> {
        day.instant().upper_bound(inclusive)
    }

    fn objectid_lower_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[(time, inclusive), _]| time.lower_bound(inclusive))
    }

    fn objectid_upper_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[_, (time, inclusive)]| time.upper_bound(inclusive))
    }

    fn objectid_day_lower_bound(day: Date, inclusive: bool) -> Option<ObjectId> {
        before_steps(Side::Lower, Operand::Date(day), inclusive, &to_date())
    }

    fn objectid_day_upper_bound(day: Date, inclusive: bool) -> Option<ObjectId> {
        before_steps(Side::Upper, Operand::Date(day), inclusive, &to_date())
    }

    fn objectid_step_lower_bound(value: Anything, inclusive: bool, steps: Texts) -> Result<Option<ObjectId>> {
        before_named_steps(Side::Lower, value, inclusive, steps)
    }

    fn objectid_step_upper_bound(value: Anything, inclusive: bool, steps: Texts) -> Result<Option<ObjectId>> {
        before_named_steps(Side::Upper, value, inclusive, steps)
    }

    fn objectid_list_lower_bound(times: Times, part: i32, parts: i32) -> Option<ObjectId> {
        list_part(times, part, parts)?.0.lower_bound(true)
    }

    fn objectid_list_upper_bound(times: Times, part: i32, parts: i32) -> Option<ObjectId> {
        list_part(times, part, parts)?.1.upper_bound(true)
    }

    // The plans of 0.1.0 called these two, so a view that was copied from one may.

    fn objectid_recheck(condition: bool) -> bool {
        condition
    }

    fn objectid_recheck_support(request: Node) -> Datum {
        request.answer_selectivity(1.0)
    }
}

/// The catalog's entry for a helper, if there is one that the user may call.
pub fn find(extension: &Extension, helper: Helper) -> Option<Oid> {
    use pg_sys::*;
    let plain = [c"objectid_lower_bound", c"objectid_upper_bound"];
    let (side, names, types, code): (_, _, &[Oid], [Function; 2]) = match helper {
        Helper::Time(side, Kind::Timestamptz) => (
            side,
            plain,
            &[TIMESTAMPTZOID, BOOLOID],
            [objectid_lower_bound_timestamptz, objectid_upper_bound_timestamptz],
        ),
        Helper::Time(side, Kind::Timestamp) => (
            side,
            plain,
            &[TIMESTAMPOID, BOOLOID],
            [objectid_lower_bound_timestamp, objectid_upper_bound_timestamp],
        ),
        Helper::Time(side, Kind::Date) => (
            side,
            plain,
            &[DATEOID, BOOLOID],
            [objectid_lower_bound_date, objectid_upper_bound_date],
        ),
        Helper::Time(_, Kind::Number | Kind::Text) => return None,
        Helper::Range(side) => {
            (side, plain, &[TSTZRANGEOID], [objectid_lower_bound_range, objectid_upper_bound_range])
        }
        Helper::Day(side) => (
            side,
            [c"objectid_day_lower_bound", c"objectid_day_upper_bound"],
            &[DATEOID, BOOLOID],
            [objectid_day_lower_bound, objectid_day_upper_bound],
        ),
        Helper::Steps(side) => (
            side,
            [c"objectid_step_lower_bound", c"objectid_step_upper_bound"],
            &[ANYELEMENTOID, BOOLOID, TEXTARRAYOID],
            [objectid_step_lower_bound, objectid_step_upper_bound],
        ),
        Helper::List(side) => (
            side,
            [c"objectid_list_lower_bound", c"objectid_list_upper_bound"],
            &[TIMESTAMPTZARRAYOID, INT4OID, INT4OID],
            [objectid_list_lower_bound, objectid_list_upper_bound],
        ),
        Helper::Parse => {
            return extension.function(c"objectid_try_parse", &[TEXTOID], objectid_try_parse);
        }
    };
    extension.function(names[side as usize], types, code[side as usize])
}

fn to_date() -> [Step<ServerZone>; 2] {
    [Step::ToLocal(ServerZone::of_session()), Step::Truncate(Unit::Day)]
}

fn before_named_steps(
    side: Side,
    value: Anything,
    inclusive: bool,
    steps: Texts,
) -> Result<Option<ObjectId>> {
    let invalid = |message| Error::new(ERRCODE_INVALID_PARAMETER_VALUE, message);
    let value = value.operand().ok_or_else(|| invalid("a bound needs a time or a number"))?;
    // A zone that is NULL makes the written condition NULL.
    let Some(words) = steps.texts() else { return Ok(None) };
    let is_known = Cell::new(true);
    let zone = |name: &[u8]| {
        let zone =
            if name.is_empty() { Some(ServerZone::of_session()) } else { ServerZone::named(name) };
        is_known.set(is_known.get() && zone.is_some());
        zone.unwrap_or(ServerZone::Irregular)
    };
    let step = |pair: &[&[u8]]| Step::from_words(pair[0], pair.get(1)?, zone);
    let steps: Option<Vec<_>> = words.chunks(2).map(step).collect();
    let steps = steps.ok_or_else(|| invalid("the steps of a bound are not valid"))?;
    // For a zone that does not exist every row is read, so the written condition raises its error.
    let widest = if side == Side::Lower { ObjectId::MIN } else { ObjectId::MAX };
    Ok(if is_known.get() { before_steps(side, value, inclusive, &steps) } else { Some(widest) })
}

fn before_steps(
    side: Side,
    value: Operand,
    inclusive: bool,
    steps: &[Step<ServerZone>],
) -> Option<ObjectId> {
    let exactly = |micros| (micros, micros);
    let value = match (value, Step::end_on_a_clock(steps)) {
        (Operand::Number(floor, ceiling), _) => (floor, ceiling),
        (Operand::Instant(time), _) => exactly(widened(time.0)),
        (Operand::Timestamp(time), true) => exactly(time.local()),
        (Operand::Date(day), true) => exactly(day.local()),
        (Operand::Timestamp(time), false) => exactly(widened(time.instant().0)),
        (Operand::Date(day), false) => exactly(widened(day.instant().0)),
    };
    match side {
        Side::Lower => Span::above(value, inclusive).before(steps).0.lower_bound(true),
        Side::Upper => Span::below(value, inclusive).before(steps).1.upper_bound(true),
    }
}

fn list_part(times: Times, part: i32, parts: i32) -> Option<(Instant, Instant)> {
    times
        .sorted(IdRange::ALL)
        .parts(parts.try_into().ok()?)
        .get(usize::try_from(part).ok()?)
        .copied()
}
