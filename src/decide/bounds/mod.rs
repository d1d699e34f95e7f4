//! Which conditions on the id itself follow from a condition on its time or its text.
//!
//! To support a new form, describe it in `condition` and give it a case in [`decide`].

use super::condition::{Subject, Test};
use super::list;
use crate::id::ObjectId;
use crate::id::range::Comparison::{self, *};
use crate::id::range::IdRange;
use crate::id::time::Instant;

/// A condition on the id. Every row that meets the written condition meets at least one arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arm<E> {
    /// `id >= lower AND id <= upper`, by [`Side`]. At least one is given.
    Range([Option<Limit<E>>; 2]),
    /// Equal to the id that a text spells.
    Parsed(E),
    /// The same for any in an array of text.
    AnyParsed(E),
    IsNull(bool),
}

/// The lowest or highest id that can match, or NULL if none can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit<E> {
    Id(Option<ObjectId>),
    /// Of those whose subject compares so with the operand.
    Compared(Comparison, E),
    /// Of those that pass `(T, id) < (operand, id)`: the latter id, kept inside the operand's second.
    Row {
        operand: E,
        id: E,
    },
    /// Of those in a `tstzrange`.
    Within(E),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    /// How a bound compares the id with a limit on this side.
    pub fn comparison(self) -> Comparison {
        if self == Self::Lower { GreaterOrEqual } else { LessOrEqual }
    }

    pub fn of_time(self, time: Instant, inclusive: bool) -> Option<ObjectId> {
        if self == Self::Lower { time.lower_bound(inclusive) } else { time.upper_bound(inclusive) }
    }

    /// The outermost id on this side of the times from the first to the last.
    pub fn limit(self, (first, last): (Instant, Instant)) -> Option<ObjectId> {
        self.of_time(if self == Self::Lower { first } else { last }, true)
    }

    /// The limit that every id meets.
    pub fn widest(self) -> Option<ObjectId> {
        Some(if self == Self::Lower { ObjectId::MIN } else { ObjectId::MAX })
    }
}

/// How many rows meet an arm, but not the written condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lossiness {
    /// None, so an index scan need not test the written condition.
    Exact,
    /// So few that the bounds give the row estimate.
    Lossy,
    VeryLossy,
}

/// Passes each arm to `add`. `None` if nothing follows for the id.
pub fn decide<E: Copy>(
    subject: Subject,
    test: Test<E>,
    mut add: impl FnMut(Arm<E>),
) -> Option<Lossiness> {
    use {Lossiness::*, Subject::*};
    let ids = |lower, upper| Arm::Range([Some(Limit::Id(lower)), Some(Limit::Id(upper))]);
    let mut one = |arm, lossiness| {
        add(arm);
        Some(lossiness)
    };
    match (subject, test) {
        (Time | Stepped { .. }, Test::Compare(comparison, operand)) => {
            one(compare(subject, comparison, operand), if subject == Time { Exact } else { Lossy })
        }
        (Time, Test::ConstantRow(comparison, time, id)) => {
            one(range(comparison, Limit::Id(row_limit(comparison, time, id))), Exact)
        }
        (Time, Test::Row { comparison, operand, id: Some(id) }) => {
            one(range(comparison, Limit::Row { operand, id }), Lossy)
        }
        (Time | Stepped { .. }, Test::Row { comparison, operand, .. }) => {
            let or_equal = if comparison.has_lower_limit() { GreaterOrEqual } else { LessOrEqual };
            one(compare(subject, or_equal, operand), Lossy)
        }
        (Time | Stepped { .. }, Test::In(elements @ [_, ..])) => {
            elements.iter().for_each(|&element| add(compare(subject, Equal, element)));
            Some(Lossy)
        }
        (Time, Test::InConstants { times: [], .. }) => one(ids(None, None), Lossy),
        (Time, Test::InConstants { times, scans }) => {
            for (first, last) in list::parts(times, scans) {
                add(ids(first.lower_bound(true), last.upper_bound(true)));
            }
            Some(if times.len() <= scans { Lossy } else { VeryLossy })
        }
        (Time, Test::Within(times)) => one(range(Equal, Limit::Within(times)), Exact),
        (Time, Test::IsNull(is_null)) => one(Arm::IsNull(is_null), Exact),
        // Parsing accepts more spellings than the one that `id::text` has.
        (Text, Test::Compare(Equal, text)) => one(Arm::Parsed(text), Lossy),
        (Text, Test::AnyOf(texts)) => one(Arm::AnyParsed(texts), Lossy),
        (Text, Test::Like { pattern, ignores_case }) => {
            let ([first, last], rest) = with_prefix(pattern, ignores_case)?;
            one(ids(Some(first), Some(last)), if rest == b"%" { Lossy } else { VeryLossy })
        }
        _ => None,
    }
}

fn compare<E: Copy>(subject: Subject, comparison: Comparison, operand: E) -> Arm<E> {
    let is_decreasing = subject == Subject::Stepped { is_decreasing: true };
    let of_ids = if is_decreasing { comparison.commuted() } else { comparison };
    range(of_ids, Limit::Compared(comparison, operand))
}

/// The id decides within the time's own second, and the time beyond it.
fn row_limit(comparison: Comparison, time: Instant, id: ObjectId) -> Option<ObjectId> {
    let ids = IdRange::matching(comparison, id);
    if comparison.has_lower_limit() {
        let within = ids.zip(time.lower_bound(true)).map(|(ids, first)| ids.lower.max(first));
        within.into_iter().chain(time.lower_bound(false)).min()
    } else {
        let within = ids.zip(time.upper_bound(true)).map(|(ids, last)| ids.upper.min(last));
        within.max(time.upper_bound(false))
    }
}

/// With the limit on each side that the comparison closes.
fn range<E: Copy>(comparison: Comparison, limit: Limit<E>) -> Arm<E> {
    let sides = [comparison.has_lower_limit(), comparison.has_upper_limit()];
    Arm::Range(sides.map(|is_closed| is_closed.then_some(limit)))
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
