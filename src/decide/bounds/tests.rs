use super::*;
use crate::id::range::IdRange;

const X: Operand<&str> = Operand("x", Kind::Timestamptz);
const TIME: Subject<&str> = Subject::Time(Vec::new());

fn room() -> list::Room {
    list::Room { scans: 100, useful_scans: 50 }
}

fn value(shown: &Value<&str>) -> String {
    let list = |values: &[Value<&str>]| values.iter().map(value).collect::<Vec<_>>().join(", ");
    match shown {
        Value::Written(name) => name.to_string(),
        Value::Id(id) => id.map_or("null".into(), |id| hex::encode(id.0)),
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Steps(steps) => format!("{steps:?}"),
        Value::Call(helper, arguments) => format!("{helper:?}({})", list(arguments)),
        Value::Least(values) => format!("least({})", list(values)),
        Value::Greatest(values) => format!("greatest({})", list(values)),
    }
}

fn bound(shown: &Bound<&str>) -> String {
    match shown {
        Bound::Compare(comparison, limit) => format!("{comparison:?} {}", value(limit)),
        other => format!("{other:?}"),
    }
}

/// The arms, and whether they are exact.
fn shown(subject: &Subject<&str>, test: Test<&str>) -> Option<(Vec<String>, bool)> {
    let arm = |arm: &Vec<_>| arm.iter().map(bound).collect::<Vec<_>>().join(" AND ");
    decide(subject, &test, room)
        .map(|found| (found.arms.iter().map(arm).collect(), found.fit == Fit::Exact))
}

#[test]
fn the_bare_time_is_bounded_exactly_and_never_strictly() {
    let expected = vec!["LessOrEqual Time(Upper, Timestamptz)(x, false)".to_string()];
    assert_eq!(shown(&TIME, Test::Compare(Less, X)), Some((expected, true)));
    for test in [Test::Compare(Equal, X), Test::Within("r")] {
        let (arms, is_exact) = shown(&TIME, test).unwrap();
        assert!(is_exact && arms[0].starts_with("GreaterOrEqual") && arms[0].contains("AND Less"));
    }
}

#[test]
fn a_local_time_is_read_as_an_instant_before_it_meets_one() {
    let local = Subject::Time(vec![Step::ToLocal(Some("z"))]);
    let steps = |kind| shown(&local, Test::Compare(Greater, Operand("x", kind))).unwrap();
    let bound = |steps| (vec![format!("GreaterOrEqual Steps(Lower)(x, false, [{steps}])")], false);
    assert_eq!(steps(Kind::Timestamp), bound(r#"ToLocal(Some("z"))"#));
    assert_eq!(steps(Kind::Timestamptz), bound(r#"ToLocal(Some("z")), FromLocal(None)"#));
}

#[test]
fn a_row_comparison_admits_the_second_that_it_ends_in() {
    let row = |id| shown(&TIME, Test::Row { comparison: Less, operand: X, id }).unwrap();
    let [before, until] = [false, true].map(|flag| format!("Time(Upper, Timestamptz)(x, {flag})"));
    assert_eq!(row(None), (vec![format!("LessOrEqual {until}")], false));
    let paged = format!("LessOrEqual greatest({before}, least({until}, y))");
    assert_eq!(row(Some("y")), (vec![paged], false));
}

#[test]
fn a_list_has_an_arm_for_each_element_unless_it_is_long_or_unknown() {
    let arms = |elements| shown(&TIME, Test::AnyOf { array: X, elements }).unwrap().0.len();
    assert_eq!(arms(Some(vec!["a"; 100])), 100);
    assert_eq!(arms(Some(vec!["a"; 101])), list::PARTS as usize);
    assert_eq!(arms(None), list::PARTS as usize);
}

#[test]
fn a_hull_has_the_limits_that_every_arm_has() {
    let arm = |lower, upper: Option<_>| {
        let upper = upper.map(|limit| Side::Upper.bound(Value::Written(limit)));
        [Side::Lower.bound(Value::Written(lower))].into_iter().chain(upper).collect()
    };
    let hull =
        |arms| Decision { arms, fit: Fit::Close }.hull().iter().map(bound).collect::<Vec<_>>();
    let ends = ["GreaterOrEqual least(a, c)", "LessOrEqual greatest(b, d)"];
    assert_eq!(hull(vec![arm("a", Some("b")), arm("c", Some("d"))]), ends);
    assert_eq!(hull(vec![arm("a", Some("b")), arm("c", None)]), ends[..1]);
}

#[test]
fn constant_times_need_no_helper() {
    let among = |seconds: Vec<i64>| {
        let times = seconds.into_iter().map(|second| Instant(second * 1_000_000));
        shown(&TIME, Test::Among(list::SortedTimes::new(times, IdRange::ALL, || ()))).unwrap().0
    };
    let first = "GreaterOrEqual 386d43800000000000000000 AND LessOrEqual 386d4380ffffffffffffffff";
    assert_eq!(among(vec![0, 0]), [first]);
    assert!(among(vec![1 << 33])[0].starts_with("GreaterOrEqual null"));
    assert_eq!([49, 50, 900].map(|count| among((0..count).collect()).len()), [49, 50, 50]);
}

#[test]
fn a_prefix_ends_at_the_first_character_that_is_no_digit_of_an_id() {
    let first = |pattern: &str, ignores_case| {
        with_prefix(pattern.as_bytes(), ignores_case)
            .map(|([first, _], _)| hex::encode(&first.0[..3]))
    };
    assert_eq!(first("67c_e%", false).unwrap(), "67c000");
    assert_eq!(first("67CE%", false).unwrap(), "670000");
    assert_eq!(first("67CE%", true).unwrap(), "67ce00");
    assert_eq!(first("%67", true), None);
    assert_eq!(with_prefix(&[b'f'; 30], false).unwrap().0, [ObjectId::MAX; 2]);
    assert_eq!(with_prefix(b"f", false).unwrap().0[1], ObjectId::MAX);
}

#[test]
fn text_is_not_bounded_by_its_order_which_depends_on_the_collation() {
    assert_eq!(shown(&Subject::Text, Test::Compare(Less, Operand("x", Kind::Text))), None);
}

#[test]
fn only_a_plain_prefix_gives_the_row_estimate() {
    let fit = |pattern: &str| {
        let like = Test::<&str>::Like { pattern: pattern.into(), ignores_case: false };
        decide(&Subject::Text, &like, room).unwrap().fit
    };
    assert_eq!(
        ["6%", "6%abc", "6_", "6G%"].map(fit),
        [Fit::Close, Fit::Loose, Fit::Loose, Fit::Loose]
    );
}
