//! The functions that a plan calls for its bounds.
//!
//! Each returns the lowest or highest id that can match, or NULL if none can. None raises an error
//! for any time, because the condition as written would not.

pub mod steps;
mod value;
mod zone;

pub use value::Value;

use crate::decide::bounds::Side;
use crate::decide::step::Step;
use crate::id::ObjectId;
use crate::id::range::Comparison::{self, *};
use crate::id::time::Instant;
use crate::pg::compat::{date_as_instant, timestamp_as_instant};
use crate::pg::fmgr::{Arg, Call, Error, Result};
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

    fn objectid_lower_bound_steps(operator: &[u8], skips_overflow: bool, call: Call) -> Result<Option<ObjectId>> {
        of_variadic(Side::Lower, operator, skips_overflow, call)
    }

    fn objectid_upper_bound_steps(operator: &[u8], skips_overflow: bool, call: Call) -> Result<Option<ObjectId>> {
        of_variadic(Side::Upper, operator, skips_overflow, call)
    }
}

/// How a plan names each comparison.
pub const OPERATORS: [(Comparison, &str); 5] =
    [(Less, "<"), (LessOrEqual, "<="), (Equal, "="), (GreaterOrEqual, ">="), (Greater, ">")];

fn of_day(side: Side, comparison: Comparison, day: Date) -> Option<ObjectId> {
    let cast = [Value::Function(Oid::from_u32(pg_sys::F_DATE_TIMESTAMPTZ)), Value::Input];
    of_steps(side, comparison, true, Value::Date(day), &cast).unwrap_or(side.widest())
}

/// After the first two arguments come the operand, and then each call from the inside out: its
/// function, and its arguments with `''::void` for the input.
fn of_variadic(
    side: Side,
    operator: &[u8],
    skips_overflow: bool,
    call: Call,
) -> Result<Option<ObjectId>> {
    let fcinfo = call.info();
    // SAFETY: the call has that many arguments, and each has the type that the server reports.
    let values: Option<PgVec<_>> = unsafe {
        let sql_type = |position| pg!(get_fn_expr_argtype((*fcinfo).flinfo, position));
        let value =
            |position| Value::of(Datum::read(&fcinfo, position as usize), sql_type(position));
        (2..(*fcinfo).nargs.into()).map(value).collect()
    };
    let comparison = OPERATORS.iter().find(|(_, name)| name.as_bytes() == operator);
    let (Some(&(comparison, _)), Some([operand, calls @ ..])) = (comparison, values.as_deref())
    else {
        return Err(Error::new(ERRCODE_INVALID_PARAMETER_VALUE, "invalid arguments for a bound"));
    };
    // Where the steps cannot be undone every row is read, and the written condition decides.
    Ok(of_steps(side, comparison, skips_overflow, *operand, calls).unwrap_or(side.widest()))
}

/// The ids for which a step may raise an error are inside the bound, so that it is still raised. But
/// if `skips_overflow`, the plan has other bounds for those beyond this side.
fn of_steps(
    side: Side,
    comparison: Comparison,
    skips_overflow: bool,
    operand: Value,
    calls: &[Value],
) -> Option<Option<ObjectId>> {
    let mut steps = PgVec::with_capacity(2 * calls.len());
    for call in calls.chunk_by(|_, next| !matches!(next, Value::Function(_))) {
        let [Value::Function(function), arguments @ ..] = call else { return None };
        steps::append(&mut steps, *function, arguments)?;
    }
    let (until, from) = Step::raise_beyond(&steps);
    let (first, last) = operand.span_after(&mut steps)?.compared(comparison).preimage(&steps);
    let (bound, overflowing) = match side {
        Side::Lower => (Instant(first.0.min(from.0)).lower_bound(true), until.upper_bound(true)),
        Side::Upper => (Instant(last.0.max(until.0)).upper_bound(true), from.lower_bound(true)),
    };
    (skips_overflow || overflowing.is_none()).then_some(bound)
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
