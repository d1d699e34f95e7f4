//! Text and binary input and output.

use super::fmgr::{Cstring, Error, Result, Varlena};
use crate::id::text::{self, HEX_LEN, Lookalike, ParseError};
use crate::id::{ObjectId, binary};
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, StringInfoData};
use std::ffi::CStr;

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
        let bytes = unsafe { std::slice::from_raw_parts(message.data.add(start).cast(), end - start) };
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
    let message = [b"invalid input syntax for type objectid: ", &*quoted(input)].concat();
    let hint = Lookalike::of(input).map(|lookalike| match lookalike {
        Lookalike::Empty => c"Use NULL for a missing id.",
        Lookalike::Uuid => {
            c"This looks like a UUID. objectid_from_uuid() converts one that holds a padded id."
        }
        Lookalike::Date => {
            c"This looks like a date. To query by time, compare it with objectid_timestamp(id)."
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
pub fn explanation(input: &[u8], cause: ParseError) -> Vec<u8> {
    match cause {
        ParseError::Length { found } => {
            format!("Expected 24 hex digits, but found {found}.").into()
        }
        ParseError::Unexpected { offset, expected } => {
            let start = format!("Expected {expected} at position {}, but found ", offset + 1);
            [start.as_bytes(), &first_character(&input[offset..]), b"."].concat()
        }
    }
}

/// The bytes may be in no encoding at all, so they are not quoted.
#[cold]
fn binary_error(len: usize, cause: ParseError) -> Error {
    Error::new(ERRCODE_INVALID_BINARY_REPRESENTATION, "invalid binary value for type objectid")
        .detail(format!("Expected 12 bytes or an id's text, but found {len} bytes."))
        .detail(match cause {
            ParseError::Length { found } => format!("As text, it has {found} hex digits, not 24."),
            ParseError::Unexpected { offset, expected } => {
                format!("As text, it needs {expected} at byte {}.", offset + 1)
            }
        })
}

/// A user's text for an error message, in quotes and cut short.
pub fn quoted(input: &[u8]) -> Vec<u8> {
    let shown = whole_characters(input, MAX_QUOTED_LEN);
    let ellipsis = if shown.len() < input.len() { "..." } else { "" };
    [b"\"", shown, ellipsis.as_bytes(), b"\""].concat()
}

fn first_character(rest: &[u8]) -> Vec<u8> {
    let character = (1..=4).map(|len| whole_characters(rest, len)).find(|found| !found.is_empty());
    match (rest, character) {
        ([], _) => "the end of the value".into(),
        ([b'"', ..], _) => "a double quote".into(),
        ([b' '..=b'~', ..], _) => quoted(&rest[..1]),
        ([byte @ ..=0x7f, ..], _) => format!("the control character {byte:#04x}").into(),
        ([byte, ..], None) => format!("the byte {byte:#04x}").into(),
        // A byte order mark or a no-break space is invisible between quotes.
        (_, Some(bytes)) => [quoted(bytes), format!(" (0x{})", hex::encode(bytes)).into()].concat(),
    }
}

/// The longest prefix of at most `limit` bytes that is known to split no character.
fn whole_characters(input: &[u8], limit: usize) -> &[u8] {
    let limit = limit.min(input.len());
    // SAFETY: `pg_mbcliplen` reads no further than `limit`, which is within the input.
    let len = unsafe {
        if pg_sys::GetDatabaseEncoding() == pg_sys::pg_enc::PG_SQL_ASCII as i32 {
            input[..limit].iter().take_while(|byte| byte.is_ascii()).count()
        } else {
            pg_sys::pg_mbcliplen(input.as_ptr().cast(), limit as i32, limit as i32) as usize
        }
    };
    &input[..len]
}
