//! A condition on a column of ids, as a plain value. `E` is an expression of the query.

use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::id::time::Instant;

/// What the condition looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// `objectid_timestamp(id)`
    Time,
    /// That time, taken through steps. It decreases if a later time gives less, as in `now() - T`.
    Stepped { is_decreasing: bool },
    /// `id::text`
    Text,
}

/// What it asks of the subject, which is taken to stand on the left. No `E` depends on the row.
#[derive(Clone, Copy, Debug)]
pub enum Test<'a, E> {
    Compare(Comparison, E),
    /// `(subject, …) < (operand, …)`. If the id itself comes second, `id` is what it is compared with.
    Row {
        comparison: Comparison,
        operand: E,
        id: Option<E>,
    },
    /// `(subject, id) < (time, id)` with two constants, as a page of a keyset has.
    ConstantRow(Comparison, Instant, ObjectId),
    /// `<@` a `tstzrange`
    Within(E),
    /// `= ANY` of an array.
    AnyOf(E),
    /// `IN` a list whose length the plan knows.
    In(&'a [E]),
    /// `IN` these constants, which are sorted and distinct. They may have so many index scans.
    InConstants {
        times: &'a [Instant],
        scans: usize,
    },
    IsNull(bool),
    Like {
        pattern: &'a [u8],
        ignores_case: bool,
    },
}
