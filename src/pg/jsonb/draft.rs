//! A `jsonb` under construction: the tree of `JsonbValue`s that the server serializes.
//!
//! The tree is in the call's memory context, so nothing here needs dropping. Each node starts as
//! JSON's null and is filled in where it stands, so the tree is valid at every step.

use super::value::Json;
use crate::id::ejson::Plain;
use pgrx::pg_sys::{self, Datum, JsonbPair, JsonbValue, Oid, jbvType};
use std::borrow::Cow;
use std::ffi::CString;
use std::marker::PhantomData;

/// It may point into the document that it is made from.
#[derive(Default)]
#[repr(transparent)]
pub struct Draft<'a>(JsonbValue, PhantomData<Json<'a>>);

impl<'a> Draft<'a> {
    /// `json` must not be an array or an object.
    pub fn set_scalar(&mut self, json: Json<'a>) {
        match json {
            Json::Null => self.0.type_ = jbvType::jbvNull,
            Json::Boolean(truth) => (self.0.type_, self.0.val.boolean) = (jbvType::jbvBool, truth),
            Json::Number(number) => self.set_numeric(number.as_ptr()),
            Json::String(text) => self.set_string(text),
            Json::Array(_) | Json::Object(_) => unreachable!("a container is no scalar"),
        }
    }

    pub fn set_plain(&mut self, plain: Plain<'a>) {
        match plain {
            // SAFETY: it takes no pointer.
            Plain::Integer(whole) => self.set_numeric(unsafe { pg_sys::int64_to_numeric(whole) }),
            Plain::Number(digits) => self.set_numeric(parse_numeric(digits)),
            Plain::String(Cow::Borrowed(text)) => self.set_string(text),
            Plain::String(Cow::Owned(text)) => {
                // SAFETY: zeros are bytes.
                let copy = unsafe { zeroed(text.len()) };
                copy.copy_from_slice(&text);
                self.set_string(copy);
            }
        }
    }

    /// Makes this an array, and returns its elements to fill in.
    pub fn set_array(&mut self, len: usize) -> impl Iterator<Item = &mut Self> {
        // SAFETY: a zeroed `JsonbValue` is a null.
        let elements = unsafe { zeroed::<JsonbValue>(len) };
        self.0.type_ = jbvType::jbvArray;
        self.0.val.array.nElems = len as i32;
        self.0.val.array.elems = elements.as_mut_ptr();
        self.0.val.array.rawScalar = false;
        elements.iter_mut().map(Self::of)
    }

    /// Makes this an object, and returns its keys and values to fill in. Every key must be set, and
    /// in the order in which a `jsonb` gave them, because they are not sorted again.
    pub fn set_object(&mut self, len: usize) -> impl Iterator<Item = (&mut Self, &mut Self)> {
        // SAFETY: a zeroed `JsonbPair` is two nulls.
        let pairs = unsafe { zeroed::<JsonbPair>(len) };
        self.0.type_ = jbvType::jbvObject;
        self.0.val.object.nPairs = len as i32;
        self.0.val.object.pairs = pairs.as_mut_ptr();
        pairs.iter_mut().map(|pair| (Self::of(&mut pair.key), Self::of(&mut pair.value)))
    }

    pub fn finish(mut self) -> Datum {
        // SAFETY: every pointer in the tree is alive, and every count matches its array.
        unsafe { pg_sys::JsonbValueToJsonb(&mut self.0).into() }
    }

    fn of(value: &mut JsonbValue) -> &mut Self {
        // SAFETY: the struct is transparent.
        unsafe { &mut *std::ptr::from_mut(value).cast() }
    }

    pub fn set_string(&mut self, text: &'a [u8]) {
        self.0.type_ = jbvType::jbvString;
        self.0.val.string.len = text.len() as i32;
        self.0.val.string.val = text.as_ptr().cast_mut().cast();
    }

    fn set_numeric(&mut self, number: pg_sys::Numeric) {
        (self.0.type_, self.0.val.numeric) = (jbvType::jbvNumeric, number);
    }
}

fn parse_numeric(digits: &str) -> pg_sys::Numeric {
    let digits = CString::new(digits).expect("a number holds no NUL");
    let no_typmod = -1;
    let arguments = [digits.as_ptr().into(), Oid::INVALID.into(), no_typmod.into()].map(Some);
    // SAFETY: these are an input function's three arguments, and it keeps none of them.
    let number = unsafe { pgrx::direct_function_call_as_datum(pg_sys::numeric_in, &arguments) };
    number.expect("numeric_in returns no null").cast_mut_ptr()
}

/// An array in the current memory context, which lasts until the call has returned.
///
/// # Safety
/// All zeros must be a valid `T`.
unsafe fn zeroed<'a, T>(len: usize) -> &'a mut [T] {
    // SAFETY: `palloc0` returns that many aligned zeros, or raises an error.
    unsafe { std::slice::from_raw_parts_mut(pg_sys::palloc0(len * size_of::<T>()).cast(), len) }
}
