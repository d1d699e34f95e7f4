//! Sees through a UNION ALL that has both an id and that id's time as columns.

use super::condition::TimeCall;
use super::server::{Node, Relation};

/// The call on another of the union's columns that `column` equals in every member.
pub fn time_call(union: Relation, column: Node) -> Option<TimeCall> {
    let time = column.column_position()?;
    let call_in = |member: &[Node]| TimeCall::of(*member.get(time)?);
    let first = union.member_columns().next()?;
    let TimeCall { function, column: source, .. } = call_in(&first)?;
    let id = first.iter().position(|column| column.equals(source))?;
    let agrees = |member: Vec<Node>| {
        call_in(&member).zip(member.get(id)).is_some_and(|(call, &id)| call.column.equals(id))
    };
    union.member_columns().all(agrees).then_some(())?;
    TimeCall::of(Node::call(function, &[Node::column(union.index(), id, source.sql_type())]))
}
