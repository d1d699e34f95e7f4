//! Exactly 24 hex digits, to and from an id.
//!
//! Fixed lengths and no early exit let the compiler use vector instructions. The `hex` crate, which
//! the tests keep as their reference, takes several times as long.

use crate::id::ObjectId;
use core::array::from_fn;

pub const HEX_LEN: usize = 2 * ObjectId::LEN;

#[inline]
pub fn from_hex(text: &[u8]) -> Option<ObjectId> {
    let text: &[u8; HEX_LEN] = text.try_into().ok()?;
    // Padded to a whole number of vectors.
    let mut digits = [b'0'; 32];
    digits[..HEX_LEN].copy_from_slice(text);
    let mut is_hex = true;
    for digit in &mut digits {
        let (number, letter) = (digit.wrapping_sub(b'0'), (*digit | 0x20).wrapping_sub(b'a'));
        is_hex &= (number < 10) | (letter < 6);
        *digit = number.min(letter.wrapping_add(10));
    }
    let bytes: [u8; 16] = from_fn(|i| {
        let pair = u16::from_le_bytes([digits[2 * i], digits[2 * i + 1]]);
        (pair << 4 | pair >> 8) as u8
    });
    is_hex.then(|| ObjectId(from_fn(|i| bytes[i])))
}

#[inline]
pub fn to_hex(id: &ObjectId) -> [u8; HEX_LEN] {
    let mut bytes = [0; 16];
    bytes[..ObjectId::LEN].copy_from_slice(&id.0);
    let mut digits = [[0; 2]; 16];
    for (pair, byte) in digits.iter_mut().zip(bytes) {
        let digit = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
        *pair = [digit(byte >> 4), digit(byte & 0x0f)];
    }
    from_fn(|i| digits.as_flattened()[i])
}

/// Whether `to_hex` writes this text for some id.
#[inline]
pub fn is_canonical(text: &[u8]) -> bool {
    let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.len() == HEX_LEN && text.iter().fold(true, |all, byte| all & is_digit(byte))
}
