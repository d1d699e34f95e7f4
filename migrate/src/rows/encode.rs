//! Which value goes into which type. Nothing is rounded, cut or guessed.

use super::column::{self, Column, EPOCH_MICROS, JSONB_VERSION, NULL, Type, with_length};
use super::numeric;
use crate::document::instant::{self, INFINITY, MICROS_IN_DAY, MINUS_INFINITY};
use crate::document::json::{self, Style};
use crate::document::{Kind, Number, Value, lossy};
use crate::id::{self, ObjectId};

/// The kind of the value or element that does not fit, and what the column needs of it, if more
/// than another kind.
pub type Misfit = (Kind, &'static str);

/// Writes the cell without its length.
#[inline]
pub fn encode(out: &mut Vec<u8>, column: &Column, value: Value) -> Result<(), Misfit> {
    match (&column.base_type, value) {
        _ if column.is_extended_json => json::write(out, value, Style::Extended),
        (Type::Array(element, oid), Value::Array(array)) => {
            column::write_array_header(out, *oid, array.values().count());
            for value in array.values() {
                if value.is_null() {
                    out.extend_from_slice(&NULL)
                } else {
                    with_length(out, |out| scalar(out, column, element, value))
                        .map_err(|needs| (value.kind(), needs))?
                }
            }
        }
        (base, _) => scalar(out, column, base, value).map_err(|needs| (value.kind(), needs))?,
    }
    Ok(())
}

#[inline]
pub fn scalar(
    out: &mut Vec<u8>,
    column: &Column,
    base: &Type,
    value: Value,
) -> Result<(), &'static str> {
    let text = value.string();
    match (base, value) {
        (Type::ObjectId { is_text }, _) => {
            let id = object_id(column, value)?;
            match is_text {
                true => out.extend_from_slice(&id::text::to_hex(&id)),
                false => out.extend_from_slice(&id.0),
            }
        }
        (Type::Text { limit: None, .. }, Value::String(text)) => out.extend_from_slice(text),
        (Type::Text { .. }, Value::Date(_) | Value::Binary(..)) => return Err(""),
        (Type::Text { limit, is_padded }, _) => {
            let text = json::as_string(value).ok_or("")?;
            let room = limit.map_or(Some(0), |limit| limit.checked_sub(text.chars().count()));
            let padding = room.ok_or("to be short enough")? * usize::from(*is_padded);
            require(padding == 0 || !text.ends_with(' '), "no space at its end")?;
            out.extend(text.bytes().chain(std::iter::repeat_n(b' ', padding)));
        }
        (Type::Integer { bytes }, _) => {
            let long = match value {
                Value::Int(int) => Some(int.into()),
                Value::Long(long) => Some(long),
                _ => number(value)?.long(),
            };
            let fits = |long: &i64| matches!(long >> (8 * bytes - 1), 0 | -1);
            let long = long.filter(fits).ok_or("a whole number in range")?;
            out.extend_from_slice(&long.to_be_bytes()[8 - bytes..]);
        }
        (Type::Numeric(limits), _) => {
            let number = number(value)?;
            let fits = limits.is_none_or(|(precision, scale)| match number.normalized() {
                Number::Finite { digits, exponent, .. } => {
                    digits.is_empty()
                        || exponent >= -scale && digits.len() as i32 + exponent <= precision - scale
                }
                other => other == Number::NaN,
            });
            require(fits && numeric::write(out, &number).is_some(), "a number with fewer digits")?;
        }
        (Type::Double, _) => out.extend_from_slice(&double(value)?.to_be_bytes()),
        (Type::Real, _) => {
            let double = double(value)?;
            require(double.is_nan() || f64::from(double as f32) == double, UNROUNDED)?;
            out.extend_from_slice(&(double as f32).to_be_bytes());
        }
        (Type::Bool, Value::Bool(value)) => out.push(value.into()),
        (Type::Bool, _) => out.push(match &*text.ok_or("")?.to_ascii_lowercase() {
            b"true" | b"t" | b"yes" | b"1" => 1,
            b"false" | b"f" | b"no" | b"0" => 0,
            _ => return Err("true or false"),
        }),
        (Type::Bytea, Value::Binary(_, bytes)) => out.extend_from_slice(bytes),
        (Type::Uuid, Value::Binary(_, bytes)) => {
            require(
                value.kind() == Kind::Uuid,
                "subtype 4, as the driver decides the byte order of others",
            )?;
            out.extend_from_slice(bytes);
        }
        (Type::Uuid, _) => {
            let uuid = lossy(text.ok_or("")?).parse::<uuid::fmt::Hyphenated>();
            out.extend_from_slice(uuid.or(Err("a UUID with its hyphens"))?.as_uuid().as_bytes());
        }
        (Type::Timestamp { .. }, Value::Date(end @ (INFINITY | MINUS_INFINITY))) => {
            out.extend_from_slice(&end.to_be_bytes());
        }
        (Type::Timestamp { has_zone, step }, _) => {
            let micros = match has_zone {
                true => micros(value, |time| time.has_zone, "an ISO 8601 time with a zone")?,
                false => micros(value, |time| time.has_time, "an ISO 8601 time")?,
            };
            require(micros % step == 0, COARSE)?;
            out.extend_from_slice(&micros.to_be_bytes());
        }
        (Type::Date, Value::Date(end @ (INFINITY | MINUS_INFINITY))) => {
            out.extend_from_slice(&end.to_be_bytes()[..4]);
        }
        (Type::Date, _) => {
            let micros = micros(value, |time| time.has_zone || !time.has_time, "an ISO 8601 date")?;
            require(micros % MICROS_IN_DAY == 0, "to be midnight UTC")?;
            out.extend_from_slice(&((micros / MICROS_IN_DAY) as i32).to_be_bytes());
        }
        (Type::Time { step }, _) => {
            let micros =
                instant::parse_time_of_day(text.ok_or("")?).ok_or("an ISO 8601 time of day")?;
            require(micros % step == 0, COARSE)?;
            out.extend_from_slice(&micros.to_be_bytes());
        }
        (Type::Enum(labels), _) => {
            let text = text.ok_or("")?;
            require(
                labels.iter().any(|label| label.as_bytes() == text),
                "one of the type's labels",
            )?;
            out.extend_from_slice(text);
        }
        (Type::Json, _) => json::write(out, value, Style::Plain),
        (Type::Jsonb, _) => {
            out.push(JSONB_VERSION);
            json::write(out, value, Style::Plain);
        }
        (Type::Other, _) => out.extend_from_slice(text.ok_or("")?),
        (Type::Bytea | Type::Array(..), _) => return Err(""),
    }
    Ok(())
}

const UNROUNDED: &str = "a number that the type holds without rounding";
const COARSE: &str = "no finer a fraction than the column has";

fn require(holds: bool, needs: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(needs) }
}

#[inline]
fn object_id(column: &Column, value: Value) -> Result<ObjectId, &'static str> {
    match (&column.dbref, value) {
        (None, Value::ObjectId(id)) => Ok(ObjectId(id)),
        (None, _) => id::text::parse(value.string().ok_or("")?).or(Err("an id of 24 hex digits")),
        (Some(dbref), _) => {
            let text = |key| value.document()?.get(key)?.string();
            let is_same = text("$ref") == Some(dbref.collection.as_bytes())
                && text("$db") == dbref.database.as_deref().map(str::as_bytes);
            let keys = 2 + usize::from(dbref.database.is_some());
            match value
                .document()
                .filter(|all| is_same && all.fields().count() == keys)
                .and_then(|all| all.get("$id"))
            {
                Some(Value::ObjectId(id)) => Ok(ObjectId(id)),
                _ => Err("a DBRef that differs from the column's others only in its id"),
            }
        }
    }
}

fn number(value: Value) -> Result<Number, &'static str> {
    match value.string() {
        Some(text) => Number::parse(&lossy(text)).ok_or("a number with no leading zero"),
        None => Number::of(value).ok_or(""),
    }
}

#[inline]
fn double(value: Value) -> Result<f64, &'static str> {
    let double = match value {
        Value::Double(double) => Some(double),
        Value::Int(int) => Some(int.into()),
        Value::Long(long) => Some(long as f64).filter(|double| *double as i128 == long.into()),
        Value::Decimal(_) => number(value)?.equal_double(),
        // These digits may well have been a double's.
        _ => number(value)?.named_double(),
    };
    double.ok_or(UNROUNDED)
}

/// Since PostgreSQL's epoch.
#[inline]
fn micros(
    value: Value,
    is_enough: fn(&instant::Parsed) -> bool,
    needs: &'static str,
) -> Result<i64, &'static str> {
    let micros = match value {
        Value::Date(millis) => i128::from(millis) * 1000,
        _ => {
            let time = instant::parse(value.string().ok_or("")?).filter(is_enough).ok_or(needs)?;
            let is_in_range = i64::try_from(time.micros / 1000)
                .is_ok_and(|millis| instant::TIMESTAMPTZ.contains(&millis));
            require(is_in_range, needs)?;
            require(!time.is_cut, COARSE)?;
            time.micros
        }
    };
    (micros - EPOCH_MICROS).try_into().or(Err(needs))
}
