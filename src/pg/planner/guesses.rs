//! Keeps bounds whose width is a guess from displacing the planner's own plan.
//!
//! `T::date BETWEEN $1 AND $2`, or the ranges of a list that is not known yet, may hold a few rows or
//! nearly all. No cost can say both, and a real column's index would not run that risk. So such bounds
//! may only narrow what would be read anyway: the whole table, or a search of the same index.

use super::server::{Index, Relation};

/// A search that reads more of the table than this is not much better than all of it.
const NARROW_SHARE: f64 = 0.5;

pub enum Allowed<'p> {
    Anywhere,
    OnlyIn(Index<'p>),
    Nowhere,
}

pub fn allowed(table: Relation) -> Allowed {
    let rivals: Vec<_> = table.own_searches().filter(|own| own.share < NARROW_SHARE).collect();
    let Some(first) = rivals.first() else { return Allowed::Anywhere };
    // A search that a join feeds would be displaced by one of the same index that is not fed.
    match rivals.iter().all(|own| own.index.is(first.index) && !own.is_fed) {
        true => Allowed::OnlyIn(first.index),
        false => Allowed::Nowhere,
    }
}
