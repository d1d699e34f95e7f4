use super::{Lossiness::*, *};
use crate::id::time::{first_id_of, last_id_of};

fn decided(subject: Subject, test: Test<char>) -> Option<(Vec<Arm<char>>, Lossiness)> {
    let mut arms = Vec::new();
    decide(subject, test, |arm| arms.push(arm)).map(|lossiness| (arms, lossiness))
}

fn at_least(limit: Limit<char>) -> Arm<char> {
    Arm::Range([Some(limit), None])
}

fn at_most(limit: Limit<char>) -> Arm<char> {
    Arm::Range([None, Some(limit)])
}

#[test]
fn the_bare_time_is_bounded_exactly() {
    let expected = vec![at_most(Limit::Compared(Less, 'x'))];
    assert_eq!(decided(Subject::Time, Test::Compare(Less, 'x')), Some((expected, Exact)));
    let expected = vec![Arm::Range([Some(Limit::Within('r')); 2])];
    assert_eq!(decided(Subject::Time, Test::Within('r')), Some((expected, Exact)));
}

#[test]
fn a_distance_back_from_a_time_limits_the_other_side() {
    let age = Subject::Stepped { is_decreasing: true };
    let expected = vec![at_least(Limit::Compared(Less, 'x'))];
    assert_eq!(decided(age, Test::Compare(Less, 'x')), Some((expected, Lossy)));
}

#[test]
fn a_row_comparison_admits_the_second_that_it_ends_in() {
    let row =
        |id| decided(Subject::Time, Test::Row { comparison: Less, operand: 'x', id }).unwrap();
    assert_eq!(row(None), (vec![at_most(Limit::Compared(LessOrEqual, 'x'))], Lossy));
    assert_eq!(row(Some('y')), (vec![at_most(Limit::Row { operand: 'x', id: 'y' })], Lossy));
}

#[test]
fn a_row_of_constants_selects_exactly_the_ids_that_compare_so() {
    let ids = || (4..7).flat_map(|second| [0, 1, u64::MAX].map(|rest| ObjectId::new(second, rest)));
    let times = [-1, 0, 1].map(|micros| Instant(Instant::of(&first_id_of(5)).0 + micros));
    for (time, other) in ids().flat_map(|other| times.map(|time| (time, other))) {
        let limits = [Less, LessOrEqual, Greater, GreaterOrEqual];
        let [lt, le, gt, ge] = limits.map(|comparison| row_limit(comparison, time, other).unwrap());
        for id in ids() {
            let (a, b) = ((Instant::of(&id).0, id), (time.0, other));
            assert_eq!([id <= lt, id <= le, id >= gt, id >= ge], [a < b, a <= b, a > b, a >= b]);
        }
    }
}

#[test]
fn a_list_has_an_arm_for_each_element_unless_it_is_unknown() {
    assert_eq!(decided(Subject::Time, Test::In(&['a'; 100])).unwrap().0.len(), 100);
    assert_eq!(decided(Subject::Time, Test::AnyOf('a')), None);
}

#[test]
fn constant_times_share_the_scans_that_they_may_have() {
    let among = |count| {
        let times: Vec<_> = (0..count).map(|second| Instant::of(&first_id_of(second))).collect();
        decided(Subject::Time, Test::InConstants { times: &times, scans: 50 }).unwrap()
    };
    let ids = |lower, upper| vec![Arm::Range([Some(Limit::Id(lower)), Some(Limit::Id(upper))])];
    assert_eq!(among(0).0, ids(None, None));
    assert_eq!(among(1).0, ids(Some(first_id_of(0)), Some(last_id_of(0))));
    let counts = [49, 50, 900].map(among).map(|(arms, lossiness)| (arms.len(), lossiness));
    assert_eq!(counts, [(49, Lossy), (50, Lossy), (50, VeryLossy)]);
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
    assert_eq!(decided(Subject::Text, Test::Compare(Less, 'x')), None);
}

#[test]
fn only_a_plain_prefix_gives_the_row_estimate() {
    let lossiness = |pattern: &str| {
        let like = Test::Like { pattern: pattern.as_bytes(), ignores_case: false };
        decided(Subject::Text, like).unwrap().1
    };
    assert_eq!(
        ["6%", "6%abc", "6_", "6G%"].map(lossiness),
        [Lossy, VeryLossy, VeryLossy, VeryLossy]
    );
}
