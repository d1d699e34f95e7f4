//! A safe view of a `jsonb` or `json` argument. pgrx's `JsonB` goes through text and needs UTF-8.

use super::container::Container;
use crate::id::ejson::{self, Member, View};
use core::ffi::CStr;
use core::marker::PhantomData;
use pgrx::pg_sys::{self, Datum};

/// The argument, possibly still toasted.
pub struct Jsonb(Datum);

/// A `json` argument, which the server has parsed as it does for a cast to `jsonb`.
pub struct JsonText(pub Jsonb);

#[derive(Clone, Copy)]
pub enum Json<'a> {
    Null,
    Boolean(bool),
    Number(Number<'a>),
    String(&'a [u8]),
    Array(Container<'a>),
    Object(Container<'a>),
}

#[derive(Clone, Copy)]
pub struct Number<'a>(pg_sys::Numeric, PhantomData<&'a Jsonb>);

arguments! {
    Jsonb = |datum| Self(datum);
    // A `json` is stored as a `text`, and `jsonb_in` takes one terminated string.
    JsonText = |datum| Self(Jsonb(call!(jsonb_in(pg!(text_to_cstring(datum.cast_mut_ptr()))))));
}

impl Jsonb {
    pub fn root(&self) -> Json<'_> {
        // SAFETY: the datum is a `jsonb`, and its detoasted copy lasts as long as the call.
        unsafe {
            let jsonb = pg!(pg_detoast_datum(self.0.cast_mut_ptr())).cast::<pg_sys::Jsonb>();
            Container::document(&raw const (*jsonb).root)
        }
    }
}

impl Json<'_> {
    /// The word that the server's own `jsonb` casts use.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "boolean",
            Self::Number(_) => "numeric",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }
}

impl<'a> View<'a> for Json<'a> {
    fn string(self) -> Option<&'a [u8]> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    fn is_true(self) -> bool {
        matches!(self, Self::Boolean(true))
    }

    fn number(self) -> Option<ejson::Number> {
        let Self::Number(number) = self else { return None };
        // SAFETY: it is a `numeric`, and the result is a terminated string that is ours to free.
        unsafe {
            let written = pg!(numeric_normalize(number.0));
            let number = ejson::Number::of(CStr::from_ptr(written).to_bytes());
            // Freed now, because a short number such as 0e-9999 is written into a long buffer.
            pg!(pfree(written.cast()));
            Some(number)
        }
    }

    #[inline(always)]
    fn keys(self) -> Option<impl Iterator<Item = &'a [u8]>> {
        if let Self::Object(object) = self { Some(object.keys()) } else { None }
    }

    fn members(self) -> Option<impl Iterator<Item = Member<'a, Self>>> {
        if let Self::Object(object) = self { Some(object.members()) } else { None }
    }

    #[inline(always)]
    fn only_value(self) -> Option<Self> {
        match self {
            Self::Object(object) if object.len() == 1 => object.values().next(),
            _ => None,
        }
    }
}

impl<'a> Number<'a> {
    /// # Safety
    /// `number` is a `numeric` that outlives the result.
    pub unsafe fn new(number: pg_sys::Numeric) -> Self {
        Self(number, PhantomData)
    }

    pub fn as_ptr(self) -> pg_sys::Numeric {
        self.0
    }
}
