//! Keeps a written condition beside its bounds, without its rows being counted twice.
//!
//! `objectid_recheck(condition)` is the condition, estimated to pass every row. Given the time as a
//! second argument, it also offers the condition to the user's index on that time, where it gets
//! its true estimate.

use super::server::{IndexRequest, Node, Shape, catalog};
use pgrx::pg_sys::Datum;

sql_functions! {
    fn objectid_recheck(condition: bool) -> bool {
        condition
    }

    fn objectid_recheck_support(request: Node) -> Datum {
        match IndexRequest::of(request) {
            Some(request) => index_condition(request).map_or(Datum::null(), Node::into_list),
            None => request.answer_selectivity(1.0),
        }
    }
}

/// The condition with the indexed time on the left, if the index can search for it.
fn index_condition(request: IndexRequest) -> Option<Node> {
    let (condition, time) = request.arguments().pair()?;
    let Shape::Operator { operator, left, right, .. } = condition.shape() else {
        return None;
    };
    let (operator, operand) = if left.equals(time) {
        (operator, right)
    } else {
        (catalog::commutator(operator), right.equals(time).then_some(left)?)
    };
    (request.indexed_argument() == 1 && request.can_search(operator, operand))
        .then(|| Node::operator(operator, time, operand))
}
