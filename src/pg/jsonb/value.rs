//! A safe view of a `jsonb` argument. pgrx's `JsonB` goes through text and needs UTF-8.

use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, JsonbContainer, JsonbValue, jbvType};
use std::marker::PhantomData;

/// The argument, possibly still toasted.
pub struct Jsonb(Datum);

#[derive(Clone, Copy)]
pub enum Json<'a> {
    Null,
    Boolean,
    Number,
    String(&'a [u8]),
    Array(Container<'a>),
    Object(Container<'a>),
}

#[derive(Clone, Copy)]
pub struct Container<'a>(*mut JsonbContainer, PhantomData<&'a Jsonb>);

impl Arg for Jsonb {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum)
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
                jbvType::jbvBool => Self::Boolean,
                jbvType::jbvNumeric => Self::Number,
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
            Self::Boolean => "boolean",
            Self::Number => "numeric",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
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
        // SAFETY: each index is in range, and a container that is no array raises an error.
        (0..self.len()).map(move |index| unsafe {
            Json::of(&*pg_sys::getIthJsonbValueFromContainer(self.0, index))
        })
    }

    fn is_object(self) -> bool {
        self.header() & pg_sys::JB_FOBJECT != 0
    }

    fn header(self) -> u32 {
        // SAFETY: it points into a detoasted `jsonb`, which aligns its containers.
        unsafe { (*self.0).header }
    }
}
