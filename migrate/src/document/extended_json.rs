//! Reads MongoDB's Extended JSON, relaxed or canonical, into BSON.

use super::{Builder, Document, MAX_DEPTH, Number, UUID_SUBTYPE, Value, instant, json, lossy};
use crate::id;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiter::{Jiter, JiterError, Peek};

/// A wrapper adds up to two levels of JSON to a value.
const MAX_JSON_DEPTH: usize = MAX_DEPTH + 2;

pub struct Error {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
    /// The text ended before the value did.
    pub is_cut: bool,
}

impl From<JiterError> for Error {
    fn from(error: JiterError) -> Self {
        let message = error.error_type.to_string();
        Self { offset: error.index, is_cut: message.starts_with("EOF"), message }
    }
}

/// Adds the value at the start of `text` to `out`, and returns the length of its text.
pub fn parse(text: &[u8], out: &mut Builder, key: &[u8]) -> Result<usize, Error> {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    let first = json.peek()?;
    read(&mut json, first, out, key, 0)?;
    Ok(json.current_index())
}

fn read(
    json: &mut Jiter,
    next: Peek,
    out: &mut Builder,
    key: &[u8],
    depth: usize,
) -> Result<(), Error> {
    let offset = json.current_index();
    let error = |message: String| Error { offset, message, is_cut: false };
    match next {
        _ if depth > MAX_JSON_DEPTH => {
            return Err(error("nested more than 200 levels deep".into()));
        }
        Peek::Null => json.known_null().map(|()| out.push(key, Value::Null))?,
        Peek::True | Peek::False => out.push(key, Value::Bool(json.known_bool(next)?)),
        Peek::String => out.push(key, Value::String(json.known_str()?.as_bytes())),
        Peek::Array => {
            let start = out.open_array(key);
            let mut element = json.known_array()?;
            let mut place = 0u32;
            while let Some(next) = element {
                read(json, next, out, itoa::Buffer::new().format(place).as_bytes(), depth + 1)?;
                (element, place) = (json.array_step()?, place + 1);
            }
            out.close(start);
        }
        Peek::Object => {
            let before = out.bytes.len();
            let start = out.open_document(key);
            let mut member = json.known_object()?.map(str::to_owned);
            let may_wrap = member.as_ref().is_some_and(|first| first.starts_with('$'));
            while let Some(name) = member {
                if name.contains('\0') {
                    return Err(error(format!("the key {name:?} has a NUL, which BSON forbids")));
                }
                let next = json.peek()?;
                read(json, next, out, name.as_bytes(), depth + 1)?;
                member = json.next_key()?.map(str::to_owned);
            }
            out.close(start);
            if may_wrap {
                let object = out.closed(start);
                let mut unwrapped = Builder::default();
                match unwrap(object, &mut unwrapped, key) {
                    Some(true) => drop(out.bytes.splice(before.., unwrapped.bytes)),
                    Some(false) => {}
                    None => {
                        let found = json::shown(Value::Document(object));
                        return Err(error(format!("{found} is not valid Extended JSON")));
                    }
                }
            }
        }
        _ => {
            let digits = lossy(json.next_number_bytes()?);
            // At its end, in case more digits are still to be read.
            let message = || format!("no BSON type holds the number {digits:.60}");
            let unfit = || Error { offset: offset + digits.len(), ..error(message()) };
            out.push(key, bare_number(&digits).ok_or_else(unfit)?);
        }
    }
    Ok(())
}

/// The relaxed form does not say what type a number had.
fn bare_number(text: &str) -> Option<Value<'static>> {
    if let Ok(long) = text.parse::<i64>() {
        return Some(long.try_into().map_or(Value::Long(long), Value::Int));
    }
    // A whole number beyond a long, or a long that an editor gave a point: a double would round it.
    let whole = text.trim_start_matches('-').split('.').next()?;
    if whole.len() >= 16 && !text.contains(['e', 'E']) {
        let number = Number::parse(text)?;
        let double = number.equal_double().map(Value::Double);
        return double.or_else(|| number.decimal().map(Value::Decimal));
    }
    double(text)
}

/// Refuses what would overflow to an infinity, or underflow to zero.
fn double(text: &str) -> Option<Value<'static>> {
    let double: f64 = text.parse().ok()?;
    let has_digits =
        || text.split(['e', 'E']).take(1).any(|part| part.contains(|c| matches!(c, '1'..='9')));
    let is_lost = (double == 0.0 || double.is_infinite()) && has_digits();
    (!is_lost).then_some(Value::Double(double))
}

/// Whether the object has just the keys of a wrapper, whose value is then in `out`. `None` if that
/// wrapper is malformed. Wrappers inside it are values already.
fn unwrap(object: Document, out: &mut Builder, key: &[u8]) -> Option<bool> {
    let mut fields = object.fields();
    let (bytes, text);
    let value = match (fields.next()?, fields.next()) {
        ((name, inner), None) => {
            text = inner.string().and_then(|text| str::from_utf8(text).ok());
            match name {
                b"$oid" => Value::ObjectId(id::text::parse(inner.string()?).ok()?.0),
                b"$date" => Value::Date(date(inner)?),
                b"$numberInt" => Value::Int(text?.parse().ok()?),
                b"$numberLong" => Value::Long(text?.parse().ok()?),
                b"$numberDouble" => double(text?)?,
                b"$numberDecimal" => {
                    Value::Decimal(text?.parse::<bson::Decimal128>().ok()?.bytes())
                }
                b"$symbol" => Value::Symbol(inner.string()?),
                b"$undefined" if inner == Value::Bool(true) => Value::Undefined,
                b"$undefined" => return None,
                b"$uuid" => {
                    bytes = uuid::Uuid::try_parse(text?).ok()?.into_bytes().to_vec();
                    Value::Binary(UUID_SUBTYPE, &bytes)
                }
                b"$binary" => {
                    let [base64, subtype] = inner.document()?.exactly(["base64", "subType"])?;
                    bytes = BASE64_STANDARD.decode(base64.string()?).ok()?;
                    Value::Binary(binary_subtype(subtype)?, &bytes)
                }
                _ => return Some(special(object).map(|value| out.push(key, value)).is_some()),
            }
        }
        // Version 1 of Extended JSON.
        _ => match object.exactly(["$binary", "$type"]) {
            Some([base64, subtype]) => {
                bytes = BASE64_STANDARD.decode(base64.string()?).ok()?;
                Value::Binary(binary_subtype(subtype)?, &bytes)
            }
            None => return Some(special(object).map(|value| out.push(key, value)).is_some()),
        },
    };
    out.push(key, value);
    Some(true)
}

/// The value of a wrapper that keeps its shape in `jsonb`.
pub fn special(object: Document) -> Option<Value> {
    if let Some([code, scope]) = object.exactly(["$code", "$scope"]) {
        return Some(Value::Code(code.string()?, Some(scope.document()?)));
    }
    let (name, inner) = object.fields().next().filter(|_| object.fields().nth(1).is_none())?;
    let unsigned = |value| u32::try_from(Number::of(value)?.long()?).ok().map(u64::from);
    Some(match (name, inner) {
        (b"$minKey", Value::Int(1)) => Value::MinKey,
        (b"$maxKey", Value::Int(1)) => Value::MaxKey,
        (b"$code", Value::String(code)) => Value::Code(code, None),
        (b"$timestamp", Value::Document(inner)) => {
            let [seconds, increment] = inner.exactly(["t", "i"])?.map(unsigned);
            Value::Timestamp(seconds? << 32 | increment?)
        }
        (b"$regularExpression", Value::Document(inner)) => {
            let parts = inner.exactly(["pattern", "options"])?;
            let [pattern, options] =
                parts.map(|part| part.string().filter(|text| !text.contains(&0)));
            Value::Regex { pattern: pattern?, options: options? }
        }
        (b"$dbPointer", Value::Document(inner)) => match inner.exactly(["$ref", "$id"])? {
            [name, Value::ObjectId(id)] => Value::DbPointer(name.string()?, id),
            [name, id] => Value::DbPointer(name.string()?, super::spelled_id(id.string()?)?),
        },
        _ => return None,
    })
}

fn date(value: Value) -> Option<i64> {
    match value.string() {
        Some(text) => {
            let time = instant::parse(text).filter(|time| time.has_zone)?;
            time.micros.div_euclid(1000).try_into().ok()
        }
        None => Number::of(value)?.long(),
    }
}

/// Old Java drivers write it as a number.
fn binary_subtype(value: Value) -> Option<u8> {
    match value {
        Value::Int(number) => number.try_into().ok(),
        _ => u8::from_str_radix(&lossy(value.string().filter(|hex| hex.len() <= 2)?), 16).ok(),
    }
}
