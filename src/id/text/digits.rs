//! Exactly 24 hex digits, to and from an id.

use crate::id::ObjectId;

pub const HEX_LEN: usize = 2 * ObjectId::LEN;

#[inline]
pub fn from_hex(text: &[u8]) -> Option<ObjectId> {
    let mut id = ObjectId::MIN;
    hex::decode_to_slice(text, &mut id.0).ok().map(|()| id)
}

#[inline]
pub fn to_hex(id: &ObjectId) -> [u8; HEX_LEN] {
    let mut digits = [0; HEX_LEN];
    hex::encode_to_slice(id.0, &mut digits).expect("two digits a byte");
    digits
}
