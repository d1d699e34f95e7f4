//! Hash values are stored in indexes and decide partitions. They are `bytea`'s, for ever.

use crate::id::ObjectId;
use core::ffi::c_int;

// The bindings lack these.
unsafe extern "C" {
    fn hash_bytes(key: *const u8, len: c_int) -> u32;
    fn hash_bytes_extended(key: *const u8, len: c_int, seed: u64) -> u64;
}

const LEN: c_int = ObjectId::LEN as c_int;

sql_functions! {
    fn objectid_hash(id: &ObjectId) -> i32 {
        // SAFETY: an id is `LEN` readable bytes.
        unsafe { hash_bytes(id.0.as_ptr(), LEN) }.cast_signed()
    }

    fn objectid_hash_extended(id: &ObjectId, seed: i64) -> i64 {
        // SAFETY: an id is `LEN` readable bytes.
        unsafe { hash_bytes_extended(id.0.as_ptr(), LEN, seed.cast_unsigned()) }.cast_signed()
    }
}
