//! A tree of `JsonbValue`s, which the server writes as a `jsonb`.

use super::container::Container;
use super::value::{Json, Jsonb};
use crate::id::ejson::Plain;
use crate::pg::memory::{Text, joined};
use core::ffi::c_int;
use core::marker::PhantomData;
use pgrx::pg_sys::{self, Datum, JsonbPair, JsonbValue, Oid, jbvType};

/// It starts as null, and is set in place. It points into a document and the call's memory context.
#[derive(Default)]
#[repr(transparent)]
pub struct Tree<'a>(JsonbValue, PhantomData<&'a Jsonb>);

const _: () = assert!(jbvType::jbvNull == 0);

impl<'a> Tree<'a> {
    /// `json` must not be an array or an object.
    #[inline(always)]
    pub fn set_scalar(&mut self, json: Json<'a>) {
        match json {
            Json::Null => self.0.type_ = jbvType::jbvNull,
            Json::Boolean(truth) => (self.0.type_, self.0.val.boolean) = (jbvType::jbvBool, truth),
            Json::Number(number) => self.set_numeric(number.as_ptr()),
            Json::String(text) => self.set_string(text),
            Json::Array(_) | Json::Object(_) => unreachable!("a container is no scalar"),
        }
    }

    #[inline(always)]
    pub fn set_plain(&mut self, plain: Plain) {
        match plain {
            Plain::Null => self.set_scalar(Json::Null),
            Plain::String(string) => {
                let mut text = Text::new();
                string.write(|piece| text.extend_from_slice(piece));
                self.set_string(&text);
            }
            // SAFETY: it takes no pointer.
            Plain::Integer(whole) => self.set_numeric(unsafe { pg!(int64_to_numeric(whole)) }),
            Plain::Number(digits) => {
                let (digits, no_typmod) = (joined(&[digits.as_bytes(), b"\0"]), -1);
                // SAFETY: these are an input function's three arguments.
                let number = unsafe { call!(numeric_in(digits.as_ptr(), Oid::INVALID, no_typmod)) };
                self.set_numeric(number.cast_mut_ptr());
            }
        }
    }

    /// To `original` with other values. `set_value` is given each of its values, and the index.
    #[inline(always)]
    pub fn set_container(
        &mut self,
        original: Container<'a>,
        mut set_value: impl FnMut(&mut Self, usize, Json<'a>) -> Option<()>,
    ) -> Option<()> {
        let count = original.len();
        if original.is_object() {
            // SAFETY: a pair of zeros is two nulls.
            let pairs = unsafe { zeroed::<JsonbPair>(count) };
            // The keys keep their order, which is the one that the server requires.
            for (pair, key) in pairs.iter_mut().zip(original.keys()) {
                Self::at(&mut pair.key).set_string(key);
            }
            for (index, value) in original.values().enumerate() {
                set_value(Self::at(&mut pairs[index].value), index, value)?;
            }
            self.0.type_ = jbvType::jbvObject;
            self.0.val.object.nPairs = count as c_int;
            self.0.val.object.pairs = pairs.as_mut_ptr();
        } else {
            // SAFETY: a value of zeros is null.
            let elements = unsafe { zeroed::<JsonbValue>(count) };
            for (index, value) in original.values().enumerate() {
                set_value(Self::at(&mut elements[index]), index, value)?;
            }
            self.0.type_ = jbvType::jbvArray;
            self.0.val.array.nElems = count as c_int;
            self.0.val.array.elems = elements.as_mut_ptr();
            self.0.val.array.rawScalar = false;
        }
        Some(())
    }

    pub fn into_jsonb(mut self) -> Datum {
        // SAFETY: each value has the fields of its type, and what they point to is still there.
        unsafe { pg!(JsonbValueToJsonb(&raw mut self.0)) }.into()
    }

    /// `text` lies in the document, or in a `Text`, whose memory outlasts it.
    fn set_string(&mut self, text: &[u8]) {
        self.0.type_ = jbvType::jbvString;
        self.0.val.string.len = c_int::try_from(text.len()).expect("a value is under a gigabyte");
        self.0.val.string.val = text.as_ptr().cast_mut().cast();
    }

    fn set_numeric(&mut self, number: pg_sys::Numeric) {
        (self.0.type_, self.0.val.numeric) = (jbvType::jbvNumeric, number);
    }

    fn at(value: &mut JsonbValue) -> &mut Self {
        // SAFETY: the one is a transparent wrapper of the other.
        unsafe { &mut *core::ptr::from_mut(value).cast() }
    }
}

/// # Safety
/// Zeros are a valid `T`.
unsafe fn zeroed<'a, T>(count: usize) -> &'a mut [T] {
    // SAFETY: the server returns that many zeros, aligned for any of its types, or raises an error.
    unsafe { core::slice::from_raw_parts_mut(pg!(palloc0(count * size_of::<T>())).cast(), count) }
}
