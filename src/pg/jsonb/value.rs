//! A safe view of a `jsonb` or `json` argument. pgrx's `JsonB` goes through text and needs UTF-8.

use crate::id::ejson::{Member, View};
use crate::pg::fmgr::{Arg, Function};
use pgrx::pg_sys::JsonbIteratorToken::*;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, JsonbContainer, JsonbValue, Oid, jbvType};
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

// Unguarded, so only for reading an argument. pgrx's guard would re-encode the parser's errors as
// UTF-8, and they quote the document in the server's encoding.
unsafe extern "C-unwind" {
    fn text_to_cstring(text: *const pg_sys::varlena) -> *mut c_char;
    fn jsonb_in(fcinfo: FunctionCallInfo) -> Datum;
    fn DirectFunctionCall1Coll(function: Function, collation: Oid, argument: Datum) -> Datum;
}

// Unguarded, because a guard for each key and value would be a third of a walk's time. While it
// skips nested containers it allocates nothing, and so cannot raise an error.
unsafe extern "C-unwind" {
    fn JsonbIteratorNext(
        iterator: *mut *mut pg_sys::JsonbIterator,
        value: *mut JsonbValue,
        skip_nested: bool,
    ) -> pg_sys::JsonbIteratorToken::Type;
}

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

#[derive(Clone, Copy)]
pub struct Container<'a>(*mut JsonbContainer, PhantomData<&'a Jsonb>);

impl Arg for Jsonb {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum)
    }
}

impl Arg for JsonText {
    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: a `json` is stored as a `text`, and `jsonb_in` takes one terminated string.
        unsafe {
            let text = text_to_cstring(datum.cast_mut_ptr());
            Self(Jsonb(DirectFunctionCall1Coll(jsonb_in, Oid::INVALID, text.into())))
        }
    }
}

impl Jsonb {
    pub fn root(&self) -> Json<'_> {
        let mut scalar = JsonbValue::default();
        // SAFETY: the datum is a `jsonb`, and its detoasted copy lasts as long as the call.
        unsafe {
            let jsonb = pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast::<pg_sys::Jsonb>();
            let root = &raw mut (*jsonb).root;
            if pg_sys::JsonbExtractScalar(root, &mut scalar) {
                Json::of(&scalar)
            } else {
                Container(root, PhantomData).into()
            }
        }
    }
}

impl Json<'_> {
    /// # Safety
    /// `value` was read from a `jsonb` that outlives the result.
    unsafe fn of(value: &JsonbValue) -> Self {
        // SAFETY: the tag says which member of the union is set.
        unsafe {
            match value.type_ {
                jbvType::jbvNull => Self::Null,
                jbvType::jbvBool => Self::Boolean(value.val.boolean),
                jbvType::jbvNumeric => Self::Number(Number(value.val.numeric, PhantomData)),
                jbvType::jbvString => {
                    let text = value.val.string;
                    Self::String(std::slice::from_raw_parts(text.val.cast(), text.len as usize))
                }
                jbvType::jbvBinary => Container(value.val.binary.data, PhantomData).into(),
                other => unreachable!("stored jsonb has no values of type {other}"),
            }
        }
    }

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

    fn number(self) -> Option<String> {
        let Self::Number(number) = self else { return None };
        // SAFETY: it is a `numeric`, and the result is a terminated string that is ours to free.
        unsafe {
            let written = pg_sys::numeric_normalize(number.0);
            let digits = CStr::from_ptr(written).to_string_lossy().into_owned();
            // Freed now, because a short number such as 0e-9999 is written into a long buffer.
            pg_sys::pfree(written.cast());
            Some(digits)
        }
    }

    fn members(self) -> Option<Vec<Member<'a, Self>>> {
        if let Self::Object(object) = self { Some(object.members()) } else { None }
    }
}

impl Number<'_> {
    pub fn as_ptr(self) -> pg_sys::Numeric {
        self.0
    }
}

impl<'a> From<Container<'a>> for Json<'a> {
    fn from(container: Container<'a>) -> Self {
        if container.is_object() { Self::Object(container) } else { Self::Array(container) }
    }
}

impl<'a> Container<'a> {
    pub fn len(self) -> u32 {
        self.header() & pg_sys::JB_CMASK
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        assert!(self.is_object());
        let mut value = JsonbValue::default();
        // SAFETY: the container is an object, and the result is null or points to `value`.
        unsafe {
            let (name, len) = (key.as_ptr().cast(), key.len() as i32);
            let found = pg_sys::getKeyJsonValueFromContainer(self.0, name, len, &mut value);
            found.as_ref().map(|value| Json::of(value))
        }
    }

    pub fn elements(self) -> impl Iterator<Item = Json<'a>> {
        assert!(!self.is_object());
        self.contents()
    }

    /// In the order in which `jsonb` keeps its keys.
    pub fn members(self) -> Vec<Member<'a, Json<'a>>> {
        assert!(self.is_object());
        let mut members = Vec::with_capacity(self.len() as usize);
        let mut contents = self.contents();
        while let (Some(Json::String(key)), Some(value)) = (contents.next(), contents.next()) {
            members.push((key, value));
        }
        members
    }

    /// An array's elements, or an object's keys and values in turn. It lets a query be cancelled.
    fn contents(self) -> impl Iterator<Item = Json<'a>> {
        // SAFETY: it points to a container.
        let mut iterator = unsafe { pg_sys::JsonbIteratorInit(self.0) };
        let mut value = JsonbValue::default();
        std::iter::from_fn(
            #[inline(always)]
            move || {
                pgrx::check_for_interrupts!();
                loop {
                    // SAFETY: the server frees the iterator at its end, and leaves a null that it
                    // accepts. It fills in `value` for the three tokens that read it.
                    unsafe {
                        match JsonbIteratorNext(&mut iterator, &mut value, true) {
                            WJB_BEGIN_ARRAY | WJB_BEGIN_OBJECT => continue,
                            WJB_KEY | WJB_VALUE | WJB_ELEM => return Some(Json::of(&value)),
                            _ => return None,
                        }
                    }
                }
            },
        )
    }

    fn is_object(self) -> bool {
        self.header() & pg_sys::JB_FOBJECT != 0
    }

    fn header(self) -> u32 {
        // SAFETY: it points into a detoasted `jsonb`, which aligns its containers.
        unsafe { (*self.0).header }
    }
}
