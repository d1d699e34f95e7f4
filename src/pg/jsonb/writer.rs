//! Writes a `jsonb` that has the arrays, objects and keys of another, and new values.
//!
//! The server writes only from a tree of `JsonbValue`s, which takes longer to build than the values
//! take to convert. Here a container's [`Head`] is copied whole, its values are appended, and their
//! entries are corrected. The bytes are those that the server would write.

use super::container::Head;
use super::value::{Json, Number};
use crate::id::ejson::Plain;
use crate::pg::fmgr::{Error, Result};
use pgrx::PgSqlErrorCode::ERRCODE_PROGRAM_LIMIT_EXCEEDED;
use pgrx::pg_sys::{self, Datum, JENTRY_HAS_OFF, JENTRY_OFFLENMASK, JEntry, VARHDRSZ};
use std::ffi::c_int;

/// The buffer is in the call's memory context, so nothing here needs dropping.
pub struct Writer(pg_sys::StringInfoData);

/// What was just written, as an entry's type bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind(JEntry);

/// A container whose values are being written. Each field is a position in the buffer.
pub struct Parent {
    next_entry: usize,
    first_child: usize,
    next_child: usize,
}

impl Kind {
    pub const CONTAINER: Self = Self(pg_sys::JENTRY_ISCONTAINER);
}

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self(pg_sys::StringInfoData::default());
        // SAFETY: it only fills in the struct.
        unsafe { pg_sys::initStringInfo(&mut writer.0) };
        writer.append(&[0; VARHDRSZ]);
        writer
    }

    /// Each of the container's values must follow, and `end_value` after each.
    #[inline(always)]
    pub fn begin(&mut self, head: Head) -> Parent {
        self.align();
        let start = self.len();
        self.append(head.bytes);
        Parent {
            next_entry: start + head.first_value_entry,
            first_child: start + head.first_child,
            next_child: self.len(),
        }
    }

    /// Corrects the value's entry, which holds a length or an end offset as the original did.
    #[inline(always)]
    pub fn end_value(&mut self, parent: &mut Parent, Kind(kind): Kind) {
        let end = self.len();
        let entry = self.written()[parent.next_entry..].first_chunk_mut().expect("it was copied");
        let has_offset = JEntry::from_ne_bytes(*entry) & JENTRY_HAS_OFF;
        let start = if has_offset == 0 { parent.next_child } else { parent.first_child };
        // A number too large for its bits spoils the entry, but then `finish` refuses the result.
        *entry = (has_offset | kind | (end - start) as JEntry).to_ne_bytes();
        parent.next_entry += size_of::<JEntry>();
        parent.next_child = end;
    }

    /// `json` must not be an array or an object.
    #[inline(always)]
    pub fn scalar(&mut self, json: Json) -> Kind {
        match json {
            Json::Null => Kind(pg_sys::JENTRY_ISNULL),
            Json::Boolean(false) => Kind(pg_sys::JENTRY_ISBOOL_FALSE),
            Json::Boolean(true) => Kind(pg_sys::JENTRY_ISBOOL_TRUE),
            Json::Number(number) => {
                self.align();
                self.append(number.bytes());
                Kind(pg_sys::JENTRY_ISNUMERIC)
            }
            Json::String(text) => {
                self.append(text);
                Kind(pg_sys::JENTRY_ISSTRING)
            }
            Json::Array(_) | Json::Object(_) => unreachable!("a container is no scalar"),
        }
    }

    #[inline(always)]
    pub fn plain(&mut self, plain: Plain) -> Kind {
        self.scalar(match &plain {
            Plain::Integer(whole) => Json::Number(Number::from_integer(*whole)),
            Plain::Number(digits) => Json::Number(Number::parse(digits)),
            Plain::String(text) => Json::String(text),
        })
    }

    /// `root` is the kind of the one outermost value.
    pub fn finish(mut self, root: Kind) -> Result<Datum> {
        if root != Kind::CONTAINER {
            self.enclose_scalar(root);
        }
        if self.len() - VARHDRSZ > JENTRY_OFFLENMASK as usize {
            let message =
                format!("plain document exceeds jsonb's maximum of {JENTRY_OFFLENMASK} bytes");
            return Err(Error::new(ERRCODE_PROGRAM_LIMIT_EXCEEDED, message));
        }
        // SAFETY: the buffer starts with room for the length.
        unsafe { pgrx::set_varsize_4b(self.0.data.cast(), self.0.len) };
        Ok(self.0.data.into())
    }

    /// A lone scalar is stored as an array of one.
    fn enclose_scalar(&mut self, Kind(kind): Kind) {
        let header = pg_sys::JB_FARRAY | pg_sys::JB_FSCALAR | 1;
        let entry = JENTRY_HAS_OFF | kind | (self.len() - VARHDRSZ) as JEntry;
        let head = [header, entry].map(u32::to_ne_bytes);
        self.append(head.as_flattened());
        self.written()[VARHDRSZ..].rotate_right(size_of_val(&head));
    }

    /// The padding counts as part of the value that follows it.
    #[inline(always)]
    fn align(&mut self) {
        while !self.len().is_multiple_of(align_of::<JEntry>()) {
            self.append(&[0]);
        }
    }

    /// As `appendBinaryStringInfo`, but with no guarded call unless the buffer must grow.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let more = c_int::try_from(bytes.len()).expect("a value is under a gigabyte");
        // SAFETY: the buffer is enlarged to hold that many more bytes, or there is an error.
        unsafe {
            if more >= self.0.maxlen - self.0.len {
                pg_sys::enlargeStringInfo(&mut self.0, more);
            }
            let end = self.0.data.add(self.len()).cast::<u8>();
            end.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        self.0.len += more;
    }

    fn written(&mut self) -> &mut [u8] {
        // SAFETY: `append` has filled that many bytes.
        unsafe { std::slice::from_raw_parts_mut(self.0.data.cast(), self.len()) }
    }

    fn len(&self) -> usize {
        self.0.len as usize
    }
}
