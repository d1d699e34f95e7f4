//! `$binary` and `$uuid`.

use super::{Fault, Number, Plain, PlainString, Result, View, exactly, strings};
use base64::prelude::{BASE64_STANDARD, Engine};
use uuid::Uuid;

/// Subtype 3 holds UUIDs too, but in a byte order that depends on the driver, so it stays bytes.
const UUID_SUBTYPE: u8 = 4;
/// A binary can have megabytes, so it is decoded so many bytes at a time.
const BLOCK: usize = 3 * 256;

pub fn plain<'a>(object: impl View<'a>) -> Result<'a, Plain<'a>> {
    let (base64, subtype) = match exactly(object, ["$binary"]) {
        Ok([value]) => {
            let [base64, subtype] = strings(value, ["base64", "subType"])?;
            (base64, parse_subtype(subtype))
        }
        // Version 1 of Extended JSON.
        Err(_) => {
            let [base64, subtype] = exactly(object, ["$binary", "$type"])?;
            (base64.string().ok_or(Fault::Shape)?, old_subtype(subtype))
        }
    };
    let malformed = |expected| Fault::Syntax { found: base64, expected };
    let mut uuid = None;
    let whole_uuid =
        |block: &[u8]| uuid = Uuid::from_slice(block).ok().filter(|_| base64.len() < BLOCK);
    decode(base64, whole_uuid).ok_or(malformed("padded base64"))?;
    match subtype? {
        UUID_SUBTYPE => uuid.map(uuid_text).ok_or(malformed("16 bytes for subtype 4")),
        _ => Ok(Plain::String(PlainString::Bytea { base64 })),
    }
}

pub fn write_hex(base64: &[u8], append: &mut dyn FnMut(&[u8])) {
    append(br"\x");
    let mut digits = [0; 2 * BLOCK];
    let written = decode(base64, |block| {
        let digits = &mut digits[..2 * block.len()];
        hex::encode_to_slice(block, digits).expect("a byte has two digits");
        append(digits);
    });
    written.expect("`plain` has checked it");
}

fn decode(base64: &[u8], mut each: impl FnMut(&[u8])) -> Option<()> {
    let (mut block, mut len) = ([0; BLOCK], BLOCK);
    for text in base64.chunks(BLOCK / 3 * 4) {
        // A short block had padding, which only the last may have.
        if len != BLOCK {
            return None;
        }
        len = BASE64_STANDARD.decode_slice(text, &mut block).ok()?;
        each(&block[..len]);
    }
    Some(())
}

/// With hyphens, or without them as PyMongo's legacy mode writes it.
pub fn uuid(text: &[u8]) -> Result<'_, Plain<'_>> {
    let malformed = Fault::Syntax { found: text, expected: "a UUID" };
    Uuid::try_parse_ascii(text).map(uuid_text).map_err(|_| malformed)
}

fn uuid_text(uuid: Uuid) -> Plain<'static> {
    Plain::String(PlainString::short(
        uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).as_bytes(),
    ))
}

/// Old Java drivers write it as a number.
fn old_subtype<'a>(value: impl View<'a>) -> Result<'a, u8> {
    match value.number() {
        Some(Number::Whole(whole)) => whole.try_into().map_err(|_| Fault::Shape),
        _ => parse_subtype(value.string().ok_or(Fault::Shape)?),
    }
}

fn parse_subtype(text: &[u8]) -> Result<'_, u8> {
    str::from_utf8(text)
        .ok()
        .filter(|text| text.len() <= 2 && !text.starts_with('+'))
        .and_then(|text| u8::from_str_radix(text, 16).ok())
        .ok_or(Fault::Syntax { found: text, expected: "a subtype of one or two hex digits" })
}
