//! Lets the bounds prune a table that is partitioned by its ids.
//!
//! PostgreSQL prunes three times, and each time reads the conditions from a different place.

use super::derive::Deriver;
use super::recognise::Recogniser;
use super::server::{Node, Relation, StandIn};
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

/// None where the server might then lose a default partition's rows. That takes a null test, but
/// looking for one is not enough: the planner makes up its own.
fn bounds_for<'p>(table: Relation<'p>, written: &[Node<'p>]) -> Vec<Node<'p>> {
    if compat::can_lose_default_partition() && table.has_default_range() {
        return Vec::new();
    }
    Deriver::for_pruning(table).derive_all(written.iter().copied())
}

/// PostgreSQL passes the conditions of the outermost partitioned table down to the others.
fn is_outermost(table: Relation) -> bool {
    !table.parent().is_some_and(Relation::is_partitioned)
}
