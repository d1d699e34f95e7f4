//! The built-in functions that a query may wrap around an id's time, and the steps that each takes.
//!
//! The planner reads this table to recognise a call, and the plan reads it again to compute a bound.

use super::value::Field;
use super::value::Value::{self, Input};
use super::zone::ServerZone;
use crate::decide::calendar::{DAY, Micros, SECOND, Unit};
use crate::decide::step::Rounding::{self, *};
use crate::decide::step::Step::*;
use crate::decide::step::{self, INFINITY, ONE};
use crate::id::time::POSTGRES_EPOCH;
use crate::pg::compat;
use crate::pg::memory::PgVec;
use pgrx::pg_sys::{self, *};

pub type Step = step::Step<ServerZone>;

const UTC: ServerZone = ServerZone::Fixed(0);

/// Appends what a call does to its `Input`, and returns the type of its result. `None` if that cannot
/// be undone, or the call raises an error whatever the input is. Every row is then read, and the
/// condition is checked as written.
pub fn append(steps: &mut PgVec<Step>, call: &[Value]) -> Option<Oid> {
    let &[Value::Function(function), ref arguments @ ..] = call else { return None };
    let session = ServerZone::of_session();
    let mut take = |more: &[Step]| steps.extend_from_slice(more);
    match (compat::equivalent_in_pg15(function), arguments) {
        // Casts and time zones
        (F_TIMESTAMP_TIMESTAMPTZ, _) => take(&[ToLocal(session)]),
        (F_TIMESTAMPTZ_TIMESTAMP | F_TIMESTAMPTZ_DATE, _) => take(&[FromLocal(session)]),
        (F_DATE_TIMESTAMPTZ, _) => take(&[ToLocal(session), Truncate(Unit::Day)]),
        (F_DATE_TIMESTAMP, _) => take(&[Truncate(Unit::Day)]),
        (F_TIMESTAMP_DATE, _) => {}
        (F_TIMESTAMP_TIMESTAMP_INT4 | F_TIMESTAMPTZ_TIMESTAMPTZ_INT4, [Input, digits]) => {
            take(&[rounded(Nearest, digits.integer().filter(|digits| (0..=6).contains(digits))?)?])
        }
        (F_TIMEZONE_TEXT_TIMESTAMPTZ, [zone, Input]) => take(&[ToLocal(zone.zone()?)]),
        (F_TIMEZONE_TEXT_TIMESTAMP, [zone, Input]) => take(&[FromLocal(zone.zone()?)]),
        (F_TIMEZONE_INTERVAL_TIMESTAMPTZ, [zone, Input]) => {
            take(&[ToLocal(UTC), Add(offset(*zone)?)])
        }
        (F_TIMEZONE_INTERVAL_TIMESTAMP, [zone, Input]) => {
            take(&[Add(-offset(*zone)?), FromLocal(UTC)])
        }

        // Rounded times
        (F_DATE_TRUNC_TEXT_TIMESTAMP, [unit, Input]) => take(&[Truncate(unit.unit()?)]),
        (
            F_DATE_TRUNC_TEXT_TIMESTAMPTZ | F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT,
            [unit, Input, zone @ ..],
        ) => {
            let (unit, zone) = (unit.unit()?, zone_or_session(zone)?);
            match unit.part_of_day() {
                // PostgreSQL keeps the offset for these, even if the clocks changed meanwhile.
                Some(length) => take(&[SubtractUpTo(length)]),
                None => take(&[ToLocal(zone), Truncate(unit), FromLocal(zone)]),
            }
        }
        (
            F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP | F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ,
            [stride, Input, origin],
        ) => {
            let (stride, origin) = (stride.stride()?, origin.time()?);
            take(&[Add(-origin), Round(Down, stride), Add(origin)])
        }

        // Sums and distances
        (F_TIMESTAMPTZ_PL_INTERVAL, [Input, by, zone @ ..]) => {
            add(take, 1, *by, Some(zone_or_session(zone)?))?
        }
        (F_TIMESTAMPTZ_MI_INTERVAL, [Input, by, zone @ ..]) => {
            add(take, -1, *by, Some(zone_or_session(zone)?))?
        }
        (F_TIMESTAMP_PL_INTERVAL | F_DATE_PL_INTERVAL, [Input, by]) => add(take, 1, *by, None)?,
        (F_TIMESTAMP_MI_INTERVAL | F_DATE_MI_INTERVAL, [Input, by]) => add(take, -1, *by, None)?,
        (F_DATE_PLI, [Input, count]) => take(&[Add(Micros::from(count.integer()?) * DAY)]),
        (F_DATE_MII, [Input, count]) => take(&[Add(Micros::from(count.integer()?) * -DAY)]),
        (F_TIMESTAMPTZ_MI | F_TIMESTAMP_MI, [Input, time]) => take(&[Add(-time.time()?)]),
        (F_TIMESTAMPTZ_MI | F_TIMESTAMP_MI, [time, Input]) => take(&[Add(-time.time()?), Negate]),

        // From a time to a number
        (F_DATE_MI, [Input, date]) => take(&days_since(date.time()?)),
        (F_DATE_MI, [date, Input]) => {
            take(&days_since(date.time()?));
            take(&[Negate])
        }
        (F_EXTRACT_TEXT_TIMESTAMPTZ | F_DATE_PART_TEXT_TIMESTAMPTZ, [field, Input]) => {
            match field.field()? {
                Field::Epoch => take(&[Add(Micros::from(POSTGRES_EPOCH) * SECOND)]),
                Field::Year => take(&[ToLocal(session), Year]),
            }
        }
        (
            F_EXTRACT_TEXT_TIMESTAMP | F_DATE_PART_TEXT_TIMESTAMP | F_EXTRACT_TEXT_DATE,
            [field, Input],
        ) => match field.field()? {
            Field::Epoch => take(&[Add(Micros::from(POSTGRES_EPOCH) * SECOND)]),
            Field::Year => take(&[Year]),
        },
        // Only a difference of times gives an interval here, and that has no months.
        (F_EXTRACT_TEXT_INTERVAL | F_DATE_PART_TEXT_INTERVAL, [field, Input])
            if matches!(field.field()?, Field::Epoch) => {}

        // Numbers
        (
            F_NUMERIC_MUL | F_FLOAT8MUL | F_INT8MUL | F_INT84MUL | F_INT48MUL | F_INT4MUL,
            [Input, by] | [by, Input],
        ) => multiply(take, by.factor()?),
        (F_NUMERIC_DIV | F_FLOAT8DIV, [Input, by]) => multiply(take, by.factor()?.recip()),
        (F_INT8DIV | F_INT84DIV | F_INT48DIV | F_INT4DIV, [Input, by]) => {
            multiply(&mut take, by.factor()?.recip());
            take(&[Round(TowardZero, ONE)])
        }
        (F_FLOOR_NUMERIC | F_FLOOR_FLOAT8, _) => take(&[Round(Down, ONE)]),
        (F_CEIL_NUMERIC | F_CEIL_FLOAT8 | F_CEILING_NUMERIC | F_CEILING_FLOAT8, _) => {
            take(&[Round(Up, ONE)])
        }
        (F_TRUNC_FLOAT8, _) => take(&[Round(TowardZero, ONE)]),
        (F_TRUNC_NUMERIC_INT4, [Input, digits]) => take(&[rounded(TowardZero, digits.integer()?)?]),
        (F_ROUND_NUMERIC_INT4, [Input, digits]) => take(&[rounded(Nearest, digits.integer()?)?]),
        (F_ROUND_FLOAT8 | F_INT8_NUMERIC | F_INT4_NUMERIC | F_INT2_NUMERIC, _)
        | (F_INT8_FLOAT8 | F_INT4_FLOAT8 | F_INT2_FLOAT8, _) => take(&[Round(Nearest, ONE)]),
        (F_NUMERIC_NUMERIC_INT4, [Input, typmod]) => {
            take(&[rounded(Nearest, typmod.precision_and_scale()?.1)?])
        }
        // This keeps 15 digits.
        (F_NUMERIC_FLOAT8, _) => take(&[Approximate(1e-14)]),
        (F_NUMERIC_INT8 | F_NUMERIC_INT4 | F_FLOAT8_NUMERIC | F_FLOAT8_INT8 | F_FLOAT8_INT4, _)
        | (F_INT8_INT4 | F_INT4_INT8, _) => {}
        _ => return None,
    }
    // SAFETY: it takes no pointer.
    let result = unsafe { pg!(get_func_rettype(function)) };
    steps.extend((result == FLOAT8OID).then_some(Approximate(f64::EPSILON)));
    Some(result)
}

/// In millionths, and at least one of them.
pub fn power_of_ten(exponent: i32) -> Option<Micros> {
    Micros::checked_pow(10, exponent.saturating_add(6).max(0) as u32)
        .filter(|&power| power < INFINITY)
}

/// To so many digits after the point.
fn rounded(rounding: Rounding, digits: i32) -> Option<Step> {
    Some(Round(rounding, power_of_ten(digits.saturating_neg())?))
}

/// `Multiply` is not exact. Without the rounding, `< 7` would also read the seventh day.
fn days_since(date: Micros) -> [Step; 3] {
    [Add(-date), Multiply(ONE as f64 / DAY as f64), Round(Nearest, ONE)]
}

fn multiply(mut take: impl FnMut(&[Step]), factor: f64) {
    take(&[Multiply(factor.abs())]);
    if factor < 0.0 {
        take(&[Negate]);
    }
}

fn zone_or_session(optional: &[Value]) -> Option<ServerZone> {
    optional.first().map_or(Some(ServerZone::of_session()), |zone| zone.zone())
}

/// A zone that is given as an interval. The server keeps its whole seconds in an `int`.
fn offset(zone: Value) -> Option<Micros> {
    let pg_sys::Interval { month: 0, day: 0, time } = zone.interval()? else { return None };
    let seconds = i32::try_from(time / SECOND as i64).ok()?.checked_neg()?;
    Some(Micros::from(seconds) * -SECOND)
}

/// Adds an interval's months, days and time in turn; the first two on the clock of `zone`, if any.
fn add(
    mut take: impl FnMut(&[Step]),
    sign: i128,
    by: Value,
    zone: Option<ServerZone>,
) -> Option<()> {
    let pg_sys::Interval { month, day, time } = by.interval()?;
    let [month, day, time] = [month.into(), day.into(), time].map(|part| sign * i128::from(part));
    let on_the_clock =
        [(month != 0).then_some(AddMonths(month)), (day != 0).then_some(Add(day * DAY))];
    for step in on_the_clock.into_iter().flatten() {
        match zone {
            Some(zone) => take(&[ToLocal(zone), step, FromLocal(zone)]),
            None => take(&[step]),
        }
    }
    take(&[Add(time)]);
    Some(())
}
