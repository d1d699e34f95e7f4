//! A view of raw BSON.
//!
//! The `bson` crate's view stops at a key or string that is not UTF-8. MongoDB stores those, and we
//! must name them and offer to repair them, so here they are bytes.

use super::{MAX_DEPTH, Number};
use bson::spec::ElementType;
use serde::{Deserialize, Serialize};
use std::fmt;

pub const UUID_SUBTYPE: u8 = 4;
/// Its bytes begin with their length once more.
pub const OLD_BINARY_SUBTYPE: u8 = 2;

/// A document or an array, with its length and its final zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Document<'a>(pub &'a [u8]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Undefined,
    Bool(bool),
    Int(i32),
    Long(i64),
    Double(f64),
    Decimal([u8; 16]),
    String(&'a [u8]),
    Symbol(&'a [u8]),
    ObjectId([u8; 12]),
    Date(i64),
    Binary(u8, &'a [u8]),
    Document(Document<'a>),
    Array(Document<'a>),
    Timestamp(u64),
    Regex { pattern: &'a [u8], options: &'a [u8] },
    Code(&'a [u8], Option<Document<'a>>),
    DbPointer(&'a [u8], [u8; 12]),
    MinKey,
    MaxKey,
}

/// A value's BSON type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Null,
    Undefined,
    Bool,
    Int,
    Long,
    Double,
    Decimal,
    String,
    Symbol,
    ObjectId,
    Date,
    Uuid,
    Binary(u8),
    Document,
    Array,
    Timestamp,
    Regex,
    Code,
    DbPointer,
    MinKey,
    MaxKey,
}

impl<'a> Document<'a> {
    pub const EMPTY: Self = Self(&[5, 0, 0, 0, 0]);

    /// Splits a document off the front of `bytes`.
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let len = length(&mut &**bytes).filter(|len| *len >= Self::EMPTY.0.len())?;
        bytes.split_off(..len).filter(|whole| whole.ends_with(&[0])).map(Self)
    }

    /// Ends early if the bytes are malformed, which [`Self::check`] rules out.
    pub fn fields(self) -> Fields<'a> {
        Fields(&self.0[4..self.0.len() - 1])
    }

    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        self.fields().map(|(_, value)| value)
    }

    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.fields().find(|(found, _)| *found == key.as_bytes()).map(|(_, value)| value)
    }

    /// The values of a document that has these keys, in any order, and no other.
    pub fn exactly<const N: usize>(self, keys: [&str; N]) -> Option<[Value<'a>; N]> {
        let mut values = [Value::Null; N];
        for (value, key) in values.iter_mut().zip(keys) {
            *value = self.get(key)?;
        }
        self.fields().nth(N).is_none().then_some(values)
    }

    /// For bytes from a file. `depth` counts the documents around this one.
    pub fn check(self, depth: usize) -> Result<(), &'static str> {
        if depth > MAX_DEPTH {
            return Err("is nested more than 200 levels deep");
        }
        let mut fields = self.fields();
        for (_, value) in &mut fields {
            if let Value::Document(inner) | Value::Array(inner) | Value::Code(_, Some(inner)) =
                value
            {
                inner.check(depth + 1)?;
            }
        }
        if fields.0.is_empty() { Ok(()) } else { Err("is not valid BSON") }
    }
}

pub struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (&tag, mut rest) = self.0.split_first()?;
        let field = (c_string(&mut rest)?, Value::take(ElementType::from(tag)?, &mut rest)?);
        self.0 = rest;
        Some(field)
    }
}

impl<'a> Value<'a> {
    #[inline(always)]
    fn take(tag: ElementType, bytes: &mut &'a [u8]) -> Option<Self> {
        Some(match tag {
            ElementType::Null => Self::Null,
            ElementType::Undefined => Self::Undefined,
            ElementType::Boolean => {
                Self::Bool(*[false, true].get(usize::from(fixed::<1>(bytes)?[0]))?)
            }
            ElementType::Int32 => Self::Int(i32::from_le_bytes(fixed(bytes)?)),
            ElementType::Int64 => Self::Long(i64::from_le_bytes(fixed(bytes)?)),
            ElementType::Double => Self::Double(f64::from_le_bytes(fixed(bytes)?)),
            ElementType::Decimal128 => Self::Decimal(fixed(bytes)?),
            ElementType::String => Self::String(string(bytes)?),
            ElementType::Symbol => Self::Symbol(string(bytes)?),
            ElementType::ObjectId => Self::ObjectId(fixed(bytes)?),
            ElementType::DateTime => Self::Date(i64::from_le_bytes(fixed(bytes)?)),
            ElementType::Binary => {
                let (len, [subtype]) = (length(bytes)?, fixed(bytes)?);
                let mut data = bytes.split_off(..len)?;
                if subtype == OLD_BINARY_SUBTYPE && length(&mut data)? != data.len() {
                    return None;
                }
                Self::Binary(subtype, data)
            }
            ElementType::EmbeddedDocument => Self::Document(Document::take(bytes)?),
            ElementType::Array => Self::Array(Document::take(bytes)?),
            ElementType::Timestamp => Self::Timestamp(u64::from_le_bytes(fixed(bytes)?)),
            ElementType::RegularExpression => {
                Self::Regex { pattern: c_string(bytes)?, options: c_string(bytes)? }
            }
            ElementType::JavaScriptCode => Self::Code(string(bytes)?, None),
            ElementType::JavaScriptCodeWithScope => {
                let len = length(bytes)?.checked_sub(4)?;
                let mut inner = bytes.split_off(..len)?;
                let code = Self::Code(string(&mut inner)?, Some(Document::take(&mut inner)?));
                return inner.is_empty().then_some(code);
            }
            ElementType::DbPointer => Self::DbPointer(string(bytes)?, fixed(bytes)?),
            ElementType::MinKey => Self::MinKey,
            ElementType::MaxKey => Self::MaxKey,
        })
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Undefined => Kind::Undefined,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Double(_) => Kind::Double,
            Self::Decimal(_) => Kind::Decimal,
            Self::String(_) => Kind::String,
            Self::Symbol(_) => Kind::Symbol,
            Self::ObjectId(_) => Kind::ObjectId,
            Self::Date(_) => Kind::Date,
            Self::Binary(UUID_SUBTYPE, bytes) if bytes.len() == 16 => Kind::Uuid,
            Self::Binary(subtype, _) => Kind::Binary(subtype),
            Self::Document(_) => Kind::Document,
            Self::Array(_) => Kind::Array,
            Self::Timestamp(_) => Kind::Timestamp,
            Self::Regex { .. } => Kind::Regex,
            Self::Code(..) => Kind::Code,
            Self::DbPointer(..) => Kind::DbPointer,
            Self::MinKey => Kind::MinKey,
            Self::MaxKey => Kind::MaxKey,
        }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Null | Self::Undefined)
    }

    pub fn string(self) -> Option<&'a [u8]> {
        if let Self::String(text) | Self::Symbol(text) = self { Some(text) } else { None }
    }

    pub fn document(self) -> Option<Document<'a>> {
        if let Self::Document(document) = self { Some(document) } else { None }
    }

    /// Bytes that are the same for two values that MongoDB takes as equal, such as 7 and 7.0.
    pub fn identity(self) -> Vec<u8> {
        let mut builder = super::Builder::default();
        match (self, Number::of(self)) {
            (_, Some(number)) => return format!("#{}", number.normalized()).into_bytes(),
            (Self::Symbol(text), _) => builder.push(b"", Self::String(text)),
            _ => builder.push(b"", self),
        }
        builder.bytes
    }
}

impl Kind {
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null | Self::Undefined)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Double | Self::Decimal)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::String | Self::Symbol)
    }
}

/// As MongoDB's `$type` names it.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Uuid => f.write_str("UUID"),
            Self::Binary(subtype) => write!(f, "binData of subtype {subtype}"),
            Self::Document => f.write_str("object"),
            Self::Code => f.write_str("javascript"),
            _ => f.write_str(&heck::AsLowerCamelCase(format!("{self:?}")).to_string()),
        }
    }
}

#[inline(always)]
fn fixed<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

#[inline(always)]
fn length(bytes: &mut &[u8]) -> Option<usize> {
    i32::from_le_bytes(fixed(bytes)?).try_into().ok()
}

#[inline(always)]
fn string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = length(bytes)?;
    bytes.split_off(..len)?.strip_suffix(&[0])
}

#[inline(always)]
fn c_string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    // Most keys are short, and a loop over their bytes ends where the processor does not expect.
    const ONES: u128 = u128::MAX / 0xff;
    let word = bytes.first_chunk().map_or(u128::MAX, |chunk| u128::from_le_bytes(*chunk));
    let len = match word.wrapping_sub(ONES) & !word & (ONES << 7) {
        0 => bytes.iter().position(|byte| *byte == 0)?,
        zeros => zeros.trailing_zeros() as usize / 8,
    };
    Some(&bytes.split_off(..=len)?[..len])
}
