//! Lets the bounds prune a table that is partitioned by its ids.
//!
//! PostgreSQL prunes three times, and each time reads the conditions from a different place.

use super::derive::Deriver;
use super::recognise::Recogniser;
use super::server::{Node, Relation, Shape, StandIn};

/// Before the partitions are opened. No hook runs just then, so the table is lent the bounds now.
pub fn prune_while_planning<'p>(table: Relation<'p>, stand_in: StandIn<'p>) {
    let keys = table.partition_keys();
    if keys.iter().any(|key| Recogniser(table).id_column(key.expression).is_some()) {
        let conditions = table.coming_conditions();
        let mut bounds = bounds_for(table, &conditions, &conditions);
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
        let bounds = bounds_for(table, &restrictions, &all_conditions(table));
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
            bounds_for(table, &conditions, &all_conditions(table))
        });
    }
}

/// The bounds of the written conditions that are safe to prune by, beside the other conditions.
///
/// PostgreSQL 16.14 and 17.10, though not 15.20 or 18.6, lose the default partition for
/// `a IS NOT NULL AND (a > 9 OR a = 1)`, or with the null test inside the OR, on any type. Only a
/// comparison that is ANDed directly with the null test is safe, and `min(id)` adds such a test.
fn bounds_for<'p>(table: Relation<'p>, written: &[Node<'p>], beside: &[Node<'p>]) -> Vec<Node<'p>> {
    let mut bounds = Deriver::for_pruning(table).derive_all(written.iter().copied());
    bounds.retain(|&bound| !rules_out_null(table, bound));
    for test in beside.iter().map(|one| one.clause()).filter(|&one| rules_out_null(table, one)) {
        let is_direct = matches!(test.shape(), Shape::IsNull(..));
        bounds.retain(|bound| is_direct && matches!(bound.shape(), Shape::Operator { .. }));
    }
    bounds
}

/// Whether `id IS NOT NULL` is anywhere among the condition's ANDs and ORs.
fn rules_out_null<'p>(table: Relation<'p>, condition: Node<'p>) -> bool {
    match condition.shape() {
        Shape::And(parts) | Shape::Or(parts) => {
            parts.iter().any(|part| rules_out_null(table, part))
        }
        Shape::IsNull(column, false) => Recogniser(table).id_column(column).is_some(),
        _ => false,
    }
}

fn all_conditions(table: Relation) -> Vec<Node> {
    table.restrictions().iter().chain(table.join_conditions().iter()).collect()
}

/// PostgreSQL passes the conditions of the outermost partitioned table down to the others.
fn is_outermost(table: Relation) -> bool {
    !table.parent().is_some_and(Relation::is_partitioned)
}
