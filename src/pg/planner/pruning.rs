//! Lets the bounds prune a table that is partitioned by its ids.
//!
//! PostgreSQL prunes three times, and each time reads the conditions from a different place.

use super::nodes::{Expr, List, OpenedRel, PlannerInfo, Rel, RestrictInfo};
use super::{clauses, derive};

/// Before the partitions are opened. No hook runs just then, so the table gets the bounds now, until
/// they have served.
pub fn while_planning(opened: OpenedRel) {
    let rel = opened.rel();
    let has_id_key = rel.partition_keys().any(|key| clauses::id_column(rel, key.expr()).is_some());
    if has_id_key && rel.all_partition_levels(&|level| level.may_be_pruned()) {
        let bounds = derive::for_pruning(rel, opened.pending_quals().into_iter());
        opened.add_temporary_quals(
            bounds.filter(|&bound| bound.is_repeatable() && rel.is_only_rel_in(bound)).collect(),
        );
    }
}

/// Once a partition is opened the pruning is done, and it must not inherit the bounds.
pub fn end_pruning_of_parent(rel: Rel) {
    rel.parent().into_iter().for_each(Rel::remove_temporary_quals);
}

/// When the query starts, for `now()` and parameters. The Append that prunes can be an ancestor's.
pub fn at_startup(rel: Rel) {
    // In case every partition was pruned, and so none was opened.
    rel.remove_temporary_quals();
    if is_pruned_while_running(rel) {
        let bounds: List<_> =
            derive::for_pruning(rel, rel.baserestrictinfo().iter().map(RestrictInfo::clause))
                .collect();
        if !bounds.is_empty() {
            [rel]
                .into_iter()
                .chain(rel.ancestors())
                .for_each(|owner| owner.add_restrictions_for_pruning(bounds));
        }
    }
}

/// At each turn of a nested loop. Only when all joins are planned, because they read these lists.
pub fn in_nested_loops<'p>(root: PlannerInfo<'p>) {
    let is_wanted = |&rel: &Rel| {
        rel.is_partitioned() && rel.has_hypothetical_index() && is_pruned_while_running(rel)
    };
    for rel in Rel::all(root).filter(is_wanted) {
        let owner = rel.ancestors().last().unwrap_or(rel);
        let inherit = |info: RestrictInfo<'p>| -> Expr<'p> {
            rel.adjust_appendrel_attrs(info.clause(), owner)
        };
        owner.add_ppi_clauses_for_pruning(|clauses| {
            derive::for_pruning(rel, clauses.iter().map(inherit)).collect()
        });
    }
}

/// PostgreSQL passes the conditions of the outermost partitioned table down to the others.
fn is_pruned_while_running(rel: Rel) -> bool {
    !rel.parent().is_some_and(Rel::is_partitioned)
        && rel.all_partition_levels(&|level| {
            level.may_be_pruned_while_running(rel.reads_routed_rows())
        })
}
