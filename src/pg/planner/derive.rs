//! Writes the bounds that follow from a condition as expressions.
//!
//! ```text
//! T >= $1              id >= objectid_lower_bound($1, true)
//! T = 'a' OR n = 1     (id >= '67ce…00' AND id <= '67ce…ff') OR n = 1
//! ```
//!
//! A limit that no id meets is NULL, so the bound is NULL where the condition is false. Both reject
//! the row only because the search for conditions descends through nothing but AND and OR.

use super::clauses::{self, IdColumn, IdExpr};
use super::map::Map;
use super::nodes::{Expr, List, Rel, Shape};
use super::{lists, statistics};
use crate::decide::bounds::{Arm, Limit, Lossiness, Side, decide};
use crate::decide::condition::{Subject, Test};
use crate::id::range::Comparison;
use crate::id::time::Instant;
use crate::pg::bounds::steps::Step;
use crate::pg::bounds::{OPERATORS, Value};
use crate::pg::memory::PgVec;

pub struct Deriver<'p> {
    rel: Rel<'p>,
    is_estimating: bool,
    /// Every bound made so far.
    bounds: Map<Expr<'p>, ()>,
    /// Of the bounds and written conditions that the planner would misjudge.
    selectivities: Map<Expr<'p>, f64>,
    /// The conditions, and the parts of ORs, that gave no bound.
    others: PgVec<Expr<'p>>,
}

/// ANDed conditions that every row meets which meets the written one.
pub struct Derived<'p> {
    pub clauses: List<Expr<'p>>,
    pub lossiness: Lossiness,
    /// Whether the plan cannot know how wide the bounds are.
    pub is_of_unknown_width: bool,
}

/// The bounds of all the conditions that give some. This makes no estimate, and so can be used before
/// the planner has registered the table.
pub fn for_pruning<'p>(
    rel: Rel<'p>,
    written: impl Iterator<Item = Expr<'p>>,
) -> impl Iterator<Item = Expr<'p>> {
    let mut deriver = Deriver { is_estimating: false, ..Deriver::new(rel) };
    written.filter_map(move |one| deriver.derive(one)).flat_map(|derived| derived.clauses.iter())
}

impl<'p> Deriver<'p> {
    pub fn new(rel: Rel<'p>) -> Self {
        Self {
            rel,
            is_estimating: true,
            bounds: Map::new(),
            selectivities: Map::new(),
            others: PgVec::new(),
        }
    }

    pub fn is_bound(&self, clause: Expr<'p>) -> bool {
        self.bounds.get(clause).is_some()
    }

    pub fn selectivity(&self, clause: Expr<'p>) -> Option<f64> {
        self.selectivities.get(clause)
    }

    /// Whether these bounds may help to prove any of the other conditions that have been seen, or a
    /// part of one, beyond that an id is not NULL.
    pub fn may_prove_another(&self, bounds: List<Expr<'p>>) -> bool {
        let is_id = |expr| clauses::id_column(self.rel, expr).is_some();
        // `ALL` is proved item by item, and a bound need prove only one.
        let is_all = |other: &Expr<'p>| matches!(other.shape(), Shape::All { .. });
        let is_not_null = |other: &Expr<'p>| matches!(other.shape(), Shape::NullTest { arg, is_null: false } if is_id(arg));
        let others: List<_> =
            self.others.iter().copied().filter(|other| !is_not_null(other)).collect();
        self.others.iter().any(is_all)
            || (!others.is_empty()
                && List::of(&[self.rel.root().make_or(others)]).is_implied_by(bounds))
    }

    /// `None` if nothing follows for an id.
    pub fn derive(&mut self, written: Expr<'p>) -> Option<Derived<'p>> {
        let Shape::Or(arms) = written.shape() else {
            let derived = self.derive_one(written);
            self.others.extend(derived.is_none().then_some(written));
            return derived;
        };
        let (mut lossiness, mut is_of_unknown_width) = (None, false);
        let mut derive_part = |part| match self.derive(part) {
            Some(derived) => {
                (lossiness, is_of_unknown_width) = (
                    lossiness.max(Some(derived.lossiness)),
                    is_of_unknown_width | derived.is_of_unknown_width,
                );
                derived.clauses
            }
            None => List::of(&[part]),
        };
        let arm = |arm: Expr<'p>| match arm.shape() {
            Shape::And(parts) => parts.iter().flat_map(|part| derive_part(part).iter()).collect(),
            _ => derive_part(arm),
        };
        let arms: PgVec<_> = arms.iter().map(arm).collect();
        lossiness.map(|lossiness| Derived {
            clauses: any_of(self.rel, &arms),
            lossiness,
            is_of_unknown_width,
        })
    }

    fn derive_one(&mut self, written: Expr<'p>) -> Option<Derived<'p>> {
        let (rel, (id_expr, test)) = (self.rel, clauses::condition(self.rel, written)?);
        let (times, elements);
        let test = match test {
            Test::AnyOf(array) if id_expr.subject != Subject::Text => {
                times = (id_expr.subject == Subject::Time)
                    .then(|| lists::times_in(rel, id_expr.column, array))
                    .flatten();
                if let Some(times) = &times {
                    Test::InConstants { times, scans: lists::useful_scans(rel) }
                } else {
                    elements = array.elements(lists::scans(rel))?;
                    Test::In(&elements)
                }
            }
            _ => test,
        };
        let (mut arms, mut is_whole) = (PgVec::new(), true);
        let lossiness = decide(id_expr.subject, test, |arm| match write_arm(rel, &id_expr, arm) {
            Some(bounds) => arms.push(bounds),
            None => is_whole = false,
        })
        .filter(|_| is_whole)?;
        let is_of_unknown_width =
            self.is_estimating && self.estimate(written, &id_expr, test, &arms, lossiness);
        Some(Derived {
            clauses: if let [only] = arms[..] { only } else { any_of(rel, &arms) },
            lossiness,
            is_of_unknown_width,
        })
    }

    /// Notes the bounds, and the selectivities that the planner would misjudge. Returns whether the plan
    /// cannot know how wide the bounds are.
    fn estimate(
        &mut self,
        written: Expr<'p>,
        id_expr: &IdExpr<'p>,
        test: Test<Expr<'p>>,
        arms: &[List<Expr<'p>>],
        lossiness: Lossiness,
    ) -> bool {
        let rel = self.rel;
        let limit = |bound: Expr<'p>| bound.call()?.1.get(1);
        let all = || arms.iter().flat_map(|arm| arm.iter());
        all().for_each(|bound| self.bounds.insert(bound, ()));
        if id_expr.has_unknown_window || id_expr.steps.iter().any(Step::has_unknown_offset) {
            return true;
        }
        let operands = match &test {
            Test::Compare(Comparison::Equal, operand) | Test::AnyOf(operand) => {
                core::slice::from_ref(operand)
            }
            Test::In(elements) => elements,
            _ => &[],
        };
        if operands.iter().any(|operand| operand.is_unknown_to_estimates()) {
            // Two unknown limits look like any range, whatever an equality really selects.
            let window = (!id_expr.calls.is_empty()).then(|| Step::window(&id_expr.steps));
            let one = (window.and_then(|seconds| {
                statistics::selectivity_of_seconds(rel, id_expr.column, seconds)
            }))
            .unwrap_or_else(|| rel.clause_selectivity(written.into()) / operands.len() as f64);
            for (position, bound) in arms.iter().flat_map(|arm| arm.iter().enumerate()) {
                self.selectivities.insert(bound, if position == 0 { one } else { 1.0 });
            }
            return false;
        }
        match test {
            // The planner would count every time of the list in every partition.
            Test::InConstants { times, .. } if lossiness == Lossiness::VeryLossy => {
                if let Some(one) = statistics::selectivity_of_seconds(rel, id_expr.column, 1) {
                    self.selectivities.insert(written, (one * times.len() as f64).min(1.0));
                }
                false
            }
            // These are guessed at as they are on a column.
            Test::Compare(..) | Test::Row { .. } if id_expr.subject == Subject::Time => false,
            Test::Compare(..) | Test::Row { .. } | Test::Within(_) | Test::In(_) => {
                all().filter_map(limit).any(Expr::is_unknown_to_estimates)
            }
            _ => false,
        }
    }

    /// The bounds of one range that holds all the arms of a derived OR, on each side where they all
    /// have one. `LEAST` and `GREATEST` pass over a NULL, which is the limit of an arm that no id meets.
    pub fn hull(&self, derived: Expr<'p>) -> impl Iterator<Item = Expr<'p>> {
        [Side::Lower, Side::Upper].into_iter().filter_map(move |side| {
            let Shape::Or(arms) = derived.shape() else { return None };
            let mut found: Option<IdColumn> = None;
            let mut limit = |bound: Expr<'p>| {
                let Shape::OpExpr { operator, args, .. } =
                    self.is_bound(bound).then(|| bound.shape())?
                else {
                    return None;
                };
                let (id, limit) = args.pair()?;
                let column = *found.get_or_insert(clauses::id_column(self.rel, id)?);
                (id.var() == column.id.var()
                    && column.extension.comparison(operator)? == side.comparison())
                .then_some(limit)
            };
            let of_arm = |arm: Expr<'p>| match arm.shape() {
                Shape::And(parts) => parts.iter().find_map(&mut limit),
                _ => None,
            };
            let outermost =
                Expr::min_max(arms.iter().map(of_arm).collect::<Option<_>>()?, side == Side::Upper);
            compare(found?, side.comparison(), self.rel.root().eval_const_expressions(outermost))
        })
    }
}

/// Even an arm of one condition is an AND, which keeps PostgreSQL 18 from merging arms into a list.
fn any_of<'p>(rel: Rel<'p>, arms: &[List<Expr<'p>>]) -> List<Expr<'p>> {
    let root = rel.root();
    List::of(&[root.make_or(arms.iter().map(|&arm| root.make_and(arm)).collect())])
}

fn compare<'p>(
    IdColumn { id, extension }: IdColumn<'p>,
    comparison: Comparison,
    limit: Expr<'p>,
) -> Option<Expr<'p>> {
    Some(Expr::op(extension.operator(comparison)?, id.copy(), limit))
}

/// `None` if a function that it needs is missing. The operands are not copied, because each limit goes
/// through `eval_const_expressions`, which copies.
fn write_arm<'p>(rel: Rel<'p>, id_expr: &IdExpr<'p>, arm: Arm<Expr<'p>>) -> Option<List<Expr<'p>>> {
    let (column @ IdColumn { id, extension }, root) = (id_expr.column, rel.root());
    let folded =
        |limit: Expr<'p>| if limit.is_const() { limit } else { root.eval_const_expressions(limit) };
    let bound = match arm {
        Arm::Range(limits) => {
            let sides = [Side::Lower, Side::Upper].into_iter().zip(limits);
            let bound = |(side, limit): (Side, _)| {
                compare(column, side.comparison(), folded(write_limit(id_expr, side, limit)?))
            };
            return sides.filter_map(|(side, limit)| Some((side, limit?))).map(bound).collect();
        }
        Arm::Parsed(text) => compare(
            column,
            Comparison::Equal,
            folded(Expr::func(extension.try_parse()?, List::of(&[text]))),
        )?,
        Arm::AnyParsed(texts) => Expr::op_any(
            extension.operator(Comparison::Equal)?,
            id.copy(),
            folded(texts.map_texts(extension.try_parse()?)?),
        ),
        Arm::IsNull(is_null) => id.copy().null_test(is_null),
    };
    Some(List::of(&[bound]))
}

fn write_limit<'p>(id_expr: &IdExpr<'p>, side: Side, limit: Limit<Expr<'p>>) -> Option<Expr<'p>> {
    let extension = id_expr.column.extension;
    let root = extension.root;
    let of_time = |time: Expr<'p>, inclusive| match time.const_value() {
        // The usual limit, without the cost of having the server compute it.
        Some(Value::Timestamptz(time)) => {
            Some(extension.constant(side.of_time(Instant(time), inclusive)))
        }
        _ => {
            let args = List::of(&[time, root.make_bool(inclusive)]);
            Some(Expr::func(extension.bound(side, time.expr_type())?, args))
        }
    };
    Some(match limit {
        Limit::Id(id) => extension.constant(id),
        Limit::Compared(comparison, time) if id_expr.subject == Subject::Time => {
            of_time(time, comparison.is_inclusive())?
        }
        Limit::Compared(comparison, operand) => {
            let (_, operator) = OPERATORS.into_iter().find(|&(known, _)| known == comparison)?;
            let mut args = PgVec::from_iter([root.make_text(operator), operand]);
            for call in id_expr.calls.iter() {
                args.push(root.make_regprocedure(call.function));
                args.extend(call.args().map(|arg| arg.unwrap_or_else(|| root.make_void())));
            }
            Expr::func(extension.step_bound(side)?, List::of(&args))
        }
        Limit::Row { operand, id } => {
            let is_lower = side == Side::Lower;
            let in_its_second = Expr::min_max(List::of(&[of_time(operand, true)?, id]), is_lower);
            Expr::min_max(List::of(&[of_time(operand, false)?, in_its_second]), !is_lower)
        }
        Limit::Within(range) => {
            Expr::func(extension.bound(side, range.expr_type())?, List::of(&[range]))
        }
    })
}
