//! The helpers' arguments, read by PostgreSQL's own code, so that bounds agree with its operators.

use crate::decide::calendar::{DAY, Micros};
use crate::decide::list::SortedTimes;
use crate::decide::step::FAR;
use crate::id::range::IdRange;
use crate::id::time::Instant;
use crate::pg::compat;
use crate::pg::fmgr::Arg;
use pgrx::direct_function_call_as_datum as call_with;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, InvalidOid, RangeBound};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// A `timestamp`.
#[derive(Clone, Copy)]
pub struct Timestamp(i64);

/// A `date`.
#[derive(Clone, Copy)]
pub struct Date(i32);

/// A `tstzrange`, possibly still toasted.
pub struct TimeRange<'a>(Datum, PhantomData<&'a ()>);

/// Any array, possibly still toasted.
pub struct Array<'a>(Datum, PhantomData<&'a ()>);

/// A `timestamptz[]`.
pub type Times<'a> = Array<'a>;

/// A `text[]`.
pub type Texts<'a> = Array<'a>;

/// An `anyelement`, with the call that knows its type and its position there.
pub struct Anything(Datum, FunctionCallInfo, i32);

pub enum Operand {
    Instant(Instant),
    Timestamp(Timestamp),
    Date(Date),
    /// The whole numbers below and above it. NaN sorts above all others.
    Number(i128, i128),
}

macro_rules! wrappers {
    ($($type:ty = |$datum:ident| $value:expr;)*) => {$(
        impl Arg for $type {
            unsafe fn from_datum($datum: Datum) -> Self {
                $value
            }
        }
    )*};
}

wrappers! {
    Timestamp = |datum| Self(datum.value() as i64);
    Date = |datum| Self(datum.value() as i32);
    TimeRange<'_> = |datum| Self(datum, PhantomData);
    Array<'_> = |datum| Self(datum, PhantomData);
}

impl Arg for Anything {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum, null_mut(), 0)
    }

    unsafe fn read(fcinfo: FunctionCallInfo, position: usize) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self(Datum::read(fcinfo, position), fcinfo, position as i32) }
    }
}

impl Anything {
    /// `None` for a type that is neither a time nor a number.
    pub fn operand(self) -> Option<Operand> {
        type Function = unsafe fn(FunctionCallInfo) -> Datum;
        let whole_number =
            |value: f64| if value.is_nan() { FAR } else { (value as i128).clamp(-FAR, FAR) };
        let number =
            |value: f64| Operand::Number(whole_number(value.floor()), whole_number(value.ceil()));
        let Self(datum, call, position) = self;
        // SAFETY: the argument has the type that the server reports for it.
        unsafe {
            let sql_type = pg_sys::get_fn_expr_argtype(call.as_ref()?.flinfo, position);
            let base = (sql_type != InvalidOid).then(|| pg_sys::getBaseType(sql_type))?;
            Some(match base {
                pg_sys::TIMESTAMPTZOID => Operand::Instant(Arg::from_datum(datum)),
                pg_sys::TIMESTAMPOID => Operand::Timestamp(Arg::from_datum(datum)),
                pg_sys::DATEOID => Operand::Date(Arg::from_datum(datum)),
                pg_sys::INT2OID => number((datum.value() as i16).into()),
                pg_sys::INT4OID => number((datum.value() as i32).into()),
                pg_sys::INT8OID => number(datum.value() as i64 as f64),
                pg_sys::FLOAT4OID => number(f32::from_bits(datum.value() as u32).into()),
                pg_sys::FLOAT8OID => number(f64::from_bits(datum.value() as u64)),
                pg_sys::NUMERICOID => {
                    // Rounded first, because a float would lose a small fraction.
                    let rounded = |round| {
                        let whole = call_with(round, &[Some(datum)]);
                        let float = call_with(pg_sys::numeric_float8_no_overflow, &[whole])?;
                        Some(whole_number(f64::from_bits(float.value() as u64)))
                    };
                    Operand::Number(
                        rounded(pg_sys::numeric_floor as Function)?,
                        rounded(pg_sys::numeric_ceil)?,
                    )
                }
                _ => return None,
            })
        }
    }
}

/// With the infinities beyond every date, and not only beyond every timestamp.
pub fn widened(micros: i64) -> Micros {
    match micros {
        i64::MIN => -FAR,
        i64::MAX => FAR,
        _ => micros.into(),
    }
}

impl Timestamp {
    /// In the session's zone; infinite where `timestamptz` ends.
    pub fn instant(self) -> Instant {
        Instant(compat::timestamp_as_instant(self.0))
    }

    pub fn local(self) -> Micros {
        widened(self.0)
    }
}

impl Date {
    /// Its start in the session's zone; infinite where `timestamptz` ends.
    pub fn instant(self) -> Instant {
        Instant(compat::date_as_instant(self.0))
    }

    pub fn local(self) -> Micros {
        match self.0 {
            i32::MIN => -FAR,
            i32::MAX => FAR,
            days => Micros::from(days) * DAY,
        }
    }
}

impl TimeRange<'_> {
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

impl<'a> Array<'a> {
    /// The times in a `timestamptz[]` that one of those ids may have.
    pub fn sorted(self, ids: IdRange) -> SortedTimes {
        let times = self.elements().into_iter().flatten().map(|time| Instant(time.value() as i64));
        SortedTimes::new(times, ids, || {
            pgrx::check_for_interrupts!();
        })
    }

    /// `None` if one is NULL, or is no `text`.
    pub fn texts(self) -> Option<Vec<&'a [u8]>> {
        let (sql_type, elements) = self.contents();
        // SAFETY: each is a `text` in the array, or in its copy in the caller's memory.
        let text = |datum: Option<Datum>| datum.map(|datum| unsafe { bytes_of(datum) });
        (sql_type == pg_sys::TEXTOID).then(|| elements.into_iter().map(text).collect())?
    }

    pub(super) fn elements(self) -> Vec<Option<Datum>> {
        self.contents().1
    }

    fn contents(self) -> (pg_sys::Oid, Vec<Option<Datum>>) {
        let (mut length, mut by_value, mut alignment) = (0, false, 0);
        let (mut values, mut nulls, mut count) = (null_mut(), null_mut(), 0);
        // SAFETY: the datum is an array, and the server makes `count` values and flags of it.
        unsafe {
            let array = pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast::<pg_sys::ArrayType>();
            let sql_type = (*array).elemtype;
            pg_sys::get_typlenbyvalalign(sql_type, &mut length, &mut by_value, &mut alignment);
            pg_sys::deconstruct_array(
                array,
                sql_type,
                length.into(),
                by_value,
                alignment,
                &mut values,
                &mut nulls,
                &mut count,
            );
            let element = |n| (!*nulls.add(n)).then(|| *values.add(n));
            (sql_type, (0..count as usize).map(element).collect())
        }
    }
}

/// # Safety
/// The datum is a `text` that lasts for `'a`, as the current memory context does.
pub(super) unsafe fn bytes_of<'a>(text: Datum) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe { pgrx::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(text.cast_mut_ptr())) }
}
