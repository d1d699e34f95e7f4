//! The text and binary parsers, against a regular expression and the `hex` crate.

#![no_main]

// The extension's own crate cannot be linked without a server.
#[path = "../src/id/mod.rs"]
pub mod id;
mod wrappers;

use id::text::{Lookalike, ParseError};
use regex::bytes::Regex;
use std::sync::LazyLock;

/// A space stands for optional white space, H for the digits and Q for quoted digits.
const FORMS: [&str; 6] = [
    "H",
    "Q",
    r"(?i:ObjectId) \( H \)",
    r"(?:new\s |BSON :: )?(?i:ObjectId) \( Q \)",
    r#"\{ "\$oid" : "H" \}"#,
    r"\{ '\$oid' : 'H' \}",
];

static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("(?-u)^ (?:{}) $", FORMS.join("|"))
        .replace('Q', r#"(?:'H'|"H")"#)
        .replace('H', "([[:xdigit:]]{24})")
        .replace(' ', r"\s*");
    Regex::new(&pattern).expect("the pattern is fixed")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let digits = GRAMMAR.captures(input).and_then(|groups| groups.iter().flatten().nth(1));
    let spelled = digits.and_then(|digits| hex::decode(digits.as_bytes()).ok());
    let parsed = id::text::parse(input);
    assert_eq!(parsed.ok().map(|id| id.0.to_vec()), spelled);
    match parsed {
        Ok(id) => assert_eq!(id::text::to_hex(&id), hex::encode(id.0).as_bytes()),
        // An error gives its offset as a position in characters.
        Err(ParseError::Unexpected { offset, .. }) => assert!(input[..offset].is_ascii()),
        Err(ParseError::OtherKey { offset, len }) => assert!(offset + len < input.len()),
        Err(ParseError::Length { found }) => assert!(found != 24 && found <= input.len()),
    }
    Lookalike::of(input);

    let expected = if input.len() == 12 { Some(input.to_vec()) } else { spelled };
    assert_eq!(id::binary::parse(input).ok().map(|id| id.0.to_vec()), expected);

    wrappers::check(input);
});
