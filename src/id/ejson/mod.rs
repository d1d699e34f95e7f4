//! The wrappers of MongoDB's Extended JSON, and the plain values that PostgreSQL reads for them.
//!
//! An object that has a wrapper's key is either replaced or refused, never kept. So a result holds
//! no wrapper, and a second pass changes nothing.

mod binary;
mod date;
mod number;
#[cfg(test)]
mod serde_view;
mod string;
#[cfg(test)]
mod tests;

use super::text::{self, ParseError};
pub use string::PlainString;

/// An object's key and its value. Keys and strings are in the server's encoding.
pub type Member<'a, V> = (&'a [u8], V);

/// What the rules ask of a JSON value. Each answer is `None` for a value of another kind.
pub trait View<'a>: Copy {
    fn string(self) -> Option<&'a [u8]>;
    fn is_true(self) -> bool;
    fn number(self) -> Option<Number>;
    fn keys(self) -> Option<impl Iterator<Item = &'a [u8]>>;
    fn members(self) -> Option<impl Iterator<Item = Member<'a, Self>>>;
    /// Of an object that has one member and no more.
    fn only_value(self) -> Option<Self>;
}

/// A bare number, where a wrapper wants a whole one.
pub enum Number {
    Whole(i64),
    Fraction,
    TooLarge,
}

impl Number {
    /// From digits with no exponent, and no zeros at the end of a fraction.
    pub fn of(digits: &[u8]) -> Self {
        let other = if digits.contains(&b'.') { Self::Fraction } else { Self::TooLarge };
        number::long(digits).map_or(other, Self::Whole)
    }
}

/// What stands in a wrapper's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plain<'a> {
    Null,
    Integer(i64),
    /// Digits that `numeric` reads, and holds without rounding.
    Number(&'a str),
    String(PlainString<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault<'a> {
    /// The wrapper has other keys or kinds of value than its [`Wrapper::form`].
    Shape,
    Id {
        found: &'a [u8],
        cause: ParseError,
    },
    Syntax {
        found: &'a [u8],
        expected: &'static str,
    },
    Range {
        limits: &'static str,
    },
}

type Result<'a, T> = core::result::Result<T, Fault<'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Id,
    Date,
    Int,
    Long,
    Double,
    Decimal,
    Uuid,
    Binary,
    Undefined,
    Symbol,
}

impl Wrapper {
    pub const ALL: [Self; 10] = {
        use Wrapper::*;
        [Id, Date, Int, Long, Double, Decimal, Uuid, Binary, Undefined, Symbol]
    };

    /// The wrapper that a value claims to be, if any.
    #[inline(always)]
    pub fn of<'a>(value: impl View<'a>) -> Option<Self> {
        // As plain loops, these compile to a few comparisons with constants.
        for key in value.keys()? {
            for wrapper in Self::ALL {
                if wrapper.key().as_bytes() == key {
                    return Some(wrapper);
                }
            }
        }
        None
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Id => "$oid",
            Self::Date => "$date",
            Self::Int => "$numberInt",
            Self::Long => "$numberLong",
            Self::Double => "$numberDouble",
            Self::Decimal => "$numberDecimal",
            Self::Uuid => "$uuid",
            Self::Binary => "$binary",
            Self::Undefined => "$undefined",
            Self::Symbol => "$symbol",
        }
    }

    /// What the key's value must be, for an error message.
    pub fn form(self) -> &'static str {
        match self {
            Self::Date => r#"a string, a whole number or {"$numberLong": "..."}"#,
            Self::Binary => r#"{"base64": "...", "subType": "..."}"#,
            Self::Undefined => "true",
            _ => "a string",
        }
    }

    /// The plain value of `object`, for which [`Self::of`] gave this wrapper.
    #[inline(always)]
    pub fn plain<'a>(self, object: impl View<'a>) -> Result<'a, Plain<'a>> {
        let value = object.only_value().ok_or(Fault::Shape);
        let string = value.and_then(|value| value.string().ok_or(Fault::Shape));
        match self {
            Self::Id => id(string?),
            Self::Date => date::plain(value?),
            Self::Int => number::int(string?).map(Plain::Integer),
            Self::Long => number::long(string?).map(Plain::Integer),
            Self::Double => number::double(string?),
            Self::Decimal => number::decimal(string?),
            Self::Uuid => binary::uuid(string?),
            Self::Binary => binary::plain(object),
            Self::Undefined => value?.is_true().then_some(Plain::Null).ok_or(Fault::Shape),
            Self::Symbol => Ok(Plain::String(PlainString::Borrowed(string?))),
        }
    }
}

fn id(text: &[u8]) -> Result<'_, Plain<'_>> {
    // An export's ids are in this form already, and need no copy.
    if text::is_canonical(text) {
        return Ok(Plain::String(PlainString::Borrowed(text)));
    }
    let id = text::parse(text).map_err(|cause| Fault::Id { found: text, cause })?;
    Ok(Plain::String(PlainString::short(text::to_hex(&id))))
}

/// The values of an object that has these keys and no other.
#[inline(always)]
fn exactly<'a, V: View<'a>, const N: usize>(object: V, keys: [&str; N]) -> Result<'a, [V; N]> {
    let (mut values, mut found) = ([object; N], 0);
    for (key, value) in object.members().ok_or(Fault::Shape)? {
        let place = keys.iter().position(|wanted| wanted.as_bytes() == key);
        values[place.ok_or(Fault::Shape)?] = value;
        found += 1;
    }
    if found == N { Ok(values) } else { Err(Fault::Shape) }
}

/// As `exactly`, where every value is a string.
#[inline(always)]
fn strings<'a, const N: usize>(
    object: impl View<'a>,
    keys: [&str; N],
) -> Result<'a, [&'a [u8]; N]> {
    let mut texts = [&[][..]; N];
    for (text, value) in texts.iter_mut().zip(exactly(object, keys)?) {
        *text = value.string().ok_or(Fault::Shape)?;
    }
    Ok(texts)
}
