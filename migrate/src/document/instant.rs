//! Times as ISO 8601 text.

use std::ops::Range;
use time::{Date, UtcDateTime};

pub const MICROS_IN_DAY: i64 = 86_400_000_000;
/// The dates that a `timestamptz` holds, 4714-11-24 BC to 294276-12-31, in milliseconds.
pub const TIMESTAMPTZ: Range<i64> = -210_866_803_200_000..9_224_318_016_000_000;
/// What `--repair dates` makes of the others.
pub const INFINITY: i64 = i64::MAX;
pub const MINUS_INFINITY: i64 = i64::MIN;

pub struct Parsed {
    /// Since 1970, in UTC if there was no zone.
    pub micros: i128,
    pub has_time: bool,
    pub has_zone: bool,
    /// The fraction had digits beyond microseconds that were not zero.
    pub is_cut: bool,
}

/// A date's text in `jsonb`: as JavaScript's `toISOString`, but with PostgreSQL's far years.
pub fn text(millis: i64) -> String {
    match millis {
        INFINITY => "infinity".into(),
        MINUS_INFINITY => "-infinity".into(),
        _ => precise_text(i128::from(millis) * 1000),
    }
}

/// With six digits after the second only if it needs them.
pub fn precise_text(micros: i128) -> String {
    let Ok(time) = UtcDateTime::from_unix_timestamp_nanos(micros * 1000) else {
        return format!("{micros} microseconds from 1970");
    };
    let (year, month, day) = time.to_calendar_date();
    let (hour, minute, second, micro) = time.as_hms_micro();
    let (year, era) = if year < 1 { (1 - year, " BC") } else { (year, "") };
    let (fraction, width) = if micro % 1000 == 0 { (micro / 1000, 3) } else { (micro, 6) };
    let month = u8::from(month);
    format!(
        "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{fraction:0width$}Z{era}"
    )
}

/// The date whose [`text`] this is.
pub fn from_text(found: &[u8]) -> Option<i64> {
    let millis = match found {
        b"infinity" => INFINITY,
        b"-infinity" => MINUS_INFINITY,
        _ => (parse(found)?.micros / 1000).try_into().ok()?,
    };
    (text(millis).as_bytes() == found).then_some(millis)
}

/// Takes a date, then perhaps a time, then perhaps a zone. There is no leap second.
pub fn parse(text: &[u8]) -> Option<Parsed> {
    let before_christ = text.strip_suffix(b" BC");
    let text = &mut before_christ.unwrap_or(text);
    let year = sign(text).unwrap_or(1) * digits(text, 4..7)?;
    let year = if before_christ.is_some() { 1 - year } else { year };
    let month = after(text, b"-", 13)?;
    let day = after(text, b"-", 32)?;
    let date = Date::from_calendar_date(year as i32, (month as u8).try_into().ok()?, day as u8);
    let midnight = i128::from(date.ok()?.midnight().as_utc().unix_timestamp()) * 1_000_000;

    let has_time = skip(text, b"Tt ");
    let (time, is_cut) = if has_time { take_time(text)? } else { (0, false) };
    let has_zone = has_time && !text.is_empty();
    let offset = if has_zone && !skip(text, b"Zz") { take_offset(text)? } else { 0 };
    let micros = midnight + i128::from(time - offset * 60_000_000);
    text.is_empty().then_some(Parsed { micros, has_time, has_zone, is_cut })
}

/// Microseconds since midnight.
pub fn parse_time_of_day(mut text: &[u8]) -> Option<i64> {
    let (micros, is_cut) = take_time(&mut text)?;
    (text.is_empty() && !is_cut).then_some(micros)
}

fn take_time(text: &mut &[u8]) -> Option<(i64, bool)> {
    let minutes = two_digits(text, 24)? * 60 + after(text, b":", 60)?;
    if !skip(text, b":") {
        return Some((minutes * 60_000_000, false));
    }
    let seconds = minutes * 60 + two_digits(text, 60)?;
    let mut fraction: &[u8] = b"";
    if skip(text, b".") {
        let len = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        fraction = text.split_off(..len).filter(|_| len > 0)?;
    }
    let digit = |place| fraction.get(place).map_or(0, |byte: &u8| i64::from(byte - b'0'));
    let micros = (0..6).fold(seconds, |sum, place| sum * 10 + digit(place));
    Some((micros, fraction.iter().skip(6).any(|byte| *byte != b'0')))
}

/// In minutes.
fn take_offset(text: &mut &[u8]) -> Option<i64> {
    let (sign, hours) = (sign(text)?, two_digits(text, 24)?);
    let minutes = if skip(text, b":") || !text.is_empty() { two_digits(text, 60)? } else { 0 };
    Some(sign * (hours * 60 + minutes))
}

fn skip(text: &mut &[u8], any_of: &[u8]) -> bool {
    text.first().is_some_and(|byte| any_of.contains(byte)) && text.split_off_first().is_some()
}

fn sign(text: &mut &[u8]) -> Option<i64> {
    if skip(text, b"-") { Some(-1) } else { skip(text, b"+").then_some(1) }
}

fn after(text: &mut &[u8], separator: &[u8], limit: i64) -> Option<i64> {
    if skip(text, separator) { two_digits(text, limit) } else { None }
}

fn two_digits(text: &mut &[u8], limit: i64) -> Option<i64> {
    digits(text, 2..3).filter(|number| *number < limit)
}

fn digits(text: &mut &[u8], count: Range<usize>) -> Option<i64> {
    let len = text.iter().take(count.end - 1).take_while(|byte| byte.is_ascii_digit()).count();
    let digits = text.split_off(..len).filter(|_| count.contains(&len))?;
    Some(digits.iter().fold(0, |sum, byte| sum * 10 + i64::from(byte - b'0')))
}
