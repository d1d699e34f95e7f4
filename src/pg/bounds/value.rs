//! A step's arguments and a comparison's operand, read by PostgreSQL's own code so that bounds agree
//! with its operators.

use super::zone::ServerZone;
use crate::decide::calendar::{DAY, Micros, Unit};
use crate::decide::step::{INFINITY, Span, Step};
use crate::pg::compat;
use crate::pg::fmgr::{Arg, Call};
use crate::pg::memory::PgVec;
use pgrx::pg_sys::{self, Datum, Oid};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// Stands for the id's time, as the steps so far have left it. In SQL it is `''::void`.
    Input,
    /// An argument that is not known yet. Any valid value stands in, to find the steps' direction.
    Unknown,
    /// A `regprocedure`, which starts a call.
    Function(Oid),
    Timestamptz(i64),
    Timestamp(i64),
    Date(i32),
    Interval(pg_sys::Interval),
    Number {
        nearest: f64,
        is_whole: bool,
    },
    Text(&'a [u8]),
}

/// A part of a time, as `extract` names it.
pub enum Field {
    Epoch,
    Year,
}

impl<'a> Value<'a> {
    /// `None` for a type that no step takes.
    ///
    /// # Safety
    /// `datum` is a value of that type, which lasts for `'a` as the current memory context does.
    pub unsafe fn of(datum: Datum, sql_type: Oid) -> Option<Self> {
        let float = |nearest: f64| Self::Number { nearest, is_whole: nearest.fract() == 0.0 };
        let bits = datum.value();
        // SAFETY: as the caller promises.
        unsafe {
            Some(match sql_type {
                pg_sys::VOIDOID => Self::Input,
                pg_sys::REGPROCEDUREOID => Self::Function(Arg::from_datum(datum)),
                pg_sys::TIMESTAMPTZOID => Self::Timestamptz(bits as i64),
                pg_sys::TIMESTAMPOID => Self::Timestamp(bits as i64),
                pg_sys::DATEOID => Self::Date(bits as i32),
                pg_sys::INTERVALOID => Self::Interval(*datum.cast_mut_ptr()),
                pg_sys::TEXTOID => Self::Text(Arg::from_datum(datum)),
                pg_sys::INT2OID => float((bits as i16).into()),
                pg_sys::INT4OID => float((bits as i32).into()),
                pg_sys::INT8OID => float(bits as i64 as f64),
                pg_sys::FLOAT4OID => float(f32::from_bits(bits as u32).into()),
                pg_sys::FLOAT8OID => float(f64::from_bits(bits as u64)),
                pg_sys::NUMERICOID => Self::Number {
                    nearest: f64::from_bits(call!(numeric_float8_no_overflow(datum)).value() as u64),
                    // A float would lose a small fraction.
                    is_whole: call!(numeric_eq(datum, call!(numeric_floor(datum)))).value() != 0,
                },
                _ => return None,
            })
        }
    }

    /// An argument of a function that takes any type.
    pub fn argument(call: &'a Call, position: i16) -> Option<Self> {
        let fcinfo = call.info();
        // SAFETY: the call has that argument, with the type that the server reports.
        unsafe {
            assert!((0..(*fcinfo).nargs).contains(&position));
            let sql_type = pg!(get_fn_expr_argtype((*fcinfo).flinfo, position.into()));
            Self::of(Datum::read(&fcinfo, position as usize), sql_type)
        }
    }

    /// Where an operand lies on the scale of the steps' result, which has that type. A local result is
    /// first read in the session's zone if it is compared with an instant, so that may add a step.
    pub fn span_after(self, steps: &mut PgVec<Step<ServerZone>>, result: Oid) -> Option<Span> {
        let micros = match (self, matches!(result, pg_sys::TIMESTAMPOID | pg_sys::DATEOID)) {
            (Self::Number { nearest, is_whole }, _) => {
                return Some(Span::around(nearest, is_whole));
            }
            // Intervals are compared as if every month had 30 days.
            (Self::Interval(interval), _) => {
                Micros::from(interval.month) * 30 * DAY + fixed(interval)
            }
            (Self::Timestamptz(time), is_local) => {
                steps.extend(is_local.then(|| Step::FromLocal(ServerZone::of_session())));
                widened(time)
            }
            (Self::Timestamp(time), true) => widened(time),
            (Self::Timestamp(time), false) => widened(compat::timestamp_as_instant(time)),
            (Self::Date(i32::MIN), true) => -INFINITY,
            (Self::Date(i32::MAX), true) => INFINITY,
            (Self::Date(days), true) => Micros::from(days) * DAY,
            (Self::Date(days), false) => widened(compat::date_as_instant(days)),
            _ => return None,
        };
        Some(Span(micros, micros))
    }

    // Each of these is `None` for a value at which the server's functions raise an error, or give one
    // result for every input.

    /// A time or date so near that no difference wraps around, as it can before PostgreSQL 16.
    pub fn time(self) -> Option<Micros> {
        match self {
            Self::Unknown => Some(0),
            Self::Timestamptz(time) | Self::Timestamp(time) => Some(widened(time)),
            Self::Date(i32::MIN | i32::MAX) => None,
            Self::Date(days) => Some(Micros::from(days) * DAY),
            _ => None,
        }
        .filter(|time| time.abs() < 1 << 62)
    }

    /// A finite interval. The infinite ones have the extreme numbers of months.
    pub fn interval(self) -> Option<pg_sys::Interval> {
        match self {
            Self::Unknown => Some(pg_sys::Interval { time: 3_600_000_000, day: 0, month: 0 }),
            Self::Interval(interval) => Some(interval),
            _ => None,
        }
        .filter(|interval| !matches!(interval.month, i32::MIN | i32::MAX))
    }

    /// The length of an interval that has no months.
    pub fn stride(self) -> Option<Micros> {
        let interval = self.interval().filter(|interval| interval.month == 0)?;
        let days = i64::from(interval.day).checked_mul(DAY as i64)?;
        days.checked_add(interval.time).filter(|&length| length > 0).map(Micros::from)
    }

    pub fn integer(self) -> Option<i32> {
        match self {
            Self::Unknown => Some(0),
            Self::Number { nearest, .. } => Some(nearest as i32),
            _ => None,
        }
    }

    /// Of a `numeric`'s typmod, as `numeric_typmod_precision` and `numeric_typmod_scale` read it.
    pub fn precision_and_scale(self) -> Option<(i32, i32)> {
        let typmod = self.integer()?.checked_sub(pg_sys::VARHDRSZ as i32)?;
        (typmod >= 0).then_some((typmod >> 16, ((typmod & 0x7ff) ^ 1024) - 1024))
    }

    /// No other value can stand in, because its sign says which way a comparison goes.
    pub fn factor(self) -> Option<f64> {
        let Self::Number { nearest, .. } = self else { return None };
        // Beyond these, a `double precision` product may overflow or vanish.
        (1e-100..1e100).contains(&nearest.abs()).then_some(nearest)
    }

    pub fn zone(self) -> Option<ServerZone> {
        match self {
            Self::Unknown => Some(ServerZone::Fixed(0)),
            Self::Text(name) => ServerZone::named(name),
            _ => None,
        }
    }

    /// As `date_trunc` reads it.
    pub fn unit(self) -> Option<Unit> {
        if let Self::Unknown = self {
            return Some(Unit::Day);
        }
        Some(match self.decode(false).filter(|&(class, _)| class == pg_sys::UNITS)?.1 {
            pg_sys::DTK_MICROSEC => Unit::Microsecond,
            pg_sys::DTK_MILLISEC => Unit::Millisecond,
            pg_sys::DTK_SECOND => Unit::Second,
            pg_sys::DTK_MINUTE => Unit::Minute,
            pg_sys::DTK_HOUR => Unit::Hour,
            pg_sys::DTK_DAY => Unit::Day,
            pg_sys::DTK_WEEK => Unit::Week,
            pg_sys::DTK_MONTH => Unit::Month,
            pg_sys::DTK_QUARTER => Unit::Quarter,
            pg_sys::DTK_YEAR => Unit::Year,
            pg_sys::DTK_DECADE => Unit::Decade,
            pg_sys::DTK_CENTURY => Unit::Century,
            pg_sys::DTK_MILLENNIUM => Unit::Millennium,
            _ => return None,
        })
    }

    /// As `extract` reads it. The other fields, such as the month, come round again.
    pub fn field(self) -> Option<Field> {
        match self.decode(true)? {
            (pg_sys::RESERV, pg_sys::DTK_EPOCH) => Some(Field::Epoch),
            (pg_sys::UNITS, pg_sys::DTK_YEAR) => Some(Field::Year),
            _ => None,
        }
    }

    /// A word's class and code. The server reads it, because it knows all the spellings.
    fn decode(self, may_be_special: bool) -> Option<(u32, u32)> {
        let Self::Text(word) = self else { return None };
        let mut code = 0;
        // SAFETY: the word has that length, its copy is terminated, and `code` is writable.
        let class = unsafe {
            let word =
                pg!(downcase_truncate_identifier(word.as_ptr().cast(), word.len() as i32, false));
            match pg!(DecodeUnits(0, word, &raw mut code)) as u32 {
                pg_sys::UNKNOWN_FIELD if may_be_special => {
                    pg!(DecodeSpecial(0, word, &raw mut code)) as u32
                }
                class => class,
            }
        };
        Some((class, code as u32))
    }
}

/// An interval's days and time.
fn fixed(interval: pg_sys::Interval) -> Micros {
    Micros::from(interval.day) * DAY + Micros::from(interval.time)
}

/// With the infinities beyond every date, and not only beyond every timestamp.
fn widened(micros: i64) -> Micros {
    match micros {
        i64::MIN => -INFINITY,
        i64::MAX => INFINITY,
        _ => micros.into(),
    }
}
