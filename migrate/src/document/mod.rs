//! BSON documents and their values, as text and as JSON. No I/O.

mod builder;
pub mod extended_json;
pub mod flaws;
pub mod instant;
pub mod json;
mod number;
mod path;
mod value;

pub use builder::{Builder, DocumentId};
pub use number::Number;
pub use path::Path;
pub use value::{Document, Kind, UUID_SUBTYPE, Value};

/// MongoDB stores 180 levels at most.
pub const MAX_DEPTH: usize = 200;
/// Four times MongoDB's limit.
pub const MAX_SIZE: usize = 64 << 20;

/// Text that was checked by [`flaws`], or that is only shown.
pub fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The id that a string spells exactly as MongoDB prints it.
pub fn spelled_id(text: &[u8]) -> Option<[u8; 12]> {
    use crate::id::text::{from_hex, is_canonical};
    from_hex(text).filter(|_| is_canonical(text)).map(|id| id.0)
}
