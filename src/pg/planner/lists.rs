//! What keeps a list of times from costing more than it saves.

use super::derive::Deriver;
use super::recognise::{IdColumn, Recogniser};
use super::server::{Node, Relation, Shape};
use crate::decide::list::Room;
use crate::id::range::IdRange;

pub fn room(table: Relation) -> Room {
    // Without an index, no scan would save anything.
    let to_beat = |cost| if Recogniser(table).has_id_index() { cost } else { 0.0 };
    Room::new(table.fellow_members(), table.cost().map(to_beat))
}

/// The ranges of an unknown list are costed as ten single times, though they may hold most rows. A
/// generic plan that searches for them would so look cheaper than any plan for the real list.
pub fn prefer_known<'p>(table: Relation<'p>, Deriver { unknown_lists, .. }: &Deriver<'p>) {
    if unknown_lists.is_empty() {
        return;
    }
    let searched = table.searches().flat_map(|search| search.conditions());
    for &list in searched.filter_map(|bound| unknown_lists.get(&bound)) {
        table.planner.prefer_to_know(list);
    }
}

/// The ids that a partition can hold. It need plan no scan for the times of the others.
pub fn ids_in<'p>(table: Relation<'p>, IdColumn { id, extension }: IdColumn<'p>) -> IdRange {
    let limit = |condition: Node<'p>| {
        let Shape::Operator { operator, operands, .. } = condition.shape() else { return None };
        let (key, limit) = operands.pair()?;
        let comparison = extension.comparison(operator).filter(|_| key.column() == id.column())?;
        IdRange::matching(comparison, limit.constant_id()??)
    };
    let limits = table.partition_conditions().iter().filter_map(limit);
    limits.fold(IdRange::ALL, |ids, limit| ids.intersection(limit).unwrap_or(ids))
}
