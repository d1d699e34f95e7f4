//! Stands in for `jsonb` in the tests and the fuzzer, which have no server.

use crate::id::ejson::{Fault, Member, Plain, View, Wrapper};
use serde_json::Value;

impl<'a> View<'a> for &'a Value {
    fn string(self) -> Option<&'a [u8]> {
        self.as_str().map(str::as_bytes)
    }

    fn number(self) -> Option<String> {
        self.as_i64().map(|whole| whole.to_string()).or(self.as_f64().map(|real| real.to_string()))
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
