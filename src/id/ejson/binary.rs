//! `$binary` and `$uuid`.

use super::{Fault, Plain, Result, View, exactly, strings};
use base64::prelude::{BASE64_STANDARD, Engine};
use uuid::Uuid;

/// Subtype 3 holds UUIDs too, but in a byte order that depends on the driver, so it stays bytes.
const UUID_SUBTYPE: u8 = 4;

pub fn plain<'a>(object: impl View<'a>) -> Result<'a, Plain<'a>> {
    let [base64, subtype] = match exactly(object, ["$binary"]) {
        Ok([value]) => strings(value, ["base64", "subType"])?,
        // Version 1 of Extended JSON.
        Err(_) => strings(object, ["$binary", "$type"])?,
    };
    let malformed = |expected| Fault::Syntax { found: base64, expected };
    let bytes = BASE64_STANDARD.decode(base64).map_err(|_| malformed("padded base64"))?;
    if parse_subtype(subtype)? == UUID_SUBTYPE {
        Uuid::from_slice(&bytes).map(uuid_text).map_err(|_| malformed("16 bytes for subtype 4"))
    } else {
        Ok(Plain::String([r"\x", &hex::encode(bytes)].concat().into_bytes().into()))
    }
}

/// With hyphens, or without them as PyMongo's legacy mode writes it.
pub fn uuid(text: &[u8]) -> Result<'_, Plain<'_>> {
    let malformed = Fault::Syntax { found: text, expected: "a UUID" };
    Uuid::try_parse_ascii(text).map(uuid_text).map_err(|_| malformed)
}

fn uuid_text(uuid: Uuid) -> Plain<'static> {
    Plain::String(uuid.to_string().into_bytes().into())
}

fn parse_subtype(text: &[u8]) -> Result<'_, u8> {
    str::from_utf8(text)
        .ok()
        .filter(|text| text.len() <= 2 && !text.starts_with('+'))
        .and_then(|text| u8::from_str_radix(text, 16).ok())
        .ok_or(Fault::Syntax { found: text, expected: "a subtype of one or two hex digits" })
}
