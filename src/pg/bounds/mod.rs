//! The functions that a plan calls for its bounds.
//!
//! Each returns the lowest or highest id that can match, or NULL if none can. None raises an error
//! for any time, because the condition as written would not. A released one must keep its symbol and
//! its answers: `previous.rs` says why.

mod previous;
pub mod steps;
mod value;
mod zone;

pub use value::Value;

use crate::decide::bounds::Side;
use crate::id::ObjectId;
use crate::id::range::Comparison::{self, *};
use crate::id::time::Instant;
use crate::pg::compat::{date_as_instant, timestamp_as_instant};
use crate::pg::fmgr::{Call, Error, Result};
use crate::pg::memory::PgVec;
use core::marker::PhantomData;
use pgrx::PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE;
use pgrx::pg_sys::{self, Datum, Oid};

/// A `timestamp`.
type Timestamp = i64;
/// A `date`.
type Date = i32;

sql_functions! {
    fn objectid_lower_bound_timestamptz(time: Instant, inclusive: bool) -> Option<ObjectId> {
        time.lower_bound(inclusive)
    }

    fn objectid_upper_bound_timestamptz(time: Instant, inclusive: bool) -> Option<ObjectId> {
        time.upper_bound(inclusive)
    }

    fn objectid_lower_bound_timestamp(time: Timestamp, inclusive: bool) -> Option<ObjectId> {
        Instant(timestamp_as_instant(time)).lower_bound(inclusive)
    }

    fn objectid_upper_bound_timestamp(time: Timestamp, inclusive: bool) -> Option<ObjectId> {
        Instant(timestamp_as_instant(time)).upper_bound(inclusive)
    }

    fn objectid_lower_bound_date(day: Date, inclusive: bool) -> Option<ObjectId> {
        Instant(date_as_instant(day)).lower_bound(inclusive)
    }

    fn objectid_upper_bound_date(day: Date, inclusive: bool) -> Option<ObjectId> {
        Instant(date_as_instant(day)).upper_bound(inclusive)
    }

    fn objectid_lower_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[(time, inclusive), _]| time.lower_bound(inclusive))
    }

    fn objectid_upper_bound_range(range: TimeRange) -> Option<ObjectId> {
        range.ends().and_then(|[_, (time, inclusive)]| time.upper_bound(inclusive))
    }

    fn objectid_day_lower_bound(day: Date, inclusive: bool) -> Option<ObjectId> {
        of_day(Side::Lower, if inclusive { GreaterOrEqual } else { Greater }, day)
    }

    fn objectid_day_upper_bound(day: Date, inclusive: bool) -> Option<ObjectId> {
        of_day(Side::Upper, if inclusive { LessOrEqual } else { Less }, day)
    }

    fn objectid_step_lower_bound_0_4(operator: &[u8], call: Call) -> Result<Option<ObjectId>> {
        of_variadic(Side::Lower, operator, &arguments_from(1, &call)?)
    }

    fn objectid_step_upper_bound_0_4(operator: &[u8], call: Call) -> Result<Option<ObjectId>> {
        of_variadic(Side::Upper, operator, &arguments_from(1, &call)?)
    }
}

/// How a plan names each comparison.
pub const OPERATORS: [(Comparison, &str); 5] =
    [(Less, "<"), (LessOrEqual, "<="), (Equal, "="), (GreaterOrEqual, ">="), (Greater, ">")];

fn of_day(side: Side, comparison: Comparison, day: Date) -> Option<ObjectId> {
    let cast = [Value::Function(Oid::from_u32(pg_sys::F_DATE_TIMESTAMPTZ)), Value::Input];
    of_calls(side, comparison, Value::Date(day), &cast).unwrap_or(side.widest())
}

fn arguments_from(first: i16, call: &Call) -> Result<PgVec<Value<'_>>> {
    // SAFETY: it is the current call.
    let positions = first..unsafe { (*call.info()).nargs };
    positions.map(|position| Value::argument(call, position).ok_or_else(invalid)).collect()
}

fn invalid() -> Error {
    Error::new(ERRCODE_INVALID_PARAMETER_VALUE, "invalid arguments for a bound")
}

/// The values are the operand, and then each call from the inside out: its function, and its arguments
/// with `''::void` for the input.
fn of_variadic(side: Side, operator: &[u8], values: &[Value]) -> Result<Option<ObjectId>> {
    let comparison = OPERATORS.iter().find(|(_, name)| name.as_bytes() == operator);
    let (Some(&(comparison, _)), [operand, calls @ ..]) = (comparison, values) else {
        return Err(invalid());
    };
    // Where the steps cannot be undone every row is read, and the written condition decides.
    Ok(of_calls(side, comparison, *operand, calls).unwrap_or(side.widest()))
}

fn each_call<'a>(calls: &'a [Value]) -> impl Iterator<Item = &'a [Value<'a>]> {
    calls.chunk_by(|_, next| !matches!(next, Value::Function(_)))
}

fn of_calls(
    side: Side,
    comparison: Comparison,
    operand: Value,
    calls: &[Value],
) -> Option<Option<ObjectId>> {
    let mut steps = PgVec::with_capacity(2 * calls.len());
    let result = each_call(calls)
        .try_fold(pg_sys::TIMESTAMPTZOID, |_, call| steps::append(&mut steps, call))?;
    let results = operand.span_after(&mut steps, result)?.compared(comparison);
    Some(side.limit(results.preimage(&steps)))
}

/// A `tstzrange`, possibly still toasted.
struct TimeRange<'a>(Datum, PhantomData<&'a ()>);

arguments! { TimeRange<'a> = |datum| Self(datum, PhantomData); }

impl TimeRange<'_> {
    /// The lower and the upper end, and whether each is included; `None` for the empty range.
    fn ends(self) -> Option<[(Instant, bool); 2]> {
        let (mut lower, mut upper, mut empty) = Default::default();
        // SAFETY: the datum is a `tstzrange`, and the three results are writable.
        unsafe {
            let wanted = pg_sys::TYPECACHE_RANGE_INFO as i32;
            let cache = pg!(lookup_type_cache(pg_sys::TSTZRANGEOID, wanted));
            let range = pg!(pg_detoast_datum(self.0.cast_mut_ptr())).cast();
            pg!(range_deserialize(cache, range, &raw mut lower, &raw mut upper, &raw mut empty));
        }
        let end = |bound: pg_sys::RangeBound, infinity: i64| {
            (
                Instant(if bound.infinite { infinity } else { bound.val.value() as i64 }),
                bound.inclusive,
            )
        };
        (!empty).then(|| [end(lower, i64::MIN), end(upper, i64::MAX)])
    }
}
