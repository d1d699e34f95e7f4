//! Which conditions on the id itself follow from a condition on its time or its text.
//!
//! To support a new form, describe it in `condition` and give it an arm in [`decide`].

use super::calendar::Unit;
use super::condition::{Kind, Operand, Subject, Test, ZoneName};
use super::list;
use super::step::Step;
use crate::id::ObjectId;
use crate::id::range::Comparison::{self, *};
use crate::id::time::Instant;

/// Every row that meets the written condition meets all the bounds of at least one arm.
#[derive(Debug)]
pub struct Decision<E> {
    pub arms: Vec<Vec<Bound<E>>>,
    pub fit: Fit,
}

/// How many other rows meet them too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// None, so an index scan need not test the written condition.
    Exact,
    /// So few that the bounds give the row estimate.
    Close,
    Loose,
}

/// A condition on the id. A limit is always included, because TimescaleDB loses rows for `id < x`.
#[derive(Clone, Debug)]
pub enum Bound<E> {
    Compare(Comparison, Value<E>),
    /// Equal to one of the ids in an array of text.
    AnyOf(E),
    IsNull(bool),
}

#[derive(Clone, Debug)]
pub enum Value<E> {
    Written(E),
    /// NULL if no id can match.
    Id(Option<ObjectId>),
    Boolean(bool),
    Integer(i32),
    Steps(Vec<Step<ZoneName<E>>>),
    /// Gives NULL if no id can match, and never raises an error.
    Call(Helper, Vec<Value<E>>),
    Least(Vec<Value<E>>),
    Greatest(Vec<Value<E>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Helper {
    Time(Side, Kind),
    Range(Side),
    Day(Side),
    Steps(Side),
    List(Side),
    Parse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Lower,
    Upper,
}

/// `room` is asked only for a list.
pub fn decide<E: Copy>(
    subject: &Subject<E>,
    test: &Test<E>,
    room: impl Fn() -> list::Room,
) -> Option<Decision<E>> {
    use {Fit::*, Subject::*, Value::*};
    let is_bare = subject.is_bare();
    let one = |bounds| vec![bounds];
    let (arms, fit) = match (subject, test) {
        (Time(steps), &Test::Compare(comparison, operand)) => {
            (one(compared(steps, comparison, operand)), if is_bare { Exact } else { Close })
        }
        (Time(_), &Test::Row { comparison, operand, id: Some(id) }) if is_bare => {
            // Within the operand's own second the id decides, so keep its limit inside that second.
            let side = if comparison.has_lower_limit() { Side::Lower } else { Side::Upper };
            let [strict, inclusive] = [false, true].map(|flag| limit(&[], side, flag, operand));
            let limit = match side {
                Side::Lower => Least(vec![strict, Greatest(vec![inclusive, Written(id)])]),
                Side::Upper => Greatest(vec![strict, Least(vec![inclusive, Written(id)])]),
            };
            (one(vec![side.bound(limit)]), Close)
        }
        (Time(steps), &Test::Row { comparison, operand, .. }) => {
            let or_equal = if comparison.has_lower_limit() { GreaterOrEqual } else { LessOrEqual };
            (one(compared(steps, or_equal, operand)), Close)
        }
        (Time(_), &Test::Within(range)) if is_bare => {
            (one(both(|side| Call(Helper::Range(side), vec![Written(range)]))), Exact)
        }
        (_, Test::Among(times)) if times.count() == 0 => (one(both(|_| Id(None))), Close),
        (Time(_), Test::Among(times)) if is_bare => {
            let scans = room().useful_scans;
            let fit = if times.count() <= scans { Close } else { Loose };
            let arm = |(first, last): (Instant, Instant)| {
                vec![
                    Side::Lower.bound(Id(first.lower_bound(true))),
                    Side::Upper.bound(Id(last.upper_bound(true))),
                ]
            };
            (times.parts(scans).into_iter().map(arm).collect(), fit)
        }
        (Time(steps), Test::AnyOf { array: Operand(_, kind), elements: Some(elements) })
            if !elements.is_empty() && elements.len() <= room().scans =>
        {
            let arm = |&element| compared(steps, Equal, Operand(element, *kind));
            (elements.iter().map(arm).collect(), Close)
        }
        (Time(_), &Test::AnyOf { array: Operand(array, Kind::Timestamptz), .. }) if is_bare => {
            let arguments = |part| vec![Written(array), Integer(part), Integer(list::PARTS)];
            let arm = |part| both(|side| Call(Helper::List(side), arguments(part)));
            ((0..list::PARTS).map(arm).collect(), Loose)
        }
        (_, &Test::IsNull(is_null)) if is_bare => (one(vec![Bound::IsNull(is_null)]), Exact),
        // Parsing accepts more spellings than the one that `id::text` has.
        (Text, &Test::Compare(Equal, Operand(text, _))) => {
            (one(vec![Bound::Compare(Equal, Call(Helper::Parse, vec![Written(text)]))]), Close)
        }
        (Text, &Test::AnyOf { array: Operand(array, _), .. }) => {
            (one(vec![Bound::AnyOf(array)]), Close)
        }
        (Text, Test::Like { pattern, ignores_case }) => {
            let ([first, last], rest) = with_prefix(pattern, *ignores_case)?;
            let fit = if rest == b"%" { Close } else { Loose };
            (one(vec![Side::Lower.bound(Id(Some(first))), Side::Upper.bound(Id(Some(last)))]), fit)
        }
        _ => return None,
    };
    Some(Decision { arms, fit })
}

impl<E: Clone> Decision<E> {
    /// One range that holds those of all the arms. `LEAST` and `GREATEST` pass over a NULL, which is the
    /// limit of an arm that no id meets.
    pub fn hull(&self) -> Vec<Bound<E>> {
        let outermost = |wanted, extreme: fn(_) -> _| {
            let limit = |bound: &Bound<E>| match bound {
                Bound::Compare(comparison, limit) if *comparison == wanted => Some(limit.clone()),
                _ => None,
            };
            let limits = self.arms.iter().map(|arm| arm.iter().find_map(limit));
            Some(Bound::Compare(wanted, extreme(limits.collect::<Option<_>>()?)))
        };
        let ends =
            [outermost(GreaterOrEqual, Value::Least), outermost(LessOrEqual, Value::Greatest)];
        ends.into_iter().flatten().collect()
    }
}

impl Side {
    fn bound<E>(self, limit: Value<E>) -> Bound<E> {
        Bound::Compare(if self == Self::Lower { GreaterOrEqual } else { LessOrEqual }, limit)
    }
}

fn both<E>(limit: impl Fn(Side) -> Value<E>) -> Vec<Bound<E>> {
    [Side::Lower, Side::Upper].map(|side| side.bound(limit(side))).into()
}

fn compared<E: Copy>(
    steps: &[Step<ZoneName<E>>],
    comparison: Comparison,
    operand: Operand<E>,
) -> Vec<Bound<E>> {
    let sides =
        [(Side::Lower, comparison.has_lower_limit()), (Side::Upper, comparison.has_upper_limit())];
    let limited = sides.into_iter().filter_map(|(side, is_limited)| is_limited.then_some(side));
    limited.map(|side| side.bound(limit(steps, side, comparison.is_inclusive(), operand))).collect()
}

fn limit<E: Copy>(
    steps: &[Step<ZoneName<E>>],
    side: Side,
    inclusive: bool,
    Operand(value, kind): Operand<E>,
) -> Value<E> {
    let mut arguments = vec![Value::Written(value), Value::Boolean(inclusive)];
    let helper = match (steps, kind) {
        ([], _) => Helper::Time(side, kind),
        ([Step::ToLocal(None), Step::Truncate(Unit::Day)], Kind::Date) => Helper::Day(side),
        _ => {
            let mut steps = steps.to_vec();
            // To be compared with an instant, a local time is read in the session's zone.
            if kind == Kind::Timestamptz && Step::end_on_a_clock(&steps) {
                steps.push(Step::FromLocal(None));
            }
            arguments.push(Value::Steps(steps));
            Helper::Steps(side)
        }
    };
    Value::Call(helper, arguments)
}

/// The first and last id whose text starts with the hex digits that the pattern starts with,
/// and the rest of the pattern.
fn with_prefix(pattern: &[u8], ignores_case: bool) -> Option<([ObjectId; 2], &[u8])> {
    let is_digit =
        |byte: &&u8| byte.is_ascii_hexdigit() && (ignores_case || !byte.is_ascii_uppercase());
    let length = pattern.iter().take(2 * ObjectId::LEN).take_while(is_digit).count();
    let padded = |filler| {
        let mut digits = [filler; 2 * ObjectId::LEN];
        digits[..length].copy_from_slice(&pattern[..length]);
        hex::FromHex::from_hex(digits).map(ObjectId).expect("these are hex digits")
    };
    (length > 0).then(|| ([b'0', b'f'].map(padded), &pattern[length..]))
}

#[cfg(test)]
mod tests;
