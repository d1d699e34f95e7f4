//! Tells the planner that rows in the order of an id are in the order of its time.
//!
//! An index on `(a, id, b)` is sorted by `(a, T, id, b)` too. It is not sorted by `(a, T, b)`: one
//! second has many ids. And no step around `T` keeps the order, because local clocks go back.

use super::nodes::{Index, List, PathKey, Rel, RestrictInfo, ScanRel, Shape, SortColumn};
use super::statistics::time_of;
use super::substitutes::Substitutes;
use super::unknown_width::AllowedIndexes;
use crate::pg::memory::PgVec;

/// Pathkeys, and whether the scan that gives them is backward.
type Orders<'p> = PgVec<(List<PathKey<'p>>, bool)>;

pub fn add_ordered_paths<'p>(
    scan: ScanRel<'p>,
    indexes: &[Index<'p>],
    substitutes: &Substitutes<'p>,
    restrictions: List<RestrictInfo<'p>>,
    allowed: AllowedIndexes<'p>,
) {
    let rel = scan.rel();
    if !rel.has_useful_pathkeys() || could_lose_default_partition(rel) {
        return;
    }
    for &index in indexes {
        let orders = by_time(rel, &index.sort_columns().collect::<PgVec<_>>());
        if orders.is_empty() {
            continue;
        }
        let clauses = substitutes.for_order(index.indrestrictinfo(), allowed.includes(index));
        let copy = index.with_indrestrictinfo(clauses).for_plain_scan();
        for mut path in
            scan.create_index_paths(copy.into_iter().collect(), restrictions, List::NIL, &[])
        {
            substitutes.mark_clauses_redundant(&mut path);
            let ordered = orders
                .iter()
                .filter_map(|&(keys, is_backward)| path.with_pathkeys(keys, is_backward));
            ordered.for_each(|path| path.add());
        }
    }
}

/// An order lets the planner answer each `min` and `max` by a subquery with a null test. Beside anything
/// but plain comparisons, such a test makes some servers lose a default partition.
fn could_lose_default_partition(rel: Rel) -> bool {
    let shapes = || rel.baserestrictinfo().iter().map(|info| info.clause().shape());
    rel.parent().is_some()
        && shapes().any(|shape| matches!(shape, Shape::NullTest { is_null: false, .. }))
        && !shapes().all(|shape| matches!(shape, Shape::OpExpr { .. } | Shape::NullTest { .. }))
        && !Rel::all(rel.root())
            .all(|table| table.all_partition_levels(&|level| !level.may_lose_default()))
}

/// Partitions by ranges of ids are in the order of the time too, so they need no merging.
pub fn of_partitions(rel: Rel) -> Orders {
    by_time(rel, rel.partition_keys().next().as_slice())
}

/// The useful orders by time that those columns give.
fn by_time<'p>(rel: Rel<'p>, columns: &[SortColumn<'p>]) -> Orders<'p> {
    let mut orders = PgVec::new();
    for (position, column) in columns.iter().enumerate() {
        let Some(time) = time_of(rel, column.expr()).filter(|_| column.has_default_order()) else {
            continue;
        };
        let (before, after) = columns.split_at(position);
        let with_time: PgVec<_> =
            before.iter().chain([&column.of_time(time)]).chain(after).copied().collect();
        let forward = rel.build_index_pathkeys(&with_time, false);
        if forward.has_a_time() {
            let both = [(forward, false), (rel.build_index_pathkeys(&with_time, true), true)];
            let useful = both
                .into_iter()
                .map(|(keys, is_backward)| (rel.truncate_useless_pathkeys(keys), is_backward));
            orders.extend(useful.filter(|(keys, _)| keys.has_a_time()));
        }
    }
    orders
}
