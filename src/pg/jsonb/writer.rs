//! Writes a `jsonb` that has the arrays, objects and keys of another, and new values.
//!
//! The server writes only from a tree of `JsonbValue`s, which is slow to build. Here a container's
//! [`Head`] is copied whole, its values are appended, and their entries are corrected. The bytes are
//! those that `convertToJsonb` in the server's `jsonb_util.c` would write.

use super::container::{Container, Head};
use super::value::{Json, Number};
use crate::id::ejson::Plain;
use crate::pg::fmgr::Error;
use core::ffi::c_int;
use pgrx::PgSqlErrorCode::ERRCODE_PROGRAM_LIMIT_EXCEEDED;
use pgrx::pg_sys::{self, Datum, JENTRY_HAS_OFF, JENTRY_OFFLENMASK, JEntry, Oid, VARHDRSZ};

/// The buffer is in the call's memory context.
pub struct Writer(pg_sys::StringInfoData);

/// What was just written, as an entry's type bits.
#[must_use]
pub struct Kind(JEntry);

impl Writer {
    pub fn new() -> Self {
        let mut writer = Self(pg_sys::StringInfoData::default());
        // SAFETY: it only fills in the struct.
        unsafe { pg!(initStringInfo(&raw mut writer.0)) };
        writer.append(&[0; VARHDRSZ]);
        writer
    }

    /// Copies `original`. For each value and its index, `write_value` writes one in its place.
    #[inline(always)]
    pub fn container<'a>(
        &mut self,
        original: Container<'a>,
        mut write_value: impl FnMut(&mut Self, usize, Json<'a>) -> Option<Kind>,
    ) -> Option<Kind> {
        let (Head { bytes, value_entries, children }, values) = original.head_and_values();
        self.align();
        let start = self.len();
        self.append(bytes);
        for (index, value) in values.enumerate() {
            let value_start = self.len();
            let Kind(kind) = write_value(self, index, value)?;
            let (length, end_offset) = (self.len() - value_start, self.len() - start - children);
            let place = start + value_entries + index * size_of::<JEntry>();
            let entry = self.written()[place..].first_chunk_mut().expect("it was copied");
            // Which entries hold an offset depends only on their place (`JB_OFFSET_STRIDE`).
            let has_offset = JEntry::from_ne_bytes(*entry) & JENTRY_HAS_OFF;
            // A size too large for its bits spoils the entry, but then `finish` refuses it all.
            let size = if has_offset == 0 { length } else { end_offset } as JEntry;
            *entry = (has_offset | kind | size).to_ne_bytes();
        }
        Some(Kind(pg_sys::JENTRY_ISCONTAINER))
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
        let number = match plain {
            Plain::Null => return self.scalar(Json::Null),
            Plain::String(text) => {
                text.write(|piece| self.append(piece));
                return Kind(pg_sys::JENTRY_ISSTRING);
            }
            // SAFETY: it takes no pointer.
            Plain::Integer(whole) => unsafe { pg!(int64_to_numeric(whole)) },
            Plain::Number(digits) => self.parse_numeric(digits),
        };
        // SAFETY: the server has just made it, in the call's memory context.
        self.scalar(Json::Number(unsafe { Number::new(number) }))
    }

    /// `root` is the kind of the one outermost value.
    pub fn finish(mut self, root: Kind) -> Result<Datum, Error> {
        if root.0 != pg_sys::JENTRY_ISCONTAINER {
            self.enclose_scalar(root);
        }
        if self.len() - VARHDRSZ > JENTRY_OFFLENMASK as usize {
            let message =
                text!("plain document exceeds jsonb's maximum of {JENTRY_OFFLENMASK} bytes");
            return Err(Error::new(ERRCODE_PROGRAM_LIMIT_EXCEEDED, message));
        }
        // SAFETY: the buffer starts with room for the length.
        unsafe { pgrx::set_varsize_4b(self.0.data.cast(), self.0.len) };
        Ok(self.0.data.into())
    }

    /// The digits get their terminator at the end of the buffer, which saves an allocation.
    fn parse_numeric(&mut self, digits: &str) -> pg_sys::Numeric {
        let end = self.0.len;
        self.append(digits.as_bytes());
        self.append(b"\0");
        self.0.len = end;
        let no_typmod = -1;
        // SAFETY: the digits lie just past `len`, and the pointer is taken after the buffer last
        // grew. These are an input function's three arguments, and it keeps none of them.
        unsafe { call!(numeric_in(self.0.data.add(self.len()), Oid::INVALID, no_typmod)) }
            .cast_mut_ptr()
    }

    /// A lone scalar is stored as an array of one, and a first entry always holds an offset.
    fn enclose_scalar(&mut self, Kind(kind): Kind) {
        let header = pg_sys::JB_FARRAY | pg_sys::JB_FSCALAR | 1;
        let entry = JENTRY_HAS_OFF | kind | (self.len() - VARHDRSZ) as JEntry;
        let head = [header, entry].map(u32::to_ne_bytes);
        self.append(head.as_flattened());
        // This moves the head in front of the scalar. It is two words, so a number stays aligned.
        self.written()[VARHDRSZ..].rotate_right(size_of_val(&head));
    }

    /// The padding counts as part of the value that follows it.
    #[inline(always)]
    fn align(&mut self) {
        while !self.len().is_multiple_of(align_of::<JEntry>()) {
            self.append(&[0]);
        }
    }

    /// As `appendBinaryStringInfo`, but with no call unless the buffer must grow.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let more = c_int::try_from(bytes.len()).expect("a value is under a gigabyte");
        // SAFETY: the buffer is enlarged to hold that many more bytes, or there is an error.
        unsafe {
            if more >= self.0.maxlen - self.0.len {
                pg!(enlargeStringInfo(&raw mut self.0, more));
            }
            let end = self.0.data.add(self.len()).cast::<u8>();
            end.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        self.0.len += more;
    }

    fn written(&mut self) -> &mut [u8] {
        // SAFETY: `append` has filled that many bytes.
        unsafe { core::slice::from_raw_parts_mut(self.0.data.cast(), self.len()) }
    }

    fn len(&self) -> usize {
        self.0.len as usize
    }
}
