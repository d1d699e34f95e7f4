//! A condition on a column of ids, as a plain value. `E` is an expression of the query.

use super::list::SortedTimes;
use super::step::Step;
use crate::id::range::Comparison;

/// An expression that names a time zone, or `None` for the session's.
pub type ZoneName<E> = Option<E>;

/// What the condition looks at.
#[derive(Clone, Debug)]
pub enum Subject<E> {
    /// `objectid_timestamp(id)`, taken through these steps.
    Time(Vec<Step<ZoneName<E>>>),
    /// `id::text`
    Text,
}

impl<E> Subject<E> {
    /// Whether it is the time itself.
    pub fn is_bare(&self) -> bool {
        matches!(self, Self::Time(steps) if steps.is_empty())
    }
}

/// A value that does not depend on the row.
#[derive(Clone, Copy, Debug)]
pub struct Operand<E>(pub E, pub Kind);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Timestamptz,
    Timestamp,
    Date,
    Number,
    Text,
}

/// What it asks of the subject, which is taken to stand on the left.
#[derive(Clone, Debug)]
pub enum Test<E> {
    Compare(Comparison, Operand<E>),
    /// `(subject, …) < (operand, …)`. If the id itself comes second, `id` is what it is compared with.
    Row {
        comparison: Comparison,
        operand: Operand<E>,
        id: Option<E>,
    },
    /// `<@` a `tstzrange`
    Within(E),
    /// `= ANY` of an array. Its elements are given if the plan can know them.
    AnyOf {
        array: Operand<E>,
        elements: Option<Vec<E>>,
    },
    /// `= ANY` of constant instants, without those that the table cannot hold.
    Among(SortedTimes),
    IsNull(bool),
    Like {
        pattern: Vec<u8>,
        ignores_case: bool,
    },
}
