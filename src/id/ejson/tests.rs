use super::serde_view::{plain, written};
use super::*;
use crate::id::seeded;
use rand::Rng;
use serde_json::{Value, json};

/// The plain value as JSON, or the kind of fault.
fn outcome(wrapper: Value) -> String {
    match plain(&wrapper).expect("it is a wrapper") {
        Ok(Plain::Integer(whole)) => whole.to_string(),
        Ok(Plain::Number(digits)) => digits.into(),
        Ok(Plain::String(text)) => format!("'{}'", written(text)),
        Ok(Plain::Null) => "null".into(),
        Err(Fault::Shape) => "shape".into(),
        Err(Fault::Id { .. } | Fault::Syntax { .. }) => "syntax".into(),
        Err(Fault::Range { .. }) => "range".into(),
    }
}

fn assert_outcomes(key: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(outcome(json!({ key: text })), *expected, "{key} {text}");
    }
}

#[test]
fn other_objects_are_no_wrappers() {
    for key in ["oid", "$OID", "$price", "$type", "$ref", "$timestamp", "$", ""] {
        assert_eq!(plain(&json!({ key: "1" })), None, "{key}");
    }
}

#[test]
fn no_wrapper_takes_another_key_or_kind_of_value() {
    for key in Wrapper::ALL.map(Wrapper::key) {
        assert_eq!(outcome(json!({ key: "1", "note": "1" })), "shape", "{key}");
        for value in [json!(null), json!(false), json!(1.5), json!(["1"]), json!({ key: "1" })] {
            assert_eq!(outcome(json!({ key: value })), "shape", "{key} {value}");
        }
    }
}

#[test]
fn dates_agree_with_bson_in_every_spelling() {
    let mut rng = seeded();
    for _ in 0..5000 {
        let millis = rng.random_range(-62_135_596_800_000..253_402_300_800_000);
        let theirs = bson::DateTime::from_millis(millis).try_to_rfc3339_string().unwrap();
        let ours = outcome(json!({ "$date": theirs }));
        assert_eq!(outcome(json!({ "$date": millis })), ours);
        assert_eq!(outcome(json!({ "$date": { "$numberLong": millis.to_string() } })), ours);
        assert_eq!(ours.len(), "'2024-03-01T10:00:00.000Z'".len());
        let read_back = bson::DateTime::parse_rfc3339_str(ours.trim_matches('\'')).unwrap();
        assert_eq!(read_back.timestamp_millis(), millis);
    }
}

#[test]
fn date_text_needs_a_zone_and_a_real_day() {
    assert_outcomes(
        "$date",
        &[
            ("2024-03-01T00:00:00+05:30", "'2024-02-29T18:30:00.000Z'"),
            ("2024-03-01T00:00:00.5-0030", "'2024-03-01T00:30:00.500Z'"),
            ("2024-03-01 00:00:00z", "'2024-03-01T00:00:00.000Z'"),
            ("2024-03-01T00:00:00.000z", "'2024-03-01T00:00:00.000Z'"),
            ("2024-03-01 10:00:00+0100", "'2024-03-01T09:00:00.000Z'"),
            ("2024-03-01t23:59:00+23:59", "'2024-03-01T00:00:00.000Z'"),
            ("1969-12-31T23:59:59.999999Z", "'1969-12-31T23:59:59.999Z'"),
            ("0000-12-31T00:00:00Z", "'0001-12-31T00:00:00.000Z BC'"),
            ("+010000-01-01T00:00:00.000Z", "'10000-01-01T00:00:00.000Z'"),
            ("+999999-12-31T23:59:59-23:00", "range"),
            ("2024-03-01T00:00:00", "syntax"),
            ("2024-03-01", "syntax"),
            ("2024-03-01110:00:00Z", "syntax"),
            ("Z-03-01T10:00:00Z", "syntax"),
            ("z24-03-01T10:00:00+01:00", "syntax"),
            ("2024-03-01T10:00:00+24:00", "syntax"),
            ("2024-03-01T10:00:00-2559", "syntax"),
            ("2016-12-31T23:59:60.000Z", "syntax"),
            ("2023-02-29T00:00:00Z", "syntax"),
            ("1709251200000", "syntax"),
            ("now", "syntax"),
        ],
    );
}

#[test]
fn a_fraction_has_at_most_32_digits_in_every_zone() {
    for zone in ["Z", "+00:00", "+0000"] {
        for digits in 3..40 {
            let time = format!("2024-03-01T10:00:00.{}{zone}", "9".repeat(digits));
            let expected = if digits <= 32 { "'2024-03-01T10:00:00.999Z'" } else { "syntax" };
            assert_outcomes("$date", &[(&time, expected)]);
        }
    }
}

#[test]
fn the_shortcuts_for_usual_dates_change_no_outcome() {
    // The offset +0000 takes neither shortcut.
    for start in ["2016-12-31T23:59:50.123", "0001-01-01T00:00:00.000", "9999-02-28T23:59:59.999"] {
        for (place, other) in (0..start.len()).flat_map(|at| (' '..='z').map(move |to| (at, to))) {
            let time = format!("{}{other}{}", &start[..place], &start[place + 1..]);
            let [utc, offset] =
                ["Z", "+0000"].map(|zone| outcome(json!({ "$date": format!("{time}{zone}") })));
            assert_eq!(utc, offset, "{time}");
        }
    }
}

#[test]
fn integers_keep_to_their_width() {
    assert_outcomes("$numberInt", &[("-2147483648", "-2147483648"), ("2147483648", "range")]);
    assert_outcomes(
        "$numberLong",
        &[
            ("9223372036854775807", "9223372036854775807"),
            ("-9223372036854775809", "range"),
            ("1.0", "syntax"),
            ("1,000", "syntax"),
            ("", "syntax"),
        ],
    );
}

#[test]
fn reals_keep_their_digits() {
    for key in ["$numberDouble", "$numberDecimal"] {
        assert_outcomes(
            key,
            &[
                ("1.50", "1.50"),
                ("-0.00", "-0.00"),
                ("5E-324", "5E-324"),
                ("0E+99999999999", "0"),
                ("-nan", "'NaN'"),
                ("Inf", "'Infinity'"),
                ("-Infinity", "'-Infinity'"),
                ("1E-99999999999", "range"),
                ("1,5", "syntax"),
                ("1e", "syntax"),
                ("", "syntax"),
                ("-", "syntax"),
                (".", "syntax"),
                ("--1", "syntax"),
                ("1.2.3", "syntax"),
                ("0x10", "syntax"),
                ("1_000", "syntax"),
            ],
        );
    }
    assert_outcomes("$numberDouble", &[("1.8e308", "range"), ("1e-400", "range")]);
    let (longest, too_long) = ("9".repeat(34), "9".repeat(35));
    assert_outcomes("$numberDecimal", &[(&longest, &longest), (&too_long, "range")]);
}

#[test]
fn decimals_are_in_range_where_bson_can_hold_them() {
    let mut rng = seeded();
    for _ in 0..20_000 {
        let digits: u128 = rng.random::<u128>() >> rng.random_range(0..128);
        let mut text = format!("{digits}{}", "0".repeat(rng.random_range(0..5)));
        text.insert(rng.random_range(1..=text.len()), '.');
        let exponent = [-6160, 0, 6130][rng.random_range(0..3)] + rng.random_range(-40..40);
        let text = format!("{text}0E{exponent}");
        let ours = outcome(json!({ "$numberDecimal": text }));
        assert_eq!(ours != "range", text.parse::<bson::Decimal128>().is_ok(), "{text}");
    }
}

#[test]
fn both_forms_of_binary_agree() {
    let sixteen = "AAECAwQFBgcICQoLDA0O/w==";
    for (base64, subtype, expected) in [
        ("", "00", r"'\x'"),
        ("+/8=", "fF", r"'\xfbff'"),
        (sixteen, "03", r"'\x000102030405060708090a0b0c0d0eff'"),
        (sixteen, "04", "'00010203-0405-0607-0809-0a0b0c0d0eff'"),
        (sixteen, "4", "'00010203-0405-0607-0809-0a0b0c0d0eff'"),
        ("+/8=", "04", "syntax"),
        ("+/8", "00", "syntax"),
        ("-_8=", "00", "syntax"),
        ("", "", "syntax"),
        ("", "+0", "syntax"),
        ("", "000", "syntax"),
    ] {
        let current = json!({ "$binary": { "base64": base64, "subType": subtype } });
        assert_eq!(outcome(current), expected, "{base64} {subtype}");
        assert_eq!(outcome(json!({ "$binary": base64, "$type": subtype })), expected);
    }
}

#[test]
fn a_long_binary_is_decoded_whole_and_padded_only_at_its_end() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let mut rng = seeded();
    for len in (760..790).chain([1536, 1552, 5000]) {
        let bytes: Vec<u8> = (0..len).map(|_| rng.random()).collect();
        let base64 = BASE64_STANDARD.encode(&bytes);
        let read = |base64: &str, subtype| outcome(json!({ "$binary": base64, "$type": subtype }));
        assert_eq!(read(&base64, 0), format!(r"'\x{}'", hex::encode(&bytes)));
        assert_eq!(read(&base64, 4), "syntax");
        assert_eq!(read(&(base64 + "AAAA"), 0) == "syntax", len % 3 != 0);
    }
}

#[test]
fn an_old_subtype_may_be_a_number_that_fits_a_byte() {
    let read = |subtype| outcome(json!({ "$binary": "YWJj", "$type": subtype }));
    assert_eq!([0.0, 128.0, 255.0].map(read), [r"'\x616263'"; 3]);
    assert_eq!([-1.0, 256.0, 0.5].map(read), ["shape"; 3]);
}

#[test]
fn undefined_is_null_and_a_symbol_its_string() {
    assert_eq!(outcome(json!({ "$undefined": true })), "null");
    assert_outcomes("$symbol", &[("", "''"), ("caf\u{e9}", "'caf\u{e9}'")]);
}
