//! Extended JSON's wrappers: whatever the rules accept, the server must be able to read.

#[path = "../src/id/ejson/serde_view.rs"]
mod serde_view;

use crate::id::ejson::{Plain, Wrapper};
use regex::bytes::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

/// What `numeric` reads in every version, with an exponent that it has room for.
static NUMERIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*\d{1,4})?$").expect("the pattern is fixed")
});

/// Takes the input as a JSON value, and as the string inside each wrapper.
pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let wrapped = Wrapper::ALL.map(|wrapper| json!({ wrapper.key(): text }));
    let nested = [
        json!({ "$date": { "$numberLong": text } }),
        json!({ "$binary": { "base64": text, "subType": "04" } }),
        json!({ "$binary": "AP8=", "$type": text }),
    ];
    for value in wrapped.into_iter().chain(nested).chain(serde_json::from_str(text)) {
        check_value(&value);
    }
}

fn check_value(value: &Value) {
    match serde_view::plain(value) {
        Some(Ok(Plain::Number(digits))) => assert!(NUMERIC.is_match(digits.as_bytes())),
        Some(Ok(Plain::String(string))) if value.get("$symbol").is_none() => {
            let text = serde_view::written(string);
            assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')));
            // An id, a UUID and a date from the years 1 to 9999 spell themselves.
            for (key, len) in [("$oid", 24), ("$uuid", 36), ("$date", 24)] {
                if value.get(key).is_some() && text.len() == len {
                    let again = json!({ key: text });
                    let Some(Ok(Plain::String(same))) = serde_view::plain(&again) else {
                        panic!("{again} is refused");
                    };
                    assert_eq!(serde_view::written(same), text);
                }
            }
        }
        _ => {}
    }
}
