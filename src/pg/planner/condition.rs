//! Recognises the conditions on an id's time.

use super::server::{Node, Shape, catalog};
use crate::id::range::Comparison;
use crate::pg::fields::objectid_timestamp;
use crate::pg::fmgr::Code;
use pgrx::pg_sys::{self, Oid};

/// `objectid_timestamp(column)`.
#[derive(Clone, Copy)]
pub struct TimeCall {
    pub call: Node,
    pub function: Oid,
    /// Of type `objectid`: a column of a domain comes relabelled.
    pub column: Node,
    /// The column's table, as an index into the range table.
    pub table: u32,
}

impl TimeCall {
    pub fn of(call: Node) -> Option<Self> {
        let Shape::Call { function, result: pg_sys::TIMESTAMPTZOID, argument: column } =
            call.shape()
        else {
            return None;
        };
        let table = column.column_table()?;
        // Only now the catalogs: queries that do not use the type have left by here.
        let is_ours = function.to_u32() >= pg_sys::FirstNormalObjectId
            && Code::of(function).is(objectid_timestamp);
        is_ours.then_some(Self { call, function, column, table })
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    /// The call compared with a `timestamptz`, `timestamp` or `date`.
    Time(Comparison),
    /// The call, cast to `date`, compared with a `date`.
    Day(Comparison),
    /// The call contained in a `tstzrange`.
    Within,
}

/// A condition, read with the call on the left.
pub struct TimeCondition {
    pub subject: TimeCall,
    pub form: Form,
    pub operand: Node,
}

/// Tells whether an expression is an id's time.
type Recognise<'a> = &'a dyn Fn(Node) -> Option<TimeCall>;

impl TimeCondition {
    pub fn of(condition: Node, time_call: Recognise) -> Option<Self> {
        let Shape::Operator { operator, left, right, .. } = condition.shape() else {
            return None;
        };
        // With a call on both sides the left one wins, as it is the subject of a BETWEEN.
        let ((subject, as_date), operand, commuted) = match subject(left, time_call) {
            Some(found) => (found, right, false),
            None => (subject(right, time_call)?, left, true),
        };
        let form = match (operator.to_u32(), operand.sql_type()) {
            (
                pg_sys::OID_RANGE_ELEM_CONTAINED_OP | pg_sys::OID_RANGE_CONTAINS_ELEM_OP,
                sql_type,
            ) => (sql_type == pg_sys::TSTZRANGEOID).then_some(Form::Within)?,
            (_, sql_type) => {
                let written = catalog::time_comparison(operator)?;
                let comparison = if commuted { written.commuted() } else { written };
                match as_date {
                    false => Form::Time(comparison),
                    true => (sql_type == pg_sys::DATEOID).then_some(Form::Day(comparison))?,
                }
            }
        };
        Some(Self { subject, form, operand })
    }
}

/// The call, and whether it is cast to `date`.
fn subject(node: Node, time_call: Recognise) -> Option<(TimeCall, bool)> {
    match node.shape() {
        Shape::Call { function, argument, .. }
            if function.to_u32() == pg_sys::F_DATE_TIMESTAMPTZ =>
        {
            Some((time_call(argument)?, true))
        }
        _ => Some((time_call(node)?, false)),
    }
}
