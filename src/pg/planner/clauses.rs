//! Recognises the conditions on one table's ids, and describes them as plain values.

use super::arguments;
use super::extension::Extension;
use super::nodes::{Expr, Index, List, Rel, Shape, catalog};
use crate::decide::condition::{Subject, Test};
use crate::id::range::Comparison;
use crate::id::time::Instant;
use crate::pg::bounds::Value;
use crate::pg::bounds::steps::{self, Step};
use crate::pg::fields::objectid_timestamp;
use crate::pg::memory::PgVec;
use crate::pg::patterns::{objectid_ilike, objectid_like};
use core::iter::once;
use pgrx::pg_sys::{self, Oid};

/// A bound passes on every call with its arguments, beside two arguments of its own.
const MAX_CALL_ARGUMENTS: usize = pg_sys::FUNC_MAX_ARGS as usize - 2;

/// A column of ids, and the extension that its type belongs to.
#[derive(Clone, Copy)]
pub struct IdColumn<'p> {
    /// Of type `objectid`: a column of a domain comes relabelled.
    pub id: Expr<'p>,
    pub extension: Extension<'p>,
}

/// An expression of a column of ids.
pub struct IdExpr<'p> {
    pub column: IdColumn<'p>,
    pub subject: Subject,
    /// The calls around its time, from the inside out.
    pub calls: PgVec<Call<'p>>,
    /// What they do. Some value stands in for each argument that the plan cannot know.
    pub steps: PgVec<Step>,
    /// Whether such an argument, as a stride, unit or zone does, decides how many ids give one result.
    pub has_unknown_window: bool,
}

pub struct Call<'p> {
    pub function: Oid,
    args: List<Expr<'p>>,
    input: usize,
}

type Condition<'p> = (IdExpr<'p>, Test<'p, Expr<'p>>);

impl<'p> Call<'p> {
    /// `None` for the one that comes from the id's time.
    pub fn args(&self) -> impl Iterator<Item = Option<Expr<'p>>> {
        self.args.iter().enumerate().map(|(position, arg)| (position != self.input).then_some(arg))
    }
}

impl<'p> IdExpr<'p> {
    fn text(column: IdColumn<'p>) -> Self {
        let (calls, steps) = Default::default();
        Self { column, subject: Subject::Text, calls, steps, has_unknown_window: false }
    }
}

pub fn id_column<'p>(rel: Rel<'p>, expr: Expr<'p>) -> Option<IdColumn<'p>> {
    expr.var().filter(|&(relid, _)| relid == rel.relid())?;
    let var = expr.without_relabel();
    let extension = Extension::of_type(rel.root(), var.expr_type())?;
    let is_domain = var.expr_type() != extension.id_type();
    Some(IdColumn { id: if is_domain { var.relabel(extension.id_type()) } else { var }, extension })
}

pub fn has_id_index(rel: Rel) -> bool {
    rel.indexes().flat_map(Index::keys).any(|key| id_column(rel, key).is_some())
}

/// Whether an index scan can compute it once, before it reads the table.
pub fn is_operand<'p>(rel: Rel<'p>, expr: Expr<'p>) -> bool {
    expr.is_repeatable() && !rel.is_referenced_by(expr)
}

pub fn subject<'p>(rel: Rel<'p>, mut expr: Expr<'p>) -> Option<IdExpr<'p>> {
    if let Some(id) = expr.text_cast_arg() {
        return Some(IdExpr::text(id_column(rel, id)?));
    }
    let (mut calls, mut room) = (PgVec::new(), MAX_CALL_ARGUMENTS);
    let (function, args) = loop {
        // A cast that changes no value, such as `::timestamp(6)`, is a `RelabelType`.
        let (function, args) = expr.without_relabel().call()?;
        if !catalog::is_built_in(function) {
            break (function, args);
        }
        room = room.checked_sub(1 + args.len())?;
        let input = args.iter().position(|arg| !is_operand(rel, arg))?;
        if !args.iter().skip(input + 1).all(|arg| is_operand(rel, arg)) {
            return None;
        }
        calls.push(Call { function, args, input });
        expr = args.get(input)?;
    };
    let column = id_column(rel, args.get(0)?)?;
    // An index scan may never make the call, but must not get round a missing privilege.
    if !column.extension.is(function, objectid_timestamp) || !column.extension.permits(function) {
        return None;
    }
    rel.root().record_function_dependency(function);
    calls.reverse();
    of_time(rel, column, calls)
}

fn of_time<'p>(rel: Rel<'p>, column: IdColumn<'p>, calls: PgVec<Call<'p>>) -> Option<IdExpr<'p>> {
    let (mut steps, mut has_unknown_window) = (PgVec::new(), false);
    let mut value = |arg: Option<Expr<'p>>| match arg {
        None => Some(Value::Input),
        Some(arg) if arg.is_const() => arg.const_value(),
        Some(arg) if arguments::may_raise(arg) => None,
        Some(arg) => {
            // A zone from a setting is taken as it is now, as the session's own is.
            let text = (arg.expr_type() == pg_sys::TEXTOID).then(|| rel.estimate_once(arg));
            let zone = text.and_then(Expr::const_value).filter(|name| name.zone().is_some());
            has_unknown_window |= zone.is_none() && !arguments::is_time(arg);
            zone.or(Some(Value::Unknown))
        }
    };
    for call in calls.iter() {
        let values = once(Some(Value::Function(call.function))).chain(call.args().map(&mut value));
        steps::append(&mut steps, &values.collect::<Option<PgVec<_>>>()?)?;
    }
    let is_decreasing = Step::are_decreasing(&steps);
    let subject = if calls.is_empty() { Subject::Time } else { Subject::Stepped { is_decreasing } };
    Some(IdExpr { column, subject, calls, steps, has_unknown_window })
}

pub fn condition<'p>(rel: Rel<'p>, clause: Expr<'p>) -> Option<Condition<'p>> {
    match clause.shape() {
        Shape::OpExpr { operator, collation, args } => {
            let (left, right) = args.pair()?;
            let read = |own, other, is_commuted| {
                let id_expr = subject(rel, own).filter(|_| is_operand(rel, other))?;
                let test = operator_test(id_expr.subject, operator, collation, other, is_commuted)?;
                Some((id_expr, test))
            };
            let found = read(left, right, false).or_else(|| read(right, left, true));
            found.or_else(|| pattern_on_id(rel, operator, collation, left, right))
        }
        Shape::Any { operator, collation, left, array } => {
            let id_expr = subject(rel, left).filter(|_| is_operand(rel, array))?;
            comparison(id_expr.subject, operator, collation).filter(|&c| c == Comparison::Equal)?;
            Some((id_expr, Test::AnyOf(array)))
        }
        Shape::RowCompare { operators, left, right } => row(rel, operators, left, right, false)
            .or_else(|| row(rel, operators, right, left, true)),
        Shape::NullTest { arg, is_null } => Some((subject(rel, arg)?, Test::IsNull(is_null))),
        _ => None,
    }
}

fn row<'p>(
    rel: Rel<'p>,
    [first, second]: [Oid; 2],
    own: List<Expr<'p>>,
    other: List<Expr<'p>>,
    is_commuted: bool,
) -> Option<Condition<'p>> {
    let id_expr = subject(rel, own.get(0)?)?;
    let comparison = oriented(catalog::built_in_comparison(first)?, is_commuted);
    let has_id_second = id_column(rel, own.get(1)?).is_some_and(|c| c.id.equal(id_expr.column.id))
        && id_expr.column.extension.comparison(second).is_some();
    // The planner estimates a row by its first value alone, so nothing has computed this one.
    let id = other
        .get(1)
        .filter(|&id| has_id_second && is_operand(rel, id) && !arguments::may_raise(id));
    let operand = other.get(0).filter(|&operand| is_operand(rel, operand))?;
    if id_expr.subject == Subject::Time
        && own.len() == 2
        && let Some(id) = id.and_then(Expr::const_id).flatten()
        && let Some(Value::Timestamptz(time)) = operand.const_value()
    {
        return Some((id_expr, Test::ConstantRow(comparison, Instant(time), id)));
    }
    Some((id_expr, Test::Row { comparison, operand, id }))
}

/// `id LIKE pattern`, by our own operators.
fn pattern_on_id<'p>(
    rel: Rel<'p>,
    operator: Oid,
    collation: Oid,
    id: Expr<'p>,
    pattern: Expr<'p>,
) -> Option<Condition<'p>> {
    let column = id_column(rel, id).filter(|_| pattern.expr_type() == pg_sys::TEXTOID)?;
    let is = |code| column.extension.is(catalog::get_opcode(operator), code);
    let test = like(pattern, collation, is(objectid_ilike))?;
    (is(objectid_like) || is(objectid_ilike)).then_some((IdExpr::text(column), test))
}

fn like<'p>(pattern: Expr<'p>, collation: Oid, ignores_case: bool) -> Option<Test<'p, Expr<'p>>> {
    let Value::Text(pattern) = pattern.const_value()? else { return None };
    catalog::is_deterministic(collation).then_some(Test::Like { pattern, ignores_case })
}

fn operator_test<'p>(
    subject: Subject,
    operator: Oid,
    collation: Oid,
    other: Expr<'p>,
    is_commuted: bool,
) -> Option<Test<'p, Expr<'p>>> {
    if let Some(written) = comparison(subject, operator, collation) {
        return Some(Test::Compare(oriented(written, is_commuted), other));
    }
    match (subject, catalog::get_opcode(operator).to_u32()) {
        (Subject::Time, pg_sys::F_ELEM_CONTAINED_BY_RANGE | pg_sys::F_RANGE_CONTAINS_ELEM) => {
            (other.expr_type() == pg_sys::TSTZRANGEOID).then_some(Test::Within(other))
        }
        (Subject::Text, function @ (pg_sys::F_TEXTLIKE | pg_sys::F_TEXTICLIKE)) if !is_commuted => {
            like(other, collation, function == pg_sys::F_TEXTICLIKE)
        }
        _ => None,
    }
}

fn comparison(subject: Subject, operator: Oid, collation: Oid) -> Option<Comparison> {
    if subject != Subject::Text {
        return catalog::built_in_comparison(operator);
    }
    (operator.to_u32() == pg_sys::TextEqualOperator && catalog::is_deterministic(collation))
        .then_some(Comparison::Equal)
}

fn oriented(comparison: Comparison, is_commuted: bool) -> Comparison {
    if is_commuted { comparison.commuted() } else { comparison }
}
