//! The text forms: 24 hex digits, bare or in the wrappers that MongoDB's tools write.
//!
//! Input is bytes, because it arrives in the server's encoding. Every accepted form is ASCII.

mod digits;
mod lookalike;
mod scanner;
#[cfg(test)]
mod tests;

pub use digits::{HEX_LEN, from_hex, is_canonical, to_hex};
pub use lookalike::Lookalike;

use super::ObjectId;

/// Why a text is no id. Offsets count bytes from 0; all before them is ASCII.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    /// The hex digits are too few or too many.
    Length { found: usize },
    /// An object starts with another key than `$oid`, which has these bytes.
    OtherKey { offset: usize, len: usize },
    /// Something else stands at `offset`, or the text ends there.
    Unexpected { offset: usize, expected: &'static str },
}

#[inline]
pub fn parse(text: &[u8]) -> Result<ObjectId, ParseError> {
    // Drivers and mongoexport's CSV make up nearly all input, and need no scanning.
    let digits = text.strip_prefix(b"ObjectId(").and_then(|rest| rest.strip_suffix(b")"));
    from_hex(digits.unwrap_or(text)).map_or_else(|| scanner::scan(text), Ok)
}
