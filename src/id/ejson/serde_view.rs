//! Stands in for `jsonb` in the tests and the fuzzer, which have no server.

use crate::id::ejson::{Fault, Member, Number, Plain, PlainString, View, Wrapper};
use serde_json::Value;

impl<'a> View<'a> for &'a Value {
    fn string(self) -> Option<&'a [u8]> {
        self.as_str().map(str::as_bytes)
    }

    fn is_true(self) -> bool {
        self == true
    }

    fn number(self) -> Option<Number> {
        let digits = self.as_i64().map(|whole| whole.to_string());
        Some(Number::of(digits.or(self.as_f64().map(|real| real.to_string()))?.as_bytes()))
    }

    fn keys(self) -> Option<impl Iterator<Item = &'a [u8]>> {
        Some(self.as_object()?.keys().map(String::as_bytes))
    }

    fn members(self) -> Option<impl Iterator<Item = Member<'a, Self>>> {
        Some(self.as_object()?.iter().map(|(key, value)| (key.as_bytes(), value)))
    }

    fn only_value(self) -> Option<Self> {
        self.as_object().filter(|object| object.len() == 1)?.values().next()
    }
}

/// `None` if the value is no wrapper.
pub fn plain(value: &Value) -> Option<Result<Plain<'_>, Fault<'_>>> {
    Wrapper::of(value).map(|wrapper| wrapper.plain(value))
}

pub fn written(string: PlainString) -> String {
    let mut bytes = Vec::new();
    string.write(|piece| bytes.extend(piece));
    String::from_utf8(bytes).expect("the document is UTF-8")
}
