//! Values as JSON and as strings.

use super::{Document, Kind, Number, Value, instant, lossy};
use crate::id::{ObjectId, text::to_hex};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// As `objectid_plain_json` gives it.
    Plain,
    /// Extended JSON that keeps every type: canonical, but with bare ints and readable dates.
    Extended,
}

pub fn text(value: Value, style: Style) -> String {
    let mut out = Vec::new();
    write(&mut out, value, style);
    lossy(&out).into_owned()
}

/// For a report, where a long value is cut.
pub fn shown(value: Value) -> String {
    let whole = text(value, Style::Extended);
    match whole.char_indices().nth(200) {
        Some((end, _)) => format!("{}… ({} bytes)", &whole[..end], whole.len()),
        None => whole,
    }
}

/// The string that a scalar is stored as, in a text column or in `jsonb`.
pub fn as_string(value: Value) -> Option<String> {
    Some(match value {
        Value::String(text) | Value::Symbol(text) => lossy(text).into_owned(),
        Value::Bool(value) => value.to_string(),
        Value::ObjectId(id) => hex::encode(id),
        Value::Date(millis) => instant::text(millis),
        Value::Binary(_, bytes) if value.kind() == Kind::Uuid => {
            uuid::Uuid::from_slice(bytes).ok()?.to_string()
        }
        Value::Binary(_, bytes) => format!("\\x{}", hex::encode(bytes)),
        _ => Number::of(value)?.to_string(),
    })
}

/// Writing to a `Vec` cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => { write!($out, $($format)*).expect("memory takes any write") };
}

pub fn write(out: &mut Vec<u8>, value: Value, style: Style) {
    match value {
        Value::Null => put!(out, "null"),
        Value::Bool(value) => put!(out, "{value}"),
        Value::Int(int) => out.extend_from_slice(itoa::Buffer::new().format(int).as_bytes()),
        Value::String(text) => write_string(out, text),
        Value::Document(document) => write_members(out, document, style, *b"{}"),
        Value::Array(array) => write_members(out, array, style, *b"[]"),
        Value::Timestamp(time) => {
            put!(out, r#"{{"$timestamp": {{"t": {}, "i": {}}}}}"#, time >> 32, time as u32);
        }
        Value::Regex { pattern, options } => {
            let (pattern, options) = (quoted(pattern), quoted(options));
            put!(
                out,
                r#"{{"$regularExpression": {{"pattern": {pattern}, "options": {options}}}}}"#
            );
        }
        Value::Code(code, None) => put!(out, r#"{{"$code": {}}}"#, quoted(code)),
        Value::Code(code, Some(scope)) => {
            let scope = text(Value::Document(scope), style);
            put!(out, r#"{{"$code": {}, "$scope": {scope}}}"#, quoted(code));
        }
        Value::DbPointer(name, id) => {
            let id = text(Value::ObjectId(id), style);
            put!(out, r#"{{"$dbPointer": {{"$ref": {}, "$id": {id}}}}}"#, quoted(name));
        }
        Value::MinKey => put!(out, r#"{{"$minKey": 1}}"#),
        Value::MaxKey => put!(out, r#"{{"$maxKey": 1}}"#),
        _ if style == Style::Plain => write_plain(out, value),
        _ => write_wrapped(out, value),
    }
}

fn write_plain(out: &mut Vec<u8>, value: Value) {
    match value {
        Value::Undefined => put!(out, "null"),
        Value::Long(long) => out.extend_from_slice(itoa::Buffer::new().format(long).as_bytes()),
        Value::ObjectId(id) => write_string(out, &to_hex(&ObjectId(id))),
        // `jsonb` keeps the point, which tells these digits from a long's on the way back.
        Value::Double(double) if Number::is_large_whole(double) => {
            put!(out, "{}.0", Number::shortest(double).normalized())
        }
        Value::Double(double) if double.is_finite() => {
            out.extend_from_slice(Number::shortest_text(double).unwrap_or_default().as_bytes());
        }
        _ => match Number::of(value) {
            Some(finite @ Number::Finite { .. }) => put!(out, "{finite}"),
            _ => write_string(out, as_string(value).unwrap_or_default().as_bytes()),
        },
    }
}

fn write_wrapped(out: &mut Vec<u8>, value: Value) {
    let string = || as_string(value).unwrap_or_default();
    let (wrapper, text) = match value {
        Value::Undefined => return put!(out, r#"{{"$undefined": true}}"#),
        Value::Date(millis) if !(0..253_402_300_800_000).contains(&millis) => {
            return put!(out, r#"{{"$date": {{"$numberLong": "{millis}"}}}}"#);
        }
        Value::Binary(subtype, bytes) => {
            let base64 = BASE64_STANDARD.encode(bytes);
            return put!(
                out,
                r#"{{"$binary": {{"base64": "{base64}", "subType": "{subtype:02x}"}}}}"#
            );
        }
        Value::Long(_) => ("$numberLong", string()),
        Value::Double(double) => {
            ("$numberDouble", Number::shortest_text(double).unwrap_or_else(string))
        }
        Value::Decimal(bytes) => {
            ("$numberDecimal", bson::Decimal128::from_bytes(bytes).to_string())
        }
        Value::ObjectId(_) => ("$oid", string()),
        Value::Date(_) => ("$date", string()),
        _ => ("$symbol", string()),
    };
    put!(out, r#"{{"{wrapper}": {}}}"#, quoted(text.as_bytes()));
}

fn write_members(out: &mut Vec<u8>, members: Document, style: Style, [open, close]: [u8; 2]) {
    out.push(open);
    for (place, (key, value)) in members.fields().enumerate() {
        if place > 0 {
            out.extend_from_slice(b", ");
        }
        if open == b'{' {
            write_string(out, key);
            out.extend_from_slice(b": ");
        }
        write(out, value, style);
    }
    out.push(close);
}

fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    let written = match str::from_utf8(text) {
        Ok(text) => serde_json::to_writer(out, text),
        Err(_) => serde_json::to_writer(out, &lossy(text)),
    };
    written.expect("memory takes any write");
}

fn quoted(bytes: &[u8]) -> String {
    text(Value::String(bytes), Style::Plain)
}
