//! The binary form: the twelve bytes, or the 24 hex digits of a driver that sends a string.

use super::ObjectId;
use super::text::{HEX_LEN, from_hex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryError {
    Length { found: usize },
    NotHex { offset: usize },
}

#[inline]
pub fn parse(bytes: &[u8]) -> Result<ObjectId, BinaryError> {
    bytes.try_into().ok().map(ObjectId).or_else(|| from_hex(bytes)).ok_or_else(|| {
        match bytes.iter().position(|byte| !byte.is_ascii_hexdigit()) {
            Some(offset) if bytes.len() == HEX_LEN => BinaryError::NotHex { offset },
            _ => BinaryError::Length { found: bytes.len() },
        }
    })
}
