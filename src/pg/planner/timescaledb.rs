//! Keeps TimescaleDB from taking a comparison of ids for the same comparison of their times.
//!
//! When it expands a hypertable, it applies the partition function to each constant and keeps the
//! operator, as if no two ids shared a second. So `id < K` skips a chunk that starts in K's second,
//! and `id >= K` is not checked in one. Two things mend that:
//!
//! - The written comparison is hidden in a cast from `boolean` to `boolean`. TimescaleDB does not
//!   look inside, and `apply_child_basequals` folds the cast away for each chunk.
//! - TimescaleDB gets an inclusive copy to choose chunks by. `id <= K` does imply that the time is
//!   at most K's, and no row depends on the copy being checked.
//!
//! ```text
//! written          id < K
//! hypertable       id <= K AND (id < K)::boolean
//! each chunk       id < K
//! ```

use super::extension::Extension;
use super::nodes::{Expr, List, PlannerInfo, Rel, RestrictInfo, Shape, hypertable};
use crate::id::range::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
use pgrx::pg_sys::BOOLOID;

/// TimescaleDB expands all hypertables of a query level at once.
pub fn hide_comparisons<'p>(root: PlannerInfo<'p>) {
    for rel in Rel::all(root).filter(|&rel| hypertable::is_unexpanded(rel)) {
        let like_written = |info: RestrictInfo<'p>| {
            let like = move |clause| {
                if clause == info.clause() {
                    info
                } else {
                    RestrictInfo::new(root, clause, Some(info))
                }
            };
            rewrite(root, info.clause(), true).map(like)
        };
        rel.set_baserestrictinfo(rel.baserestrictinfo().iter().flat_map(like_written).collect());
    }
    // From `a.id = b.id AND b.id < K` it adds `a.id < K`, which it takes from the join tree. That copy
    // is worth an index search, so it is not marked for removal.
    hypertable::map_jointree(root, |root, quals: List<_>| {
        quals.iter().flat_map(|qual| rewrite(root, qual, false)).collect()
    });
}

/// Just before a chunk inherits its hypertable's restrictions. The chunks are chosen by then.
pub fn remove_copies(parent: Rel) {
    let (all, is_copy) = (parent.baserestrictinfo(), |info: RestrictInfo| {
        hypertable::is_for_exclusion(info.clause())
    });
    if all.iter().any(is_copy) {
        parent.set_baserestrictinfo(all.iter().filter(|&info| !is_copy(info)).collect());
    }
}

/// The condition itself, unless it compares ids.
fn rewrite<'p>(
    root: PlannerInfo<'p>,
    written: Expr<'p>,
    is_for_exclusion: bool,
) -> impl Iterator<Item = Expr<'p>> {
    let rewritten = || {
        let (operator, left, is_all) = match written.shape() {
            Shape::OpExpr { operator, args, .. } => (operator, args.pair()?.0, false),
            Shape::Any { operator, left, .. } => (operator, left, false),
            Shape::All { operator, left } => (operator, left, true),
            _ => return None,
        };
        let extension = Extension::of_type(root, left.expr_type())?;
        let inclusive = match extension.comparison(operator)? {
            Less => Some(LessOrEqual),
            Greater => Some(GreaterOrEqual),
            // Every id equals ALL of an empty array, but TimescaleDB finds no hash partition for it.
            Equal if is_all => None,
            other => Some(other),
        };
        let copy = inclusive.and_then(|c| {
            Some(hypertable::with_operator(written, extension.operator(c)?, is_for_exclusion))
        });
        Some([copy, Some(written.relabel(BOOLOID))])
    };
    rewritten().unwrap_or([None, Some(written)]).into_iter().flatten()
}
