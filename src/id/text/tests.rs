use super::*;
use crate::id::seeded;
use rand::Rng;
use rand::seq::IndexedRandom;

const H: &str = "507f1f77bcf86cd799439011";

/// `#` stands for the digits, and `_` for a place where white space may stand.
const FORMS: [&str; 12] = [
    "_#_",
    "_ObjectId_(_#_)_",
    "_ObjectId_(_'#'_)_",
    "_ObjectId_(_\"#\"_)_",
    "_oBJECTID_(_\"#\"_)_",
    "_new _ObjectId_(_'#'_)_",
    "_new\t_ObjectId_(_\"#\"_)_",
    "_BSON_::_ObjectId_(_'#'_)_",
    "_\"#\"_",
    "_'#'_",
    "_{_\"$oid\"_:_\"#\"_}_",
    "_{_'$oid'_:_'#'_}_",
];

fn fault(template: &str) -> ParseError {
    parse(template.replace('#', H).as_bytes()).unwrap_err()
}

#[test]
fn every_form_gives_the_same_id_in_any_case_and_spacing() {
    let mut rng = seeded();
    for _ in 0..2000 {
        let id = ObjectId(rng.random());
        let digits: String = hex::encode(id.0)
            .chars()
            .map(|digit| if rng.random() { digit.to_ascii_uppercase() } else { digit })
            .collect();
        for form in FORMS {
            let space = ["", " ", "\r\n", "\t\x0b\x0c"].choose(&mut rng).unwrap();
            let text = form.replace('_', space).replace('#', &digits);
            assert_eq!(parse(text.as_bytes()), Ok(id), "{text}");
        }
    }
}

#[test]
fn text_agrees_with_bson() {
    let mut rng = seeded();
    for _ in 0..20_000 {
        let theirs = bson::oid::ObjectId::from_bytes(rng.random());
        let id = ObjectId(theirs.bytes());
        assert_eq!(to_hex(&id), theirs.to_hex().as_bytes());
        assert_eq!(parse(theirs.to_hex().as_bytes()), Ok(id));
        assert_eq!(parse(format!("{theirs:?}").as_bytes()), Ok(id));
    }
}

#[test]
fn every_byte_in_every_place_is_judged_as_the_hex_crate_does() {
    for place in 0..HEX_LEN {
        for byte in 0..=u8::MAX {
            let mut text = H.as_bytes().to_vec();
            text[place] = byte;
            assert_eq!(parse(&text).ok().map(|id| id.0.to_vec()), hex::decode(&text).ok());
            let written_back = hex::decode(&text).map(hex::encode);
            assert_eq!(is_canonical(&text), written_back.is_ok_and(|hex| hex.as_bytes() == text));
        }
    }
}

#[test]
fn canonical_text_has_one_length() {
    for len in 0..=2 * HEX_LEN {
        assert_eq!(is_canonical(&b"a".repeat(len)), len == HEX_LEN, "{len}");
    }
}

#[test]
fn no_form_survives_being_cut_short_or_added_to() {
    for form in FORMS {
        let text = form.replace('_', "").replace('#', H);
        for cut in 1..text.len() {
            assert!(parse(&text.as_bytes()[..cut]).is_err(), "{}", &text[..cut]);
            let is_whole_call = text[cut..].trim_start().starts_with("ObjectId");
            assert_eq!(parse(&text.as_bytes()[cut..]).is_ok(), is_whole_call, "{}", &text[cut..]);
        }
        for extra in ["x", "0", ")", "\"", "'", "}", ",", "\0"] {
            assert!(parse(format!("{text}{extra}").as_bytes()).is_err());
            assert!(parse(format!("{extra}{text}").as_bytes()).is_err());
        }
    }
}

#[test]
fn errors_name_the_length() {
    for (text, found) in
        [("", 0), ("  ", 0), ("abc ", 3), ("#0", 25), ("'##'", 48), ("ObjectId()", 0)]
    {
        assert_eq!(fault(text), ParseError::Length { found }, "{text}");
    }
}

#[test]
fn errors_name_the_place() {
    for (text, offset, expected) in [
        ("abcdefghijkl", 6, "a hex digit"),
        ("507f 1f77bcf86cd799439011", 4, "a hex digit"),
        ("' #'", 1, "a hex digit"),
        ("newObjectId('#')", 0, "a hex digit"),
        ("new ObjectId(#)", 13, "a quote"),
        ("# x", 25, "the end of the value"),
        ("'#\"", 25, "the closing quote"),
        ("ObjectId(#", 33, "a closing parenthesis"),
        ("{$oid:\"#\"}", 1, "\"$oid\" in quotes"),
        ("{'$oid':\"#\"}", 8, "a single quote"),
        ("{\"$oid\":'#'}", 8, "a double quote"),
        ("{\"$oid\":\"#\",\"a\":1}", 34, "a closing brace"),
    ] {
        assert_eq!(fault(text), ParseError::Unexpected { offset, expected }, "{text}");
    }
}

#[test]
fn lookalikes_are_recognised() {
    for (text, expected) in [
        (" ", Some(Lookalike::Empty)),
        ("{00000000-6248-AE64-b650-c7fd1e041188}", Some(Lookalike::Uuid)),
        ("000000006248ae64b650c7fd1e041188", Some(Lookalike::Uuid)),
        ("\"2024-03-01T10:00:00Z\"", Some(Lookalike::Date)),
        ("1/3/2024", Some(Lookalike::Date)),
        ("abcdefghijkl", Some(Lookalike::TwelveCharacters)),
        (
            r#"{"_id": "507f1f77bcf86cd799439011", "name": "a name that makes it long"}"#,
            Some(Lookalike::Document),
        ),
        ("1.2.3", None),
        ("507f1f77", None),
    ] {
        assert_eq!(Lookalike::of(text.as_bytes()), expected, "{text}");
    }
}
