//! Recognises the built-in functions that a query wraps around an id's time.

use super::server::{Field, Node, Planner};
use crate::decide::calendar::{DAY, SECOND, Unit};
use crate::decide::condition::ZoneName;
use crate::decide::step::{Interval, Step};
use crate::pg::compat;
use pgrx::pg_sys;

type Steps<'p> = Vec<Step<ZoneName<Node<'p>>>>;

/// The innermost expression, and the steps that lead from it to `node`.
pub fn unwrap<'p>(planner: Planner<'p>, mut node: Node<'p>) -> (Node<'p>, Steps<'p>) {
    let mut reversed = Vec::new();
    while let Some((input, steps)) = outermost(planner, node) {
        reversed.extend(steps.into_iter().rev());
        node = input;
    }
    reversed.reverse();
    (node, reversed)
}

/// A call's input, and what the call does to it.
fn outermost<'p>(planner: Planner<'p>, node: Node<'p>) -> Option<(Node<'p>, Steps<'p>)> {
    use Step::*;
    let (function, arguments) = node.call()?;
    let [first, second, third] = [0, 1, 2].map(|position| arguments.get(position));
    // The steps work on an instant, in the zone of the third argument or else the session's.
    let in_zone: Option<ZoneName<_>> = Some(third);
    let added = |sign: i128, zone| {
        let Interval { months, days, micros } = second?.constant_interval()?;
        let signed = Interval { months: sign * months, days: sign * days, micros: sign * micros };
        // With no step it would pass for the time itself, which a NULL zone makes untrue.
        Some(Step::addition(signed, zone)).filter(|steps| !steps.is_empty() || third.is_none())
    };
    let days = || Some(i128::from(second?.constant_integer()?) * DAY);
    let truncated = |zone| match first?.constant_field()? {
        Field::Unit(unit) => Some(Step::truncation(unit, zone)),
        Field::Epoch => None,
    };
    let extracted = |to_clock: Option<_>| match first?.constant_field()? {
        Field::Epoch => Some(vec![Epoch]),
        Field::Unit(Unit::Year) => Some(to_clock.into_iter().chain([Year]).collect()),
        Field::Unit(_) => None,
    };
    // A zone can be given as an interval, of which whole seconds count.
    let offset = || Some(first?.constant_interval()?.micros / SECOND * SECOND);
    let utc = || Some(planner.text("UTC0"));
    let (input, steps) = match compat::older_spelling(function) {
        pg_sys::F_TIMESTAMP_TIMESTAMPTZ => (first, vec![ToLocal(None)]),
        pg_sys::F_TIMESTAMPTZ_TIMESTAMP | pg_sys::F_TIMESTAMPTZ_DATE => {
            (first, vec![FromLocal(None)])
        }
        pg_sys::F_DATE_TIMESTAMPTZ => (first, vec![ToLocal(None), Truncate(Unit::Day)]),
        pg_sys::F_DATE_TIMESTAMP => (first, vec![Truncate(Unit::Day)]),
        pg_sys::F_TIMESTAMP_DATE => (first, vec![]),

        pg_sys::F_TIMEZONE_TEXT_TIMESTAMPTZ => (second, vec![ToLocal(first)]),
        pg_sys::F_TIMEZONE_TEXT_TIMESTAMP => (second, vec![FromLocal(first)]),
        pg_sys::F_TIMEZONE_INTERVAL_TIMESTAMPTZ => (second, vec![ToLocal(utc()), Add(offset()?)]),
        pg_sys::F_TIMEZONE_INTERVAL_TIMESTAMP => (second, vec![Add(-offset()?), FromLocal(utc())]),

        pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMP => (second, truncated(None)?),
        pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMPTZ | pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT => {
            (second, truncated(in_zone)?)
        }

        pg_sys::F_TIMESTAMPTZ_PL_INTERVAL => (first, added(1, in_zone)?),
        pg_sys::F_TIMESTAMPTZ_MI_INTERVAL => (first, added(-1, in_zone)?),
        pg_sys::F_TIMESTAMP_PL_INTERVAL | pg_sys::F_DATE_PL_INTERVAL => (first, added(1, None)?),
        pg_sys::F_TIMESTAMP_MI_INTERVAL | pg_sys::F_DATE_MI_INTERVAL => (first, added(-1, None)?),
        pg_sys::F_DATE_PLI => (first, vec![Add(days()?)]),
        pg_sys::F_DATE_MII => (first, vec![Add(-days()?)]),

        pg_sys::F_EXTRACT_TEXT_TIMESTAMPTZ | pg_sys::F_DATE_PART_TEXT_TIMESTAMPTZ => {
            (second, extracted(Some(ToLocal(None)))?)
        }
        pg_sys::F_EXTRACT_TEXT_TIMESTAMP
        | pg_sys::F_DATE_PART_TEXT_TIMESTAMP
        | pg_sys::F_EXTRACT_TEXT_DATE => (second, extracted(None)?),
        // A year is whole, and the bounds on an epoch leave room for rounding.
        pg_sys::F_INT4_NUMERIC
        | pg_sys::F_INT8_NUMERIC
        | pg_sys::F_FLOAT8_NUMERIC
        | pg_sys::F_INT4_FLOAT8
        | pg_sys::F_INT8_FLOAT8
        | pg_sys::F_NUMERIC_FLOAT8
        | pg_sys::F_FLOOR_NUMERIC
        | pg_sys::F_FLOOR_FLOAT8 => (first, vec![]),
        _ => return None,
    };
    Some((input?, steps))
}
