//! Chooses the indexes that are worth a trial, which is most of what we add to the planning time.

use super::recognise::Recogniser;
use super::server::{Index, Node, Relation};

pub fn worth_trying(table: Relation) -> Vec<Index> {
    table.indexes().filter(|&index| !is_outdone(table, index)).collect()
}

/// An index on `(customer, id)` adds nothing to the key in a query that never names the customer.
fn is_outdone<'p>(table: Relation<'p>, index: Index<'p>) -> bool {
    let is_plain = |index: Index| index.is_ordered() && index.predicate().len() == 0;
    let has_key = |id: Node<'p>| {
        let starts_with_id = |other: Index<'p>| other.keys().take(1).any(|key| key.equals(id));
        Recogniser(table).id_column(id).is_some()
            && table.indexes().any(|other| is_plain(other) && starts_with_id(other))
    };
    let Some(id) = index.keys().skip(1).find(|&key| has_key(key)) else { return false };
    is_plain(index) && !table.may_read_any(index.columns().filter(|&column| column != id))
}
