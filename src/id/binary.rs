//! The binary form: the twelve bytes, or the text of a driver that sends strings in binary format.

use super::ObjectId;
use super::text::{self, ParseError};

/// No text form is as short as twelve bytes, so the two cannot be confused.
#[inline]
pub fn parse(bytes: &[u8]) -> Result<ObjectId, ParseError> {
    bytes.try_into().map(ObjectId).or_else(|_| text::parse(bytes))
}
