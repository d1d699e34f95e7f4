//! The parsers of objectid-migrate: BSON, Extended JSON, numbers, times and paths.

#![no_main]
#![allow(dead_code, unused_imports)]

// The program is no library, so its sources are included.
#[path = "../migrate/src/document/mod.rs"]
mod document;
#[path = "../src/id/mod.rs"]
pub mod id;
#[path = "../migrate/src/source/json.rs"]
mod json_file;

use document::json::{self, Style};
use document::{Builder, Document, Number, Path, Value, flaws, instant};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Few inputs would begin with their own length.
    let bson = Builder { bytes: input.to_vec() }.into_document();
    let is_valid = Document(&bson).check(0).is_ok();
    if is_valid {
        check_document(Document(&bson));
    }
    // Ours also takes what is not UTF-8, but nothing less.
    assert!(is_valid || bson::Document::from_reader(&*bson).is_err());

    json_file::each(input, |document| {
        check_document(document);
        true
    })
    .ok();

    if let Some(millis) =
        instant::parse(input).and_then(|time| i64::try_from(time.micros / 1000).ok())
    {
        let is_kept = instant::from_text(instant::text(millis).as_bytes()) == Some(millis);
        assert!(is_kept || !instant::TIMESTAMPTZ.contains(&millis));
    }
    let Ok(text) = str::from_utf8(input) else { return };
    if let Some(number) = Number::parse(text) {
        assert!(
            number.nearest_double() == text.parse::<f64>().expect("Rust reads more")
                || text == "NaN"
        );
        let decimal = number.decimal().and_then(|bytes| Number::of(Value::Decimal(bytes)));
        assert!(decimal.is_none_or(|decimal| decimal.equals(&number)));
    }
    if let Ok(path) = Path::try_from(text.to_owned()) {
        assert_eq!(Path::try_from(path.to_string()), Ok(path));
    }
});

/// A repair leaves no flaw, and what is written as JSON can be read.
fn check_document(document: Document) {
    let repaired = flaws::repaired(document).map(|(bytes, _)| bytes);
    let document = repaired.as_deref().map_or(document, Document);
    assert_eq!(document.check(0), Ok(()));
    let left = flaws::repaired(document).map(|(_, found)| found).unwrap_or_default();
    assert!(left.iter().all(|(_, flaw)| *flaw == flaws::Flaw::Dates));

    let plain = json::text(Value::Document(document), Style::Plain);
    let skipped = serde_json::from_str::<serde::de::IgnoredAny>(&plain);
    assert!(skipped.is_ok(), "{plain}");
}
