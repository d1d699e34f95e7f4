//! Keeps bounds whose width the plan cannot know from displacing the planner's own plan.
//!
//! `T::date BETWEEN $1 AND $2` may hold a few rows or nearly all. No cost can say both, and a real
//! column's index would not run that risk. So such bounds may only narrow what would be read anyway:
//! the whole table, or a search of the same index.

use super::nodes::{Index, IndexScan, RestrictInfo, ScanRel};

/// A scan that reads more of the table than this is not much better than all of it.
const NARROW_SELECTIVITY: f64 = 0.5;

/// Where such bounds may be costed as narrow.
#[derive(Clone, Copy)]
pub enum AllowedIndexes<'p> {
    Anywhere,
    OnlyIn(Index<'p>),
    /// These two are for a query that can stop early, which a bitmap cannot.
    AnyPlainScan,
    PlainScanOf(Index<'p>),
    Nowhere,
}

/// Whether a join's bounds may be among them. A nested loop searches for those again and again, where a
/// hash join, or a loop over the few rows that a filter leaves, would read the table once.
pub fn may_join<'p>(scan: ScanRel<'p>, filters: impl Iterator<Item = RestrictInfo<'p>>) -> bool {
    let rel = scan.rel();
    !rel.joininfo().is_empty()
        && !rel.joininfo().iter().any(RestrictInfo::is_join_equality)
        && scan.implied_equalities(&|_| true).is_empty()
        && filters.map(|one| rel.clause_selectivity(one.into())).product::<f64>()
            >= NARROW_SELECTIVITY
}

impl<'p> AllowedIndexes<'p> {
    /// To be asked before any path is added.
    pub fn on(scan: ScanRel<'p>) -> Self {
        let root = scan.rel().root();
        if root.has_minmax_agg_path() {
            return Self::Nowhere;
        }
        let (limited, own) = (root.limited_pathkey(), scan.index_scans());
        let stops_early = |own: &IndexScan<'p>| {
            limited.is_some() && (own.is_parameterized || own.first_pathkey == limited)
        };
        let competitors =
            || own.iter().filter(|own| own.selectivity < NARROW_SELECTIVITY || stops_early(own));
        let Some(&IndexScan { index, .. }) = competitors().next() else {
            return if root.has_unordered_limit() { Self::AnyPlainScan } else { Self::Anywhere };
        };
        // A parameterized scan would be displaced by one of the same index that is not.
        if competitors().any(|own| own.is_parameterized || !own.index.is_same(index)) {
            Self::Nowhere
        } else if root.has_unordered_limit() || competitors().any(stops_early) {
            Self::PlainScanOf(index)
        } else {
            Self::OnlyIn(index)
        }
    }

    pub fn includes(self, index: Index<'p>) -> bool {
        match self {
            Self::Anywhere | Self::AnyPlainScan => true,
            Self::OnlyIn(only) | Self::PlainScanOf(only) => only.is_same(index),
            Self::Nowhere => false,
        }
    }
}
