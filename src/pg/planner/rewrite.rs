//! Turns a condition on an id's time into bounds on the id.
//!
//! A bound that no id meets is NULL, so the new condition is NULL where the old one was false. That
//! selects the same rows only because the rewrite descends through nothing but AND and OR.

use super::bounds::*;
use super::condition::{Form, TimeCall, TimeCondition};
use super::recheck::objectid_recheck;
use super::server::{List, Node, Planner, Relation, Shape, Structure, catalog};
use super::union;
use crate::id::range::Comparison;
use crate::pg::fmgr::Function;
use pgrx::pg_sys::{self, Oid};
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub struct Rewrite {
    pub planner: Planner,
    pub relation: Relation,
    pub source: Source,
}

/// Where the conditions stand.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Query,
    /// On the columns of a UNION ALL.
    Union,
    /// In the predicate of a partial index.
    Index,
}

impl Rewrite {
    /// What replaces a list of ANDed conditions; `None` if nothing changes.
    pub fn all(self, conditions: List) -> Option<Vec<Node>> {
        replace_each(conditions, |condition| self.one(condition, conditions))
    }

    /// The conditions that replace one, which is ANDed with `siblings`.
    pub fn one(self, condition: Node, siblings: List) -> Option<Vec<Node>> {
        let Shape::Or(arms) = condition.shape() else {
            return self.comparison(condition, siblings);
        };
        let arms = replace_each(arms, |arm| {
            let rewritten = match arm.shape() {
                Shape::And(conditions) => self.all(conditions),
                _ => self.one(arm, List::EMPTY),
            };
            Some(vec![Node::and(&rewritten?)])
        })?;
        Some(Node::any_of(&arms).iter().collect())
    }

    fn comparison(self, written: Node, siblings: List) -> Option<Vec<Node>> {
        let condition = TimeCondition::of(written, &|node| self.time_call(node))
            .filter(|condition| self.applies_to(condition))?;
        let TimeCall { call, function, .. } = condition.subject;
        let recheck = |arguments: &[Node]| {
            self.call(&condition, c"objectid_recheck", objectid_recheck, arguments)
        };
        let mut replacement = self.bounds(&condition)?;
        let kept = match (condition.form, self.source) {
            (Form::Day(_), _) => recheck(&[written])?,
            (_, Source::Index) => return Some(replacement),
            _ => match self.relation.structure_on(call, function) {
                None => return Some(replacement),
                Some(Structure::Index) => recheck(&[written, call])?,
                Some(Structure::PartitionKey) => {
                    // Pruning needs it bare, so a second visit finds it, and must add nothing.
                    replacement.retain(|&new| !siblings.iter().any(|old| old.clause().equals(new)));
                    (!replacement.is_empty()).then_some(written)?
                }
            },
        };
        replacement.push(kept);
        Some(replacement)
    }

    fn time_call(self, node: Node) -> Option<TimeCall> {
        let may_be_computed = self.source == Source::Union
            && node.column_table() == Some(self.relation.index())
            && node.sql_type() == pg_sys::TIMESTAMPTZOID;
        if may_be_computed { union::time_call(self.relation, node) } else { TimeCall::of(node) }
    }

    fn applies_to(self, condition: &TimeCondition) -> bool {
        let TimeCondition { subject, form, operand } = *condition;
        if subject.table != self.relation.index() || !operand.is_repeatable() {
            return false;
        }
        // Between two tables only an inequality is rewritten: an equality can be a hash join.
        let is_inequality = matches!(form, Form::Time(c) | Form::Day(c) if c != Comparison::Equal);
        operand.is_fixed() || (is_inequality && !self.planner.reads_table(operand, subject.table))
    }

    fn bounds(self, condition: &TimeCondition) -> Option<Vec<Node>> {
        let (comparison, arguments) = match condition.form {
            Form::Time(comparison) | Form::Day(comparison) => {
                (comparison, vec![condition.operand, Node::boolean(comparison.is_inclusive())])
            }
            Form::Within => (Comparison::Equal, vec![condition.operand]),
        };
        let [lower, upper] = bound_functions(condition.form, condition.operand.sql_type())?;
        let column = condition.subject.column;
        let sides = [
            (comparison.has_lower_limit(), lower, pg_sys::BTGreaterEqualStrategyNumber),
            (comparison.has_upper_limit(), upper, pg_sys::BTLessEqualStrategyNumber),
        ];
        let wanted = sides.into_iter().filter(|&(wanted, ..)| wanted);
        wanted
            .map(|(_, (name, code), strategy)| {
                let operator = catalog::btree_operator(column.sql_type(), strategy)?;
                let limit = self.call(condition, name, code, &arguments)?;
                Some(self.planner.fold(Node::operator(operator, column, limit)))
            })
            .collect()
    }

    /// A call of one of our functions; `None` if the user could not make it.
    fn call(
        self,
        condition: &TimeCondition,
        name: &CStr,
        code: Function,
        arguments: &[Node],
    ) -> Option<Node> {
        let types: Vec<Oid> = arguments.iter().map(|argument| argument.sql_type()).collect();
        let function = catalog::function_beside(condition.subject.function, name, &types, code)?;
        Some(Node::call(function, arguments))
    }
}

/// The SQL name and the code of the lower and the upper bound.
fn bound_functions(form: Form, operand: Oid) -> Option<[(&'static CStr, Function); 2]> {
    let [lower, upper]: [Function; 2] = match (form, operand) {
        (Form::Day(_), _) => {
            return Some([
                (c"objectid_day_lower_bound", objectid_day_lower_bound),
                (c"objectid_day_upper_bound", objectid_day_upper_bound),
            ]);
        }
        (Form::Within, _) => [objectid_lower_bound_range, objectid_upper_bound_range],
        (_, pg_sys::TIMESTAMPTZOID) => {
            [objectid_lower_bound_timestamptz, objectid_upper_bound_timestamptz]
        }
        (_, pg_sys::TIMESTAMPOID) => {
            [objectid_lower_bound_timestamp, objectid_upper_bound_timestamp]
        }
        (_, pg_sys::DATEOID) => [objectid_lower_bound_date, objectid_upper_bound_date],
        _ => return None,
    };
    Some([(c"objectid_lower_bound", lower), (c"objectid_upper_bound", upper)])
}

/// The list with some items replaced; `None`, and no allocation, if none is.
fn replace_each(list: List, replace: impl Fn(Node) -> Option<Vec<Node>>) -> Option<Vec<Node>> {
    let mut result: Option<Vec<Node>> = None;
    for (position, item) in list.iter().enumerate() {
        if let Some(replacement) = replace(item) {
            result.get_or_insert_with(|| list.iter().take(position).collect()).extend(replacement);
        } else if let Some(result) = &mut result {
            result.push(item);
        }
    }
    result
}
