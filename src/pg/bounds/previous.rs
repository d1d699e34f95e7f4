//! The functions that the plans of earlier releases call.
//!
//! A connection keeps its library when new files are installed, but its parallel workers load the new
//! one. They must get the very bounds that it gets. Wider ones will not do: each process prunes the
//! partitions for itself, and a Parallel Append then shares out those that are left by their positions.

use super::steps::{self, Step};
use super::zone::ServerZone;
use super::{Value, arguments_from, each_call, of_variadic};
use crate::decide::bounds::Side::{self, *};
use crate::decide::calendar::{Micros, SECOND};
use crate::decide::list;
use crate::decide::step::{ONE, Rounding, Span};
use crate::id::ObjectId;
use crate::id::range::{Comparison::*, IdRange};
use crate::id::time::POSTGRES_EPOCH;
use crate::pg::array::Array;
use crate::pg::fmgr::{Call, Result};
use crate::pg::memory::PgVec;
use pgrx::pg_sys::*;

sql_functions! {
    // 0.3.0
    fn objectid_lower_bound_steps(operator: &[u8], skips_overflow: bool, call: Call) -> Result<Option<ObjectId>> {
        let values = arguments_from(2, &call)?;
        let bound = of_variadic(Lower, operator, &values)?;
        Ok(if !skips_overflow && overflows(Lower, &values[1..]) { Lower.widest() } else { bound })
    }

    fn objectid_upper_bound_steps(operator: &[u8], skips_overflow: bool, call: Call) -> Result<Option<ObjectId>> {
        let values = arguments_from(2, &call)?;
        let bound = of_variadic(Upper, operator, &values)?;
        Ok(if !skips_overflow && overflows(Upper, &values[1..]) { Upper.widest() } else { bound })
    }

    // 0.2.0
    fn objectid_step_lower_bound(_value: Datum, inclusive: bool, steps: Array, call: Call) -> Option<ObjectId> {
        // A zone that is NULL makes the written condition NULL.
        of_words(Lower, &call, inclusive, &steps.texts()?).unwrap_or(Lower.widest())
    }

    fn objectid_step_upper_bound(_value: Datum, inclusive: bool, steps: Array, call: Call) -> Option<ObjectId> {
        of_words(Upper, &call, inclusive, &steps.texts()?).unwrap_or(Upper.widest())
    }

    fn objectid_list_lower_bound(times: Array, part: i32, parts: i32) -> Option<ObjectId> {
        of_list(Lower, times, part, parts)
    }

    fn objectid_list_upper_bound(times: Array, part: i32, parts: i32) -> Option<ObjectId> {
        of_list(Upper, times, part, parts)
    }

    // 0.1.0
    fn objectid_recheck(condition: bool) -> bool {
        condition
    }

    fn objectid_recheck_support() -> Datum {
        Datum::null()
    }
}

/// Whether a number outgrows its type for the ids at that end. 0.3.0 read those, to raise the error.
fn overflows(side: Side, calls: &[Value]) -> bool {
    let mut steps = PgVec::new();
    let first_overflow = |call: &[Value]| {
        let limit = match (steps::append(&mut steps, call)?, call) {
            (INT2OID, _) => ONE << 15,
            (INT4OID, _) => ONE << 31,
            (INT8OID, _) => ONE << 63,
            (_, [Value::Function(f), _, typmod]) if f.to_u32() == F_NUMERIC_NUMERIC_INT4 => {
                let (precision, scale) = typmod.precision_and_scale()?;
                steps::power_of_ten(precision - scale)?
            }
            _ => return None,
        };
        let (from, until) = Span(limit, -limit).preimage(&steps);
        if side == Lower { until.upper_bound(true) } else { from.lower_bound(true) }
    };
    each_call(calls).find_map(first_overflow).is_some()
}

/// 0.2.0 wrote each step as a name and an argument. `None` where the steps cannot be undone.
fn of_words(side: Side, call: &Call, inclusive: bool, words: &[&[u8]]) -> Option<Option<ObjectId>> {
    let (mut steps, mut result) = (PgVec::new(), TIMESTAMPTZOID);
    for &[name, word] in words.as_chunks().0 {
        let number = || str::from_utf8(word).ok()?.parse::<i64>().ok().map(Micros::from);
        let zone = || word.is_empty().then(ServerZone::of_session).or(ServerZone::named(word));
        let (step, sql_type) = match (name, word) {
            (b"to local", _) => (Step::ToLocal(zone()?), TIMESTAMPOID),
            (b"from local", _) => (Step::FromLocal(zone()?), TIMESTAMPTZOID),
            (b"truncate", _) => (Step::Truncate(Value::Text(word).unit()?), result),
            (b"lower", _) => (Step::SubtractUpTo(number()?), result),
            (b"add", _) => (Step::Add(number()?), result),
            (b"add months", _) => (Step::AddMonths(number()?), result),
            (b"extract", b"year") => (Step::Year, NUMERICOID),
            (b"extract", b"epoch") => {
                steps.push(Step::Add(Micros::from(POSTGRES_EPOCH) * SECOND));
                (Step::Round([Rounding::Up, Rounding::Down][side as usize], ONE), NUMERICOID)
            }
            _ => return None,
        };
        steps.push(step);
        result = sql_type;
    }
    let comparison = if inclusive { side.comparison() } else { [Greater, Less][side as usize] };
    let results = Value::argument(call, 0)?.span_after(&mut steps, result)?.compared(comparison);
    Some(side.limit(results.preimage(&steps)))
}

fn of_list(side: Side, times: Array, part: i32, parts: i32) -> Option<ObjectId> {
    let times = times.sorted_times(IdRange::ALL)?;
    side.limit(list::parts(&times, parts.try_into().ok()?).nth(part.try_into().ok()?)?)
}
