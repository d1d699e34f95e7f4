//! A cell back to a value, in the form that the source had at its path.

use super::column::{Column, EPOCH_MICROS, Type, integer, take};
use super::{jsonb, numeric};
use crate::document::instant::{self, INFINITY, MICROS_IN_DAY, MINUS_INFINITY};
use crate::document::{
    Builder, Kind, Number, UUID_SUBTYPE, Value, extended_json, json, lossy, spelled_id,
};
use crate::plan::census::Shape;
use std::borrow::Cow;

#[derive(Default)]
pub struct Decoder {
    pub out: Builder,
    /// How many times were cut to a date's milliseconds. If `None`, such times become strings.
    pub times_cut: Option<u64>,
}

impl Decoder {
    pub fn cell(&mut self, key: &[u8], column: &Column, cell: &[u8], shape: &Shape) {
        let before = self.out.bytes.len();
        match &column.base_type {
            _ if column.is_extended_json => {
                if extended_json::parse(cell, &mut self.out, key).ok() != Some(cell.len()) {
                    self.out.bytes.truncate(before);
                    self.out.push(key, Value::String(cell));
                }
            }
            Type::Array(element, _) => {
                let cell = &mut &*cell;
                let [dimensions, _, _] = [(); 3].map(|()| u32::from_be_bytes(take(cell)));
                let lengths: Vec<_> =
                    (0..dimensions).map(|_| integer(&take::<8>(cell)[..4])).collect();
                self.array(key, column, element, &lengths, cell, shape.element());
            }
            base => self.scalar(key, column, base, cell, shape),
        }
    }

    fn array(
        &mut self,
        key: &[u8],
        column: &Column,
        base: &Type,
        lengths: &[i64],
        cells: &mut &[u8],
        shape: &Shape,
    ) {
        let start = self.out.open_array(key);
        for place in 0..lengths.first().copied().unwrap_or(0) {
            let mut digits = itoa::Buffer::new();
            let key = digits.format(place).as_bytes();
            if lengths.len() > 1 {
                self.array(key, column, base, &lengths[1..], cells, shape);
                continue;
            }
            let len = usize::try_from(i32::from_be_bytes(take(cells)));
            match len.ok().and_then(|len| cells.split_off(..len)) {
                Some(cell) => self.scalar(key, column, base, cell, shape),
                None => self.out.push(key, null(shape)),
            }
        }
        self.out.close(start);
    }

    fn scalar(&mut self, key: &[u8], column: &Column, base: &Type, mut cell: &[u8], shape: &Shape) {
        let (out, cell) = (&mut self.out, &mut cell);
        let natural = match base {
            Type::ObjectId { is_text: true } => {
                spelled_id(cell).map_or(Value::String(cell), Value::ObjectId)
            }
            Type::ObjectId { is_text: false } => Value::ObjectId(take(cell)),
            Type::Text { is_padded, .. } => {
                let end = cell.iter().rposition(|byte| !is_padded || *byte != b' ');
                let text = &cell[..end.map_or(0, |last| last + 1)];
                return push_string(out, key, text, shape, shape.count(Kind::is_string), |_| true);
            }
            Type::Enum(_) | Type::Other => return push_string(out, key, cell, shape, 0, |_| false),
            Type::Integer { bytes: 8 } => Value::Long(integer(cell)),
            Type::Integer { .. } => Value::Int(integer(cell) as i32),
            Type::Numeric(_) => return push_number(out, key, &numeric::read(cell), shape),
            Type::Double => Value::Double(f64::from_be_bytes(take(cell))),
            Type::Real => Value::Double(f32::from_be_bytes(take(cell)).into()),
            Type::Bool => Value::Bool(*cell == [1]),
            Type::Bytea => Value::Binary(0, cell),
            Type::Uuid => Value::Binary(UUID_SUBTYPE, cell),
            Type::Timestamp { .. } => match integer(cell) {
                end @ (INFINITY | MINUS_INFINITY) => Value::Date(end),
                micros => {
                    let micros = i128::from(micros) + EPOCH_MICROS;
                    let is_string = shape.present_kinds().next().is_some_and(Kind::is_string);
                    match &mut self.times_cut {
                        _ if micros % 1000 == 0 => {}
                        Some(count) if !is_string => *count += 1,
                        _ => {
                            return out.push(
                                key,
                                Value::String(instant::precise_text(micros).as_bytes()),
                            );
                        }
                    }
                    Value::Date(micros.div_euclid(1000) as i64)
                }
            },
            Type::Date => Value::Date(match integer(cell) as i32 {
                i32::MAX => INFINITY,
                i32::MIN => MINUS_INFINITY,
                days => i64::from(days) * (MICROS_IN_DAY / 1000) + (EPOCH_MICROS / 1000) as i64,
            }),
            Type::Time { .. } => {
                let text = instant::precise_text(integer(cell).into());
                let time =
                    text["1970-01-01T".len()..].trim_end_matches('Z').trim_end_matches(".000");
                return out.push(key, Value::String(time.as_bytes()));
            }
            Type::Json => return jsonb::push(out, key, cell, shape, false),
            Type::Jsonb => return jsonb::push(out, key, &cell[1..], shape, true),
            Type::Array(..) => Value::Binary(0, cell),
        };
        if let (Some(dbref), Value::ObjectId(_)) = (&column.dbref, natural) {
            let start = out.open_document(key);
            out.push(b"$ref", Value::String(dbref.collection.as_bytes()));
            out.push(b"$id", natural);
            if let Some(name) = &dbref.database {
                out.push(b"$db", Value::String(name.as_bytes()));
            }
            return out.close(start);
        }
        if !shape.present_kinds().any(|kind| push_as(out, key, natural, kind)) {
            out.push(key, natural);
        }
    }
}

/// Null or undefined, whichever is commoner.
pub fn null(shape: &Shape) -> Value<'static> {
    let is_undefined = shape.count_of(Kind::Undefined) > shape.count_of(Kind::Null);
    if is_undefined { Value::Undefined } else { Value::Null }
}

/// Each of these `push_as` functions returns whether the kind holds the value.
#[inline]
fn push_as(out: &mut Builder, key: &[u8], natural: Value, kind: Kind) -> bool {
    let value = match (natural, kind) {
        _ if natural.kind() == kind => Some(natural),
        (Value::Long(long), Kind::Int) => long.try_into().ok().map(Value::Int),
        (Value::Binary(_, bytes), Kind::Binary(subtype)) => Some(Value::Binary(subtype, bytes)),
        (Value::Binary(_, bytes), Kind::Uuid) if bytes.len() == 16 => {
            Some(Value::Binary(UUID_SUBTYPE, bytes))
        }
        (_, Kind::String | Kind::Symbol) => {
            let text = json::as_string(natural);
            return text.is_some_and(|text| push_text_as(out, key, text.as_bytes(), kind));
        }
        // Only a double has a negative zero, or digits other than its shortest.
        (Value::Double(double), _) if double == 0.0 && double.is_sign_negative() => None,
        _ => Number::of(natural).and_then(|number| {
            let is_exact = natural.kind() != Kind::Double || number.equal_double().is_some();
            number_as(&number, kind).filter(|_| is_exact)
        }),
    };
    value.map(|value| out.push(key, value)).is_some()
}

pub fn number_as(number: &Number, kind: Kind) -> Option<Value<'static>> {
    match kind {
        Kind::Int => number.long()?.try_into().ok().map(Value::Int),
        Kind::Long => number.long().map(Value::Long),
        Kind::Decimal => number.decimal().map(Value::Decimal),
        Kind::Double => {
            let double = Value::Double(number.nearest_double());
            let is_exact = Number::of(double)?.equals(number) || number.equal_double().is_some();
            is_exact.then_some(double)
        }
        _ => None,
    }
}

fn push_number(out: &mut Builder, key: &[u8], number: &Number, shape: &Shape) {
    for kind in shape.present_kinds().chain([Kind::Decimal, Kind::Double, Kind::String]) {
        if kind.is_string() && push_text_as(out, key, number.to_string().as_bytes(), kind) {
            return;
        } else if let Some(value) = number_as(number, kind) {
            return out.push(key, value);
        }
    }
}

/// A string becomes a value that it spells if more of those were seen than `rivals`, the strings
/// that could be taken for one.
#[inline]
pub fn push_string(
    out: &mut Builder,
    key: &[u8],
    text: &[u8],
    shape: &Shape,
    rivals: u64,
    may_be: fn(Kind) -> bool,
) {
    let mut others = shape
        .kinds
        .iter()
        .filter(|(kind, count)| !kind.is_string() && *count > rivals && may_be(*kind));
    if !others.any(|(kind, _)| push_text_as(out, key, text, *kind)) {
        push_text_as(
            out,
            key,
            text,
            shape.present_kinds().find(|kind| kind.is_string()).unwrap_or(Kind::String),
        );
    }
}

/// The reverse of [`json::as_string`].
pub fn push_text_as(out: &mut Builder, key: &[u8], text: &[u8], kind: Kind) -> bool {
    let bytes: Option<Cow<[u8]>> = match kind {
        Kind::Uuid => (uuid::Uuid::try_parse_ascii(text).ok())
            .filter(|uuid| uuid.to_string().as_bytes() == text)
            .map(|uuid| uuid.as_bytes().to_vec().into()),
        Kind::Binary(_) => (text.strip_prefix(br"\x"))
            .filter(|digits| !digits.iter().any(u8::is_ascii_uppercase))
            .and_then(|digits| Some(hex::decode(digits).ok()?.into())),
        _ => None,
    };
    let value = match kind {
        Kind::String => Some(Value::String(text)),
        Kind::Symbol => Some(Value::Symbol(text)),
        Kind::ObjectId => spelled_id(text).map(Value::ObjectId),
        Kind::Date => instant::from_text(text).map(Value::Date),
        Kind::Bool => lossy(text).parse().ok().map(Value::Bool),
        Kind::Uuid => bytes.as_deref().map(|bytes| Value::Binary(UUID_SUBTYPE, bytes)),
        Kind::Binary(subtype) => bytes.as_deref().map(|bytes| Value::Binary(subtype, bytes)),
        _ => Number::parse(&lossy(text))
            .filter(|number| number.to_string().as_bytes() == text)
            .and_then(|number| number_as(&number, kind)),
    };
    value.map(|value| out.push(key, value)).is_some()
}
