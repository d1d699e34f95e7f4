//! Finds the conditions that a comparison is ANDed with.
//!
//! An estimator is shown only its own operands, so it has to look for itself in the query.

use super::server::{List, Node, Planner, Relation, Shape};
use pgrx::pg_sys::Oid;
use std::cell::Cell;

thread_local! {
    /// The arms of an OR are estimated in order. Starting at the last one found keeps a long OR
    /// from being searched whole for each of its bounds.
    static LAST_ARM: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct Siblings {
    pub before: Vec<Node>,
    pub after: Vec<Node>,
}

pub fn find(
    planner: Planner,
    relation: Option<Relation>,
    operator: Oid,
    operands: List,
) -> Siblings {
    let search = |same: &dyn Fn(List) -> bool| {
        let is_target = |node: Node| matches!(node.shape(), Shape::Operator { operator: found, operands, .. } if found == operator && same(operands));
        let lists = relation.into_iter().flat_map(Relation::condition_lists);
        lists.chain([planner.having()]).find_map(|conditions| among(conditions, &is_target))
    };
    // Identity tells apart equal comparisons in two arms of an OR; equality finds copies.
    search(&|found| found == operands)
        .or_else(|| {
            // Several arms may hold an equal one, and the choice must not depend on past queries.
            LAST_ARM.set(0);
            search(&|found| found.equals(operands))
        })
        .unwrap_or_default()
}

fn among(conditions: List, is_target: &dyn Fn(Node) -> bool) -> Option<Siblings> {
    conditions.iter().enumerate().find_map(|(position, item)| {
        if !is_target(item.clause()) {
            return inside(item.clause(), is_target);
        }
        // A table's join conditions are one list, though they belong to different joins.
        let clause = |other: Node| other.applies_with(item).then(|| other.clause());
        Some(Siblings {
            before: conditions.iter().take(position).filter_map(clause).collect(),
            after: conditions.iter().skip(position + 1).filter_map(clause).collect(),
        })
    })
}

fn inside(condition: Node, is_target: &dyn Fn(Node) -> bool) -> Option<Siblings> {
    match condition.shape() {
        Shape::And(conditions) => among(conditions, is_target),
        Shape::Or(arms) => {
            let (arms, start) = (|| arms.iter().enumerate(), LAST_ARM.get());
            arms().skip(start).chain(arms().take(start)).find_map(|(position, arm)| {
                inside(arm, is_target).inspect(|_| LAST_ARM.set(position))
            })
        }
        Shape::Test(inner) => inside(inner, is_target),
        _ => is_target(condition).then(Siblings::default),
    }
}
