//! Reads the arrays and objects of a `jsonb` in place.
//!
//! The server's iterator allocates for each object, and an export has an object for each id and
//! date, which made it the largest cost of a load. The layout is that of `utils/jsonb.h`, which is
//! on disk and so the same in every version: a header, an entry for each child, and the children's
//! bytes. An object's children are all its keys, and then all its values.

use super::value::{Json, Jsonb, Number};
use crate::id::ejson::Member;
use crate::pg::server::check_for_interrupts;
use core::marker::PhantomData;
use pgrx::pg_sys::{self, JEntry, JsonbContainer};

#[derive(Clone, Copy)]
pub struct Container<'a>(*const JsonbContainer, PhantomData<&'a Jsonb>);

impl<'a> Container<'a> {
    /// # Safety
    /// `root` is the root of a detoasted `jsonb` that outlives the result.
    pub unsafe fn document(root: *const JsonbContainer) -> Json<'a> {
        let container = Self(root, PhantomData);
        if container.header() & pg_sys::JB_FSCALAR == 0 {
            return container.into();
        }
        container.values().next().expect("a lone scalar is stored as an array of one")
    }

    /// How many elements, or how many keys.
    pub fn len(self) -> usize {
        (self.header() & pg_sys::JB_CMASK) as usize
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members().find(|member| member.0 == key.as_bytes()).map(|(_, value)| value)
    }

    /// An array's elements, or the values of an object's members.
    #[inline]
    pub fn values(self) -> impl Iterator<Item = Json<'a>> {
        self.keys_and_values().1
    }

    #[inline]
    pub fn keys(self) -> impl Iterator<Item = &'a [u8]> {
        assert!(self.is_object());
        Keys(self.keys_and_values().0)
    }

    /// In the order in which `jsonb` keeps its keys.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = Member<'a, Json<'a>>> {
        assert!(self.is_object());
        let (keys, values) = self.keys_and_values();
        Keys(keys).zip(values)
    }

    /// An array has no keys.
    #[inline(always)]
    fn keys_and_values(self) -> (Children<'a>, Children<'a>) {
        let key_count = if self.is_object() { self.len() } else { 0 };
        let count = key_count + self.len();
        // SAFETY: the header is followed by the entries, and those by the children's bytes.
        let (entries, bytes) = unsafe {
            let first = (&raw const (*self.0).children).cast::<JEntry>();
            (core::slice::from_raw_parts(first, count), first.add(count).cast())
        };
        let (keys, values) = entries.split_at(key_count);
        (
            Children { entries: keys, bytes, offset: 0 },
            Children { entries: values, bytes, offset: keys.iter().fold(0, end_of_child) },
        )
    }

    pub fn is_object(self) -> bool {
        self.header() & pg_sys::JB_FOBJECT != 0
    }

    fn header(self) -> u32 {
        // SAFETY: it points into a detoasted `jsonb`, which aligns its containers.
        unsafe { (*self.0).header }
    }
}

impl<'a> From<Container<'a>> for Json<'a> {
    fn from(container: Container<'a>) -> Self {
        if container.is_object() { Self::Object(container) } else { Self::Array(container) }
    }
}

#[derive(Clone, Copy)]
struct Children<'a> {
    entries: &'a [JEntry],
    /// Those of the container's first child.
    bytes: *const u8,
    /// From `bytes` to the next child.
    offset: usize,
}

/// Children that are all strings, and so are read with no look at their kind.
struct Keys<'a>(Children<'a>);

impl<'a> Children<'a> {
    /// The next child's type bits and bytes. Every walk through a document passes here, so this is
    /// where a query can be cancelled.
    #[inline(always)]
    fn advance(&mut self) -> Option<(JEntry, &'a [u8])> {
        let entry = self.entries.split_off_first()?;
        check_for_interrupts();
        let start = self.offset;
        self.offset = end_of_child(start, entry);
        // SAFETY: the child lies between those offsets.
        let bytes =
            unsafe { core::slice::from_raw_parts(self.bytes.add(start), self.offset - start) };
        Some((entry & pg_sys::JENTRY_TYPEMASK, bytes))
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Json<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Json<'a>> {
        let start = self.offset;
        let (kind, bytes) = self.advance()?;
        // A number or a container is padded in front.
        let aligned = || bytes[start.next_multiple_of(align_of::<JEntry>()) - start..].as_ptr();
        Some(match kind {
            pg_sys::JENTRY_ISSTRING => Json::String(bytes),
            pg_sys::JENTRY_ISNUMERIC => {
                // SAFETY: the entry says that it is a `numeric`.
                Json::Number(unsafe { Number::new(aligned().cast_mut().cast()) })
            }
            pg_sys::JENTRY_ISCONTAINER => Container(aligned().cast(), PhantomData).into(),
            pg_sys::JENTRY_ISBOOL_FALSE => Json::Boolean(false),
            pg_sys::JENTRY_ISBOOL_TRUE => Json::Boolean(true),
            pg_sys::JENTRY_ISNULL => Json::Null,
            _ => unreachable!("jsonb has no other kind of entry"),
        })
    }
}

impl<'a> Iterator for Keys<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.0.advance().map(|(_, key)| key)
    }
}

/// Most entries hold their child's length, and a few the offset of its end.
fn end_of_child(start: usize, entry: &JEntry) -> usize {
    let field = (entry & pg_sys::JENTRY_OFFLENMASK) as usize;
    if entry & pg_sys::JENTRY_HAS_OFF == 0 { start + field } else { field }
}
