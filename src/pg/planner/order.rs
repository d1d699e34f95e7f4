//! Tells the planner that rows in the order of an id are in the order of its time.
//!
//! An index on `(a, id, b)` is sorted by `(a, T, id, b)` too. It is not sorted by `(a, T, b)`:
//! one second has many ids. And no step around `T` keeps the order, because local clocks go back.

use super::guesses::Allowed;
use super::server::{Index, List, Node, Relation, Shape, SortColumn};
use super::statistics::time_of;
use super::substitution::Substitution;
use crate::pg::compat;

pub fn offer<'p>(
    table: Relation<'p>,
    indexes: &[Index<'p>],
    substitution: &Substitution<'p>,
    restrictions: List<'p>,
    allowed: Allowed<'p>,
) {
    if table.stand_in().is_none() || !table.could_use_order() || could_lose_rows(table) {
        return;
    }
    for index in indexes.iter().filter(|index| index.is_usable()) {
        let orders = orders_by_time(table, &index.sort_columns());
        if orders.is_empty() {
            continue;
        }
        let conditions = substitution.for_order(index.restrictions(), allowed.includes(*index));
        let trial = index.trial_for_order(conditions);
        let no_joins = List::of(&[]);
        for path in
            table.supposing(restrictions, no_joins, || table.try_indexes([trial].into_iter()))
        {
            substitution.credit(path);
            let ordered =
                orders.iter().filter_map(|&(keys, is_backward)| path.ordered(keys, is_backward));
            ordered.for_each(|path| path.offer());
        }
    }
}

/// An order lets the planner answer each `min` and `max` by a subquery with a null test. Beside an OR
/// or a list, such a test makes some servers lose a default partition.
fn could_lose_rows(table: Relation) -> bool {
    let has = |is_wanted: fn(Shape) -> bool| {
        table.restrictions().iter().map(Node::clause).any(|one| is_wanted(one.shape()))
    };
    table.parent().is_some()
        && has(|shape| matches!(shape, Shape::IsNull(_, false)))
        && has(|shape| matches!(shape, Shape::Or(_) | Shape::AnyOf { .. }))
        && compat::can_lose_default_partition()
        && table.planner.relations().any(Relation::has_default_range)
}

/// Partitions by ranges of ids are in the order of the time too, so they need no merging.
pub fn of_partitions(table: Relation) -> Vec<(List, bool)> {
    let keys = table.partition_keys();
    orders_by_time(table, &keys[..keys.len().min(1)])
}

/// The useful orders by time that those columns give, and whether each is backward.
fn orders_by_time<'p>(table: Relation<'p>, columns: &[SortColumn<'p>]) -> Vec<(List<'p>, bool)> {
    let mut orders = Vec::new();
    for (position, column) in columns.iter().enumerate() {
        let Some(time) = time_of(table, column.expression).filter(|_| column.has_default_order())
        else {
            continue;
        };
        let mut with_time = columns.to_vec();
        with_time.insert(position, column.of_time(time));
        let forward = table.pathkeys(&with_time, false);
        if forward.sorts_by_a_time() {
            let both = [(forward, false), (table.pathkeys(&with_time, true), true)];
            let useful = both.map(|(pathkeys, is_backward)| (table.useful(pathkeys), is_backward));
            orders.extend(useful.into_iter().filter(|(pathkeys, _)| pathkeys.sorts_by_a_time()));
        }
    }
    orders
}
