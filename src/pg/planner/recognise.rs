//! Recognises the conditions on one table's ids, and describes them as plain values.

use super::server::{Extension, Index, List, Node, Relation, Shape, catalog};
use super::{lists, steps};
use crate::decide::condition::{Kind, Operand, Subject, Test};
use crate::id::range::Comparison;
use crate::pg::fields::objectid_timestamp;
use crate::pg::patterns::{objectid_ilike, objectid_like};
use pgrx::pg_sys::{self, Oid};

#[derive(Clone, Copy)]
pub struct Recogniser<'p>(pub Relation<'p>);

/// A column of ids, and the extension that its type belongs to.
#[derive(Clone, Copy)]
pub struct IdColumn<'p> {
    /// Of type `objectid`: a column of a domain comes relabelled.
    pub id: Node<'p>,
    pub extension: Extension<'p>,
}

/// An expression of a column of ids.
pub struct OfId<'p> {
    pub column: IdColumn<'p>,
    pub subject: Subject<Node<'p>>,
}

type Condition<'p> = (OfId<'p>, Test<Node<'p>>);

impl<'p> Recogniser<'p> {
    pub fn id_column(&self, node: Node<'p>) -> Option<IdColumn<'p>> {
        node.column().filter(|&(table, _)| table == self.0.position())?;
        let column = node.unlabelled();
        let extension = Extension::of_type(self.0.planner, column.sql_type())?;
        Some(IdColumn { id: column.labelled(extension.id_type()), extension })
    }

    pub fn has_id_index(&self) -> bool {
        self.0.indexes().flat_map(Index::keys).any(|key| self.id_column(key).is_some())
    }

    pub fn subject(&self, node: Node<'p>) -> Option<OfId<'p>> {
        if let Some(printed) = node.printed() {
            return Some(OfId { column: self.id_column(printed)?, subject: Subject::Text });
        }
        let (call, steps) = steps::unwrap(self.0.planner, node);
        let (function, arguments) =
            call.call().filter(|(function, _)| !catalog::is_built_in(*function))?;
        let column = self.id_column(arguments.get(0)?)?;
        column.extension.is(function, objectid_timestamp).then_some(())?;
        // An index scan may never make the call, but must not get round a missing privilege.
        self.0.planner.depend_on(function);
        column.extension.permits(function).then_some(OfId { column, subject: Subject::Time(steps) })
    }

    pub fn condition(&self, condition: Node<'p>) -> Option<Condition<'p>> {
        match condition.shape() {
            Shape::Operator { operator, collation, operands } => {
                let (left, right) = operands.pair()?;
                let read = |subject, operand, is_commuted| {
                    let of_id = self.subject(subject)?;
                    let test =
                        operator_test(&of_id.subject, operator, collation, operand, is_commuted)?;
                    Some((of_id, test))
                };
                let found = read(left, right, false).or_else(|| read(right, left, true));
                found.or_else(|| self.pattern_on_id(operator, collation, left, right))
            }
            Shape::AnyOf { operator, collation, left, array } => {
                let of_id = self.subject(left)?;
                comparison(&of_id.subject, operator, collation)
                    .filter(|&c| c == Comparison::Equal)?;
                if of_id.subject.is_bare()
                    && array.is_constant()
                    && let Some(times) = array.constant_times(lists::ids_in(self.0, of_id.column))
                {
                    return Some((of_id, Test::Among(times)));
                }
                let operand = Operand(array, kind(array.element_type()?)?);
                let is_time = matches!(of_id.subject, Subject::Time(_));
                let elements = is_time.then(|| array.elements()).flatten();
                Some((of_id, Test::AnyOf { array: operand, elements }))
            }
            Shape::Row { operators, left, right } => self
                .row(operators, left, right, false)
                .or_else(|| self.row(operators, right, left, true)),
            Shape::IsNull(subject, is_null) => {
                Some((self.subject(subject)?, Test::IsNull(is_null)))
            }
            _ => None,
        }
    }

    fn row(
        &self,
        [first, second]: [Oid; 2],
        own: List<'p>,
        other: List<'p>,
        is_commuted: bool,
    ) -> Option<Condition<'p>> {
        let of_id = self.subject(own.get(0)?)?;
        let comparison = oriented(catalog::built_in_comparison(first)?, is_commuted);
        let has_id_second =
            self.id_column(own.get(1)?).is_some_and(|c| c.id.equals(of_id.column.id))
                && of_id.column.extension.comparison(second).is_some();
        let id = other.get(1).filter(|&id| has_id_second && self.is_operand(id));
        Some((of_id, Test::Row { comparison, operand: operand(other.get(0)?)?, id }))
    }

    /// `id LIKE pattern`, by our own operators.
    fn pattern_on_id(
        &self,
        operator: Oid,
        collation: Oid,
        id: Node<'p>,
        pattern: Node<'p>,
    ) -> Option<Condition<'p>> {
        let pattern = pattern.constant_text().filter(|_| !catalog::is_built_in(operator))?;
        let column = self.id_column(id)?;
        let is = |code| column.extension.is(catalog::operator_function(operator), code);
        let test = Test::Like { pattern: pattern.into(), ignores_case: is(objectid_ilike) };
        ((is(objectid_like) || is(objectid_ilike)) && catalog::is_deterministic(collation))
            .then_some((OfId { column, subject: Subject::Text }, test))
    }

    /// Whether an index scan can compute it once, before it reads the table.
    pub fn is_operand(&self, node: Node<'p>) -> bool {
        node.is_repeatable() && !self.0.is_read_by(node)
    }
}

fn operator_test<'p>(
    subject: &Subject<Node<'p>>,
    operator: Oid,
    collation: Oid,
    other: Node<'p>,
    is_commuted: bool,
) -> Option<Test<Node<'p>>> {
    if let Some(written) = comparison(subject, operator, collation) {
        return Some(Test::Compare(oriented(written, is_commuted), operand(other)?));
    }
    match (subject, catalog::operator_function(operator).to_u32()) {
        (Subject::Time(_), pg_sys::F_ELEM_CONTAINED_BY_RANGE | pg_sys::F_RANGE_CONTAINS_ELEM) => {
            (other.sql_type() == pg_sys::TSTZRANGEOID).then_some(Test::Within(other))
        }
        (Subject::Text, function @ (pg_sys::F_TEXTLIKE | pg_sys::F_TEXTICLIKE)) if !is_commuted => {
            let pattern = other.constant_text().filter(|_| catalog::is_deterministic(collation))?;
            Some(Test::Like {
                pattern: pattern.into(),
                ignores_case: function == pg_sys::F_TEXTICLIKE,
            })
        }
        _ => None,
    }
}

fn comparison(subject: &Subject<Node>, operator: Oid, collation: Oid) -> Option<Comparison> {
    match subject {
        Subject::Time(_) => catalog::built_in_comparison(operator),
        Subject::Text => (operator.to_u32() == pg_sys::TextEqualOperator
            && catalog::is_deterministic(collation))
        .then_some(Comparison::Equal),
    }
}

fn oriented(comparison: Comparison, is_commuted: bool) -> Comparison {
    if is_commuted { comparison.commuted() } else { comparison }
}

fn operand(node: Node) -> Option<Operand<Node>> {
    Some(Operand(node, kind(node.sql_type())?))
}

fn kind(sql_type: Oid) -> Option<Kind> {
    use pg_sys::*;
    match sql_type {
        TIMESTAMPTZOID => Some(Kind::Timestamptz),
        TIMESTAMPOID => Some(Kind::Timestamp),
        DATEOID => Some(Kind::Date),
        INT2OID | INT4OID | INT8OID | FLOAT4OID | FLOAT8OID | NUMERICOID => Some(Kind::Number),
        TEXTOID => Some(Kind::Text),
        _ => None,
    }
}
