//! A `jsonb` under construction: the tree of `JsonbValue`s that the server serializes.
//!
//! The tree is in the call's memory context, so nothing here needs dropping.

use super::value::{Container, Json};
use crate::id::ejson::{Member, Plain};
use pgrx::pg_sys::{self, Datum, JsonbPair, JsonbValue, Oid, jbvType};
use std::ffi::CString;
use std::marker::PhantomData;

/// It may point into the document that it was made from.
pub struct Draft<'a>(JsonbValue, PhantomData<Json<'a>>);

impl<'a> Draft<'a> {
    /// `json` must not be an array or an object.
    pub fn scalar(json: Json<'a>) -> Self {
        match json {
            Json::Null => Self::new(jbvType::jbvNull, |_| ()),
            Json::Boolean(truth) => Self::new(jbvType::jbvBool, |value| value.val.boolean = truth),
            Json::Number(number) => Self::numeric(number.as_ptr()),
            Json::String(text) => Self::string(text),
            Json::Array(_) | Json::Object(_) => unreachable!("a container is no scalar"),
        }
    }

    pub fn plain(plain: Plain) -> Self {
        match plain {
            // SAFETY: it takes no pointer.
            Plain::Integer(whole) => Self::numeric(unsafe { pg_sys::int64_to_numeric(whole) }),
            Plain::Number(digits) => Self::numeric(parse_numeric(digits)),
            Plain::String(text) => Self::string(allocate(text.len(), text.into_iter())),
        }
    }

    /// The array with `convert` applied to each element and its index.
    pub fn array<E>(
        array: Container<'a>,
        mut convert: impl FnMut(usize, Json<'a>) -> Result<Self, E>,
    ) -> Result<Self, E> {
        let elements = allocate(array.len() as usize, std::iter::repeat(JsonbValue::default()));
        for ((index, element), slot) in array.elements().enumerate().zip(&mut *elements) {
            *slot = convert(index, element)?.0;
        }
        Ok(Self::new(jbvType::jbvArray, |value| {
            value.val.array.nElems = elements.len() as i32;
            value.val.array.elems = elements.as_mut_ptr();
        }))
    }

    /// The object with `convert` applied to each member's value. The keys are not sorted again, so
    /// `members` must be in the order that [`Container::members`] gave.
    pub fn object<E>(
        members: &[Member<'a, Json<'a>>],
        mut convert: impl FnMut(&'a [u8], Json<'a>) -> Result<Self, E>,
    ) -> Result<Self, E> {
        let pairs = allocate(members.len(), std::iter::repeat(JsonbPair::default()));
        for (&(key, value), pair) in members.iter().zip(&mut *pairs) {
            (pair.key, pair.value) = (Self::string(key).0, convert(key, value)?.0);
        }
        Ok(Self::new(jbvType::jbvObject, |value| {
            value.val.object.nPairs = pairs.len() as i32;
            value.val.object.pairs = pairs.as_mut_ptr();
        }))
    }

    pub fn finish(mut self) -> Datum {
        // SAFETY: every pointer in the tree is alive, and every count matches its array.
        unsafe { pg_sys::JsonbValueToJsonb(&mut self.0).into() }
    }

    fn string(text: &'a [u8]) -> Self {
        Self::new(jbvType::jbvString, |value| {
            value.val.string.len = text.len() as i32;
            value.val.string.val = text.as_ptr().cast_mut().cast();
        })
    }

    fn numeric(number: pg_sys::Numeric) -> Self {
        Self::new(jbvType::jbvNumeric, |value| value.val.numeric = number)
    }

    fn new(kind: jbvType::Type, fill: impl FnOnce(&mut JsonbValue)) -> Self {
        let mut value = JsonbValue { type_: kind, ..Default::default() };
        fill(&mut value);
        Self(value, PhantomData)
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

/// The first `len` items, in the current memory context, which outlasts the call's arguments.
fn allocate<'a, T: Copy>(len: usize, items: impl Iterator<Item = T>) -> &'a mut [T] {
    // SAFETY: `palloc` returns that many aligned bytes or raises, and only what is written is lent.
    unsafe {
        let memory = pg_sys::palloc(len * size_of::<T>()).cast::<T>();
        let written =
            items.take(len).enumerate().map(|(i, item)| memory.add(i).write(item)).count();
        std::slice::from_raw_parts_mut(memory, written)
    }
}
