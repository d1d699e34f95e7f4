//! What keeps a list of times from costing more than it saves.

use super::recognise::{IdColumn, Recogniser};
use super::server::{Index, Node, Relation, Shape};
use crate::decide::list::Room;
use crate::id::range::IdRange;

pub fn room(table: Relation) -> Room {
    // Without an index, no scan would save a page.
    let saved = |pages| if Recogniser(table).has_id_index() { pages } else { 0 };
    Room::new(table.fellow_members(), table.pages().map(saved))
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

/// Whether to search an index for the ranges of a list that is not known yet.
///
/// They may hold a few rows or nearly all, and no cost can say both. So they may only narrow what
/// would be read anyway: the whole table, or a search of the same index. And they are not for a
/// statement's parameter, because their low cost would stop it being planned for each list.
pub fn may_search<'p>(table: Relation<'p>, index: Index<'p>, list: Node<'p>) -> bool {
    !list.is_known_to_custom_plans()
        && table.searched_indexes().all(|(searched, is_fed)| searched.is(index) && !is_fed)
}
