//! `$numberInt`, `$numberLong`, `$numberDouble` and `$numberDecimal`.
//!
//! A fraction is only checked here. Its digits go to `numeric` as written, so nothing is rounded.

use super::{Fault, Plain, PlainString, Result};
use core::num::IntErrorKind::{NegOverflow, PosOverflow};
use core::num::ParseIntError;
use core::ops::RangeInclusive;
use core::str::FromStr;

/// A Decimal128 has this many significant digits, each standing for one of these powers of ten.
const DECIMAL_DIGITS: usize = 34;
const DECIMAL_POWERS: RangeInclusive<i64> = -6176..=6144;
/// Enough for any Decimal128 written out. With `DECIMAL_POWERS`, it keeps a run of zeros within the
/// 16383 places that `numeric` allows after the point.
const MAX_LEN: usize = 8192;

pub fn int(text: &[u8]) -> Result<'_, i64> {
    integer::<i32>(text, Fault::Range { limits: "It must fit in a 32-bit integer." }).map(i64::from)
}

pub fn long(text: &[u8]) -> Result<'_, i64> {
    integer(text, Fault::Range { limits: "It must fit in a 64-bit integer." })
}

pub fn integer<'a, T: FromStr<Err = ParseIntError>>(
    text: &'a [u8],
    out_of_range: Fault<'a>,
) -> Result<'a, T> {
    let malformed = Fault::Syntax { found: text, expected: "a whole number" };
    str::from_utf8(text).map_err(|_| malformed)?.parse().map_err(|error: ParseIntError| {
        if matches!(error.kind(), PosOverflow | NegOverflow) { out_of_range } else { malformed }
    })
}

pub fn double(text: &[u8]) -> Result<'_, Plain<'_>> {
    let limits = "It must fit in a double precision number.";
    real(text, limits, |nearest, _| nearest.is_finite() && nearest != 0.0)
}

pub fn decimal(text: &[u8]) -> Result<'_, Plain<'_>> {
    let limits = "A Decimal128 holds 34 significant digits, from 1E-6176 to below 1E+6145.";
    real(text, limits, |_, powers| {
        let (lowest, highest) = powers.into_inner();
        DECIMAL_POWERS.contains(&lowest)
            && DECIMAL_POWERS.contains(&highest)
            && highest - lowest < DECIMAL_DIGITS as i64
    })
}

/// `fits` judges a finite number that is not zero, by its nearest double and its `powers_of_ten`.
fn real<'a>(
    text: &'a [u8],
    limits: &'static str,
    fits: fn(f64, RangeInclusive<i64>) -> bool,
) -> Result<'a, Plain<'a>> {
    let malformed = Fault::Syntax { found: text, expected: "a number, NaN or Infinity" };
    let text = str::from_utf8(text).ok().filter(|text| text.len() <= MAX_LEN).ok_or(malformed)?;
    if is_short_and_simple(text) {
        return Ok(Plain::Number(text));
    }
    let nearest: f64 = text.parse().map_err(|_| malformed)?;
    if text.ends_with(char::is_alphabetic) {
        return Ok(Plain::String(PlainString::Borrowed(name_of_special(nearest).as_bytes())));
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    // The syntax is sound, so only an exponent too large for any type fails to parse.
    let exponent = exponent.parse().unwrap_or(i32::MAX).into();
    match powers_of_ten(digits, exponent) {
        None if DECIMAL_POWERS.contains(&exponent) => Ok(Plain::Number(text)),
        // Zero is zero with any exponent, but `numeric` refuses a huge one.
        None => Ok(Plain::Integer(0)),
        Some(powers) => {
            fits(nearest, powers).then_some(Plain::Number(text)).ok_or(Fault::Range { limits })
        }
    }
}

/// Such as -19.90. Most numbers are, and both types have the range for all of them.
fn is_short_and_simple(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    unsigned.len() <= DECIMAL_DIGITS && unsigned.splitn(2, |byte| *byte == b'.').all(is_digits)
}

/// JSON has no such numbers, so `to_jsonb` writes these strings, which the numeric types read.
fn name_of_special(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// The powers that the significant digits stand for: -2..=1 for 12.050. `None` for zero.
fn powers_of_ten(digits: &str, exponent: i64) -> Option<RangeInclusive<i64>> {
    let point = digits.find('.').unwrap_or(digits.len());
    let power = |place: usize| exponent + point as i64 - place as i64 - i64::from(place < point);
    let is_significant = |digit| matches!(digit, '1'..='9');
    Some(power(digits.rfind(is_significant)?)..=power(digits.find(is_significant)?))
}
