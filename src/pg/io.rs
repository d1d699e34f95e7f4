//! Text and binary input and output.

use super::fmgr::{Cstring, Error, Result, Varlena};
use super::memory::{Text, joined};
use crate::id::text::{self, HEX_LEN, Lookalike, ParseError};
use crate::id::{ObjectId, binary};
use core::ffi::CStr;
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, StringInfoData};

/// Enough to show any accepted form whole.
const MAX_QUOTED_LEN: usize = 64;

sql_functions! {
    fn objectid_in(input: &CStr) -> Result<ObjectId> {
        parse(input.to_bytes())
    }

    fn objectid_out(id: &ObjectId) -> Cstring<HEX_LEN> {
        Cstring(text::to_hex(id))
    }

    fn objectid_recv(message: &mut StringInfoData) -> Result<ObjectId> {
        let (start, end) = (message.cursor as usize, message.len as usize);
        message.cursor = message.len;
        // SAFETY: the buffer holds `len` bytes, and the cursor is never past them.
        let bytes = unsafe { core::slice::from_raw_parts(message.data.add(start).cast(), end - start) };
        binary::parse(bytes).map_err(|cause| binary_error(bytes.len(), cause))
    }

    fn objectid_send(id: &ObjectId) -> Varlena<{ ObjectId::LEN }> {
        Varlena(id.0)
    }

    fn objectid_is_valid(input: &[u8]) -> bool {
        text::parse(input).is_ok()
    }

    fn objectid_try_parse(input: &[u8]) -> Option<ObjectId> {
        text::parse(input).ok()
    }
}

/// `input` is in the server's encoding.
#[inline]
pub fn parse(input: &[u8]) -> Result<ObjectId> {
    text::parse(input).map_err(|cause| syntax_error(input, cause))
}

#[cold]
pub fn syntax_error(input: &[u8], cause: ParseError) -> Error {
    let message = joined(&[b"invalid input syntax for type objectid: ", &quoted(input)]);
    let hint = Lookalike::of(input).map(|lookalike| match lookalike {
        Lookalike::Empty => c"Use NULL for a missing id.",
        Lookalike::Uuid => {
            c"This looks like a UUID. objectid_from_uuid() converts one that holds a padded id."
        }
        Lookalike::Date => {
            c"This looks like a date. To query by time, compare it with objectid_timestamp(id)."
        }
        Lookalike::Document => {
            c"This looks like a whole subdocument. Take the field that holds its id, such as \"_id\"."
        }
        Lookalike::TwelveCharacters => {
            c"Twelve characters are not read as twelve bytes. Cast raw bytes from bytea."
        }
    });
    Error::new(ERRCODE_INVALID_TEXT_REPRESENTATION, message)
        .detail(explanation(input, cause))
        .hint(hint)
}

/// A sentence on why `input` is no id.
pub fn explanation(input: &[u8], cause: ParseError) -> Text {
    match cause {
        ParseError::Length { found } => text!("Expected 24 hex digits, but found {found}."),
        ParseError::OtherKey { offset, len } => {
            let key = quoted(&input[offset..][..len]);
            joined(&[b"Expected the key \"$oid\", but found the key ", &key, b"."])
        }
        ParseError::Unexpected { offset, expected } => {
            let start = text!("Expected {expected} at position {}, but found ", offset + 1);
            joined(&[&start, &first_character(&input[offset..]), b"."])
        }
    }
}

/// The bytes may be in no encoding at all, so they are not quoted.
#[cold]
fn binary_error(len: usize, cause: ParseError) -> Error {
    Error::new(ERRCODE_INVALID_BINARY_REPRESENTATION, "invalid binary value for type objectid")
        .detail(text!("Expected 12 bytes or an id's text, but found {len} bytes."))
        .detail(match cause {
            ParseError::Length { found } => text!("As text, it has {found} hex digits, not 24."),
            ParseError::OtherKey { .. } => text!("As text, its key is not \"$oid\"."),
            ParseError::Unexpected { offset, expected } => {
                text!("As text, it needs {expected} at byte {}.", offset + 1)
            }
        })
}

/// A user's text for an error message, in quotes and cut short.
pub fn quoted(input: &[u8]) -> Text {
    joined(&[b"\"", &shortened(input), b"\""])
}

pub fn shortened(input: &[u8]) -> Text {
    let shown = whole_characters(input, MAX_QUOTED_LEN);
    let ellipsis = if shown.len() < input.len() { "..." } else { "" };
    joined(&[shown, ellipsis.as_bytes()])
}

fn first_character(rest: &[u8]) -> Text {
    let character = (1..=4).map(|len| whole_characters(rest, len)).find(|found| !found.is_empty());
    match (rest, character) {
        ([], _) => text!("the end of the value"),
        ([b'"', ..], _) => text!("a double quote"),
        ([b' '..=b'~', ..], _) => quoted(&rest[..1]),
        ([byte @ ..=0x7f, ..], _) => text!("the control character {byte:#04x}"),
        ([byte, ..], None) => text!("the byte {byte:#04x}"),
        // A byte order mark or a no-break space is invisible between quotes.
        (_, Some(bytes)) => {
            let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
            joined(&[&quoted(bytes), &text!(" ({code:#x})")])
        }
    }
}

/// The longest prefix of at most `limit` bytes that is known to split no character.
fn whole_characters(input: &[u8], limit: usize) -> &[u8] {
    let limit = limit.min(input.len());
    // SAFETY: `pg_mbcliplen` reads no further than `limit`, which is within the input.
    let len = unsafe {
        if pg!(GetDatabaseEncoding()) == pg_sys::pg_enc::PG_SQL_ASCII as i32 {
            input[..limit].iter().take_while(|byte| byte.is_ascii()).count()
        } else {
            pg!(pg_mbcliplen(input.as_ptr().cast(), limit as i32, limit as i32)) as usize
        }
    };
    &input[..len]
}
