//! Recognises the conditions on one table's ids, and describes them as plain values.

use super::extension::Extension;
use super::nodes::{Expr, Index, List, Rel, Shape, catalog};
use crate::decide::condition::{Subject, Test};
use crate::id::range::Comparison;
use crate::pg::bounds::Value;
use crate::pg::bounds::steps::{self, Step};
use crate::pg::fields::objectid_timestamp;
use crate::pg::memory::PgVec;
use crate::pg::patterns::{objectid_ilike, objectid_like};
use pgrx::pg_sys::{self, Oid};

/// A bound passes on every call with its arguments, beside three arguments of its own.
const MAX_CALL_ARGUMENTS: usize = pg_sys::FUNC_MAX_ARGS as usize - 3;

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
    /// What they do. A usual value stands in for each argument that is no constant.
    pub steps: PgVec<Step>,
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
    fn plain(column: IdColumn<'p>, subject: Subject) -> Self {
        Self { column, subject, calls: PgVec::new(), steps: PgVec::new() }
    }

    pub fn has_only_constant_args(&self) -> bool {
        self.calls.iter().flat_map(Call::args).flatten().all(Expr::is_const)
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
        return Some(IdExpr::plain(id_column(rel, id)?, Subject::Text));
    }
    let (mut calls, mut room) = (PgVec::new(), MAX_CALL_ARGUMENTS);
    let (function, args) = loop {
        let (function, args) = expr.call()?;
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
    if !column.extension.is(function, objectid_timestamp) {
        return None;
    }
    // An index scan may never make the call, but must not get round a missing privilege.
    rel.root().record_function_dependency(function);
    if !column.extension.permits(function) {
        return None;
    }
    calls.reverse();
    if calls.is_empty() {
        Some(IdExpr::plain(column, Subject::Time))
    } else {
        stepped(column, calls)
    }
}

fn stepped<'p>(column: IdColumn<'p>, calls: PgVec<Call<'p>>) -> Option<IdExpr<'p>> {
    let value = |arg: Option<Expr<'p>>| match arg {
        None => Some(Value::Input),
        Some(arg) if arg.is_const() => arg.const_value(),
        Some(_) => Some(Value::Unknown),
    };
    let mut id_expr = IdExpr { calls, ..IdExpr::plain(column, Subject::Time) };
    for call in id_expr.calls.iter() {
        steps::append(
            &mut id_expr.steps,
            call.function,
            &call.args().map(value).collect::<Option<PgVec<_>>>()?,
        )?;
    }
    // With other arguments, only the running plan can know where the steps overflow.
    let overflow = id_expr.has_only_constant_args().then(|| Step::raise_beyond(&id_expr.steps));
    id_expr.subject = Subject::Stepped {
        is_decreasing: Step::are_decreasing(&id_expr.steps),
        raises_until: overflow.and_then(|(until, _)| until.upper_bound(true)),
        raises_from: overflow.and_then(|(_, from)| from.lower_bound(true)),
    };
    Some(id_expr)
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
    let id = other.get(1).filter(|&id| has_id_second && is_operand(rel, id));
    let operand = other.get(0).filter(|&operand| is_operand(rel, operand))?;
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
    let column = id_column(rel, id).filter(|_| !catalog::is_built_in(operator))?;
    let is = |code| column.extension.is(catalog::get_opcode(operator), code);
    let test = like(pattern, collation, || is(objectid_ilike))?;
    (is(objectid_like) || is(objectid_ilike))
        .then_some((IdExpr::plain(column, Subject::Text), test))
}

fn like<'p>(
    pattern: Expr<'p>,
    collation: Oid,
    ignores_case: impl Fn() -> bool,
) -> Option<Test<'p, Expr<'p>>> {
    let Value::Text(pattern) = pattern.const_value()? else { return None };
    catalog::is_deterministic(collation)
        .then(|| Test::Like { pattern, ignores_case: ignores_case() })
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
            like(other, collation, || function == pg_sys::F_TEXTICLIKE)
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
