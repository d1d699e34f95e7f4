//! `$date`: milliseconds since 1970, in three spellings.

use super::{Fault, Number, Plain, PlainString, Result, View, Wrapper, number, strings};
use core::ops::Range;
use time::format_description::StaticFormatDescription;
use time::format_description::well_known::Rfc3339;
use time::macros::{format_description, utc_datetime};
use time::{OffsetDateTime, SignedDuration, UtcDateTime};

/// The times that a `timestamptz` holds. Here the year 0 is 1 BC.
const TIMESTAMPTZ: Range<UtcDateTime> =
    utc_datetime!(-4713-11-24 0:00)..utc_datetime!(+294277-01-01 0:00);
const OUT_OF_RANGE: Fault =
    Fault::Range { limits: "A timestamptz holds times from 4714-11-24 BC to 294276-12-31." };

/// RFC 3339, with old mongoexport's offset `+0100` and JavaScript's year `+010000`. It has no leap
/// second, and nor has a BSON date. `parse` also takes a `t` or a space for the `T`, and a `Z`.
const ISO_8601: StaticFormatDescription = format_description!(
    version = 2,
    "[year]-[month]-[day]T[hour]:[minute]:[second][optional [.[subsecond]]]\
     [offset_hour sign:mandatory][optional [:]][offset_minute]"
);
/// The form that `utc_text` writes for the years 1 to 9999, and places in it.
const PLAIN: &str = "2024-03-01T10:00:00.000Z";
const SEPARATOR: usize = "2024-03-01".len();
const SECOND: usize = "2024-03-01T10:00:".len();
const LONGEST_USUAL: usize = "2024-03-01T10:00:00.123456789+01:00".len();
/// The parser takes a fraction of up to 32 digits.
const LONGEST: usize = "+999999-12-31T23:59:59.+01:00".len() + 32;

pub fn plain<'a>(value: impl View<'a>) -> Result<'a, Plain<'a>> {
    let since_1970 = match value.string() {
        Some(text) => {
            let expected = "an ISO 8601 time with a zone, such as 2024-03-01T10:00:00Z";
            let time = parse(text).ok_or(Fault::Syntax { found: text, expected })?;
            if is_plain(text) {
                return Ok(Plain::String(PlainString::Borrowed(text)));
            }
            time - OffsetDateTime::UNIX_EPOCH
        }
        None => SignedDuration::milliseconds(milliseconds(value)?),
    };
    let time = UtcDateTime::UNIX_EPOCH.checked_add(since_1970);
    let time = time.filter(|time| TIMESTAMPTZ.contains(time)).ok_or(OUT_OF_RANGE)?;
    Ok(Plain::String(utc_text(time)))
}

fn milliseconds<'a>(value: impl View<'a>) -> Result<'a, i64> {
    match value.number() {
        Some(Number::Whole(milliseconds)) => Ok(milliseconds),
        Some(Number::Fraction) => Err(Fault::Shape),
        Some(Number::TooLarge) => Err(OUT_OF_RANGE),
        None => {
            let [digits] = strings(value, [Wrapper::Long.key()])?;
            number::integer(digits, OUT_OF_RANGE)
        }
    }
}

/// Whether a date that parses is already as `utc_text` would write it, as most in an export are.
/// Such a year is always in range. The year 0000 is not plain, because it is written as 1 BC.
fn is_plain(text: &[u8]) -> bool {
    text.len() == PLAIN.len()
        && text[SEPARATOR] == b'T'
        && text.ends_with(b"Z")
        && !text.starts_with(b"0000")
}

fn parse(bytes: &[u8]) -> Option<OffsetDateTime> {
    let text = str::from_utf8(bytes).ok()?;
    // This parser is the faster, but it takes any character for the T and a fraction of any length,
    // and moves a leap second.
    if bytes.len() <= LONGEST_USUAL
        && bytes.get(SEPARATOR) == Some(&b'T')
        && bytes.get(SECOND) != Some(&b'6')
        && let Ok(time) = OffsetDateTime::parse(text, &Rfc3339)
    {
        return Some(time);
    }
    let (text, offset) = text.strip_suffix(['Z', 'z']).map_or((text, ""), |utc| (utc, "+0000"));
    let mut buffer = [0; LONGEST];
    let standard = buffer.get_mut(..text.len() + offset.len())?;
    for (place, byte) in standard.iter_mut().zip(text.bytes().chain(offset.bytes())) {
        *place = if matches!(byte, b' ' | b't') { b'T' } else { byte };
    }
    OffsetDateTime::parse(str::from_utf8(standard).ok()?, ISO_8601)
        .ok()
        .filter(|time| time.offset().whole_hours().abs() < 24)
}

/// As JavaScript's `toISOString`, whose fixed width sorts in time order. Years before 1 and after
/// 9999 are in PostgreSQL's spelling, because it does not read a signed year.
fn utc_text(time: UtcDateTime) -> PlainString<'static> {
    let (year, month, day) = time.to_calendar_date();
    let (hour, minute, second, milli) = time.as_hms_milli();
    let (year, era) = if year < 1 { (1 - year, " BC") } else { (year, "") };
    // Not `format!`, which takes longer than parsing the date did.
    let (mut text, mut len) = ([0; "294276-12-31T00:00:00.000Z BC".len()], 0);
    let mut push = |number: u32, width: u32, separator: u8| {
        let digit = |place| b'0' + (number / 10u32.pow(place) % 10) as u8;
        for byte in (0..width).rev().map(digit).chain([separator]) {
            (text[len], len) = (byte, len + 1);
        }
    };
    push(year.unsigned_abs(), (year.ilog10() + 1).max(4), b'-');
    push(u8::from(month).into(), 2, b'-');
    push(day.into(), 2, b'T');
    push(hour.into(), 2, b':');
    push(minute.into(), 2, b':');
    push(second.into(), 2, b'.');
    push(milli.into(), 3, b'Z');
    text[len..][..era.len()].copy_from_slice(era.as_bytes());
    PlainString::short(&text[..len + era.len()])
}
