//! Keeps bounds whose width is a guess from displacing the planner's own plan.
//!
//! `T::date BETWEEN $1 AND $2`, or the ranges of a list that is not known yet, may hold a few rows or
//! nearly all. No cost can say both, and a real column's index would not run that risk. So such bounds
//! may only narrow what would be read anyway: the whole table, or a search of the same index.

use super::server::{Index, Relation, Search};

/// A search that reads more of the table than this is not much better than all of it.
const NARROW_SHARE: f64 = 0.5;

/// Where such bounds may be costed as narrow.
#[derive(Clone, Copy)]
pub enum Allowed<'p> {
    Anywhere,
    OnlyIn(Index<'p>),
    /// Not in a bitmap, which would lose the order that lets the query stop early.
    OnlyInOrderOf(Index<'p>),
    Nowhere,
}

impl<'p> Allowed<'p> {
    /// To be asked before any path is offered.
    pub fn on(table: Relation<'p>) -> Self {
        if table.planner.has_min_max_plan() {
            return Self::Nowhere;
        }
        let limited = table.planner.limited_order();
        let stops_early =
            |own: &Search<'p>| limited.is_some() && (own.is_fed || own.order == limited);
        let is_rival = |own: &Search<'p>| own.share < NARROW_SHARE || stops_early(own);
        let rivals: Vec<_> = table.searches().filter(is_rival).collect();
        let Some(&Search { index, .. }) = rivals.first() else { return Self::Anywhere };
        // A search that a join feeds would be displaced by one of the same index that is not fed.
        if rivals.iter().any(|own| own.is_fed || !own.index.is(index)) {
            Self::Nowhere
        } else if rivals.iter().any(stops_early) {
            Self::OnlyInOrderOf(index)
        } else {
            Self::OnlyIn(index)
        }
    }

    pub fn includes(self, index: Index<'p>) -> bool {
        match self {
            Self::Anywhere => true,
            Self::OnlyIn(only) | Self::OnlyInOrderOf(only) => only.is(index),
            Self::Nowhere => false,
        }
    }
}
