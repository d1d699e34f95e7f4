//! Lets the bounds prune a table that is partitioned by its ids.
//!
//! PostgreSQL prunes three times, and each time reads the conditions from a different place.

use super::derive::Deriver;
use super::recognise::Recogniser;
use super::server::{Node, Relation, Shape, StandIn};
use crate::pg::compat;

/// Before the partitions are opened. No hook runs just then, so the table is lent the bounds now.
pub fn prune_while_planning<'p>(table: Relation<'p>, stand_in: StandIn<'p>) {
    let keys = table.partition_keys();
    if keys.iter().any(|key| Recogniser(table).id_column(key.expression).is_some()) {
        let conditions = table.coming_conditions();
        let mut bounds = bounds_for(table, &conditions);
        bounds.retain(|&bound| bound.is_repeatable() && table.is_all_that_is_read_by(bound));
        stand_in.lend(&bounds);
    }
}

/// Once a partition is opened the pruning is done, and it must not inherit the bounds.
pub fn end_pruning_of_parent(table: Relation) {
    if let Some(stand_in) = table.parent().and_then(Relation::stand_in) {
        stand_in.take_back();
    }
}

/// When the query starts, for `now()` and parameters. The Append that prunes can be an ancestor's.
pub fn prune_while_running(table: Relation) {
    if is_outermost(table) {
        let restrictions: Vec<_> = table.restrictions().iter().collect();
        let bounds = bounds_for(table, &restrictions);
        if !bounds.is_empty() {
            [table]
                .into_iter()
                .chain(table.ancestors())
                .for_each(|owner| owner.add_restrictions(&bounds));
        }
    }
}

/// At each turn of a nested loop. Only when all joins are planned, because they read these lists.
pub fn prune_in_loops<'p>(table: Relation<'p>) {
    if is_outermost(table) {
        let owner = table.ancestors().last().unwrap_or(table);
        owner.add_join_conditions(|conditions| {
            let inherit = |condition: Node<'p>| table.inherit(condition.clause(), owner);
            let conditions: Vec<_> = conditions.iter().map(inherit).collect();
            bounds_for(table, &conditions)
        });
    }
}

/// The bounds of the written conditions that are safe to prune by.
///
/// Some servers lose a default partition where `id IS NOT NULL` meets a range of ids, and the planner
/// makes up such tests itself. There, bounds admit NULL too, so that they never prune a default.
fn bounds_for<'p>(table: Relation<'p>, written: &[Node<'p>]) -> Vec<Node<'p>> {
    let mut at_risk = table.with_partitions().into_iter().filter(|one| one.has_default_range());
    let is_at_risk = at_risk.clone().next().is_some() && compat::can_lose_default_partition();
    if is_at_risk && at_risk.any(holds_no_null_id) {
        return Vec::new();
    }
    let mut bounds = Deriver::for_pruning(table, is_at_risk).derive_all(written.iter().copied());
    bounds.retain(|&bound| !(is_at_risk && rules_out_null(bound)));
    bounds
}

/// Then PostgreSQL would ignore that a bound admits NULL.
fn holds_no_null_id(table: Relation) -> bool {
    let keys = table.partition_keys().into_iter();
    let mut ids = keys.filter_map(|key| Recogniser(table).id_column(key.expression));
    ids.any(|column| table.holds_no_row_where(column.id.null_test(true)))
}

/// Whether `IS NOT NULL` is anywhere among the condition's ANDs and ORs.
fn rules_out_null(condition: Node) -> bool {
    match condition.shape() {
        Shape::And(parts) | Shape::Or(parts) => parts.iter().any(rules_out_null),
        shape => matches!(shape, Shape::IsNull(_, false)),
    }
}

/// PostgreSQL passes the conditions of the outermost partitioned table down to the others.
fn is_outermost(table: Relation) -> bool {
    !table.parent().is_some_and(Relation::is_partitioned)
}
