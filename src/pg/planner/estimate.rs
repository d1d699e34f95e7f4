//! Row estimates for `<`, `<=`, `>` and `>=`.
//!
//! PostgreSQL cannot interpolate in the histogram of a type that it does not know, and pairs a lower
//! with an upper bound only for its own estimators; for any other it multiplies. So the k-th bound
//! on a column answers P(bounds 1..k) / P(bounds 1..k-1), and the product is the range's share.

use super::condition::{Form, TimeCall, TimeCondition};
use super::server::{List, Node, Planner, Shape, Variable, catalog};
use super::siblings;
use crate::id::ObjectId;
use crate::id::distribution::Distribution;
use crate::id::range::{Comparison, IdRange};
use crate::pg::fmgr::Function;
use crate::pg::operators::{objectid_ge, objectid_gt, objectid_le, objectid_lt};
use pgrx::pg_sys::{DEFAULT_INEQ_SEL, DEFAULT_RANGE_INEQ_SEL, Oid};

/// What PostgreSQL gives a range that seems empty; it also keeps the division defined.
const LEAST_SHARE: f64 = 1e-10;

sql_functions! {
    fn objectid_range_sel(planner: Planner, operator: Oid, operands: List, table: i32) -> f64 {
        selectivity(planner, operator, operands, table).unwrap_or(DEFAULT_INEQ_SEL)
    }
}

/// A comparison of the column with a value that is the same for all its rows.
struct Bound {
    comparison: Comparison,
    limit: Limit,
}

enum Limit {
    Known(ObjectId),
    Null,
    /// A parameter of a generic plan, for example.
    Unknown,
}

fn selectivity(planner: Planner, operator: Oid, operands: List, table: i32) -> Option<f64> {
    let (left, right) = operands.pair()?;
    let column = if right.is_fixed() { left } else { right };
    let own = Bound::of(planner, column, operator, left, right)?;
    let mut variable = Variable::examine(planner, column, table);
    let relation = variable.relation();

    let siblings = siblings::find(planner, relation, operator, operands);
    let is_counted_by_index = |sibling: &Node| {
        let condition = TimeCondition::of(*sibling, &TimeCall::of);
        condition.is_some_and(|TimeCondition { subject, form, operand }| {
            matches!(form, Form::Time(_))
                && operand.is_fixed()
                && subject.column.equals(column)
                && relation.is_some_and(|relation| relation.has_index_led_by(subject.call))
        })
    };
    // A condition that is kept for a partition key comes after its bounds. If the user's index
    // has statistics for that condition, the bounds select nothing more.
    if siblings.after.iter().any(is_counted_by_index) {
        return Some(1.0);
    }

    let mut bounds: Vec<Bound> = siblings
        .before
        .iter()
        .filter_map(|sibling| match sibling.shape() {
            Shape::Operator { operator, left, right, .. } => {
                Bound::of(planner, column, operator, left, right)
            }
            _ => None,
        })
        .collect();
    bounds.push(own);
    let limits: Vec<ObjectId> = bounds.iter().filter_map(Bound::known_limit).collect();
    let distribution = variable.distribution(&limits);
    let share = |bounds: &[Bound]| joint_share(bounds, distribution.as_ref()).max(LEAST_SHARE);
    Some((share(&bounds) / share(&bounds[..bounds.len() - 1])).min(1.0))
}

/// The share of rows that meet all the bounds.
fn joint_share(bounds: &[Bound], distribution: Option<&Distribution>) -> f64 {
    let mut range = Some(IdRange::ALL);
    let mut guessed = false;
    for bound in bounds {
        match bound.limit {
            Limit::Known(limit) if distribution.is_some() => {
                let matching = IdRange::matching(bound.comparison, limit);
                range = range.zip(matching).and_then(|(a, b)| a.intersection(b));
            }
            Limit::Null => range = None,
            _ => guessed = true,
        }
    }
    let Some(range) = range else { return 0.0 };
    let is_measured = bounds.iter().any(|bound| bound.known_limit().is_some());
    let measured = distribution.filter(|_| is_measured).map_or(1.0, |known| known.fraction(range));
    let any = |side: fn(Comparison) -> bool| bounds.iter().any(|bound| side(bound.comparison));
    match (guessed, any(Comparison::has_lower_limit) && any(Comparison::has_upper_limit)) {
        (false, _) => measured,
        (true, false) => measured.min(DEFAULT_INEQ_SEL),
        (true, true) => measured.min(DEFAULT_RANGE_INEQ_SEL),
    }
}

impl Bound {
    fn of(planner: Planner, column: Node, operator: Oid, left: Node, right: Node) -> Option<Self> {
        let (limit, commuted) = if left.equals(column) {
            (right, false)
        } else {
            (right.equals(column).then_some(left)?, true)
        };
        // Anyone may name this estimator for an operator, so ours are told by their code.
        let code = catalog::operator_code(operator);
        let ours: [(Function, Comparison); 4] = [
            (objectid_lt, Comparison::Less),
            (objectid_le, Comparison::LessOrEqual),
            (objectid_ge, Comparison::GreaterOrEqual),
            (objectid_gt, Comparison::Greater),
        ];
        let (_, written) = ours.into_iter().find(|&(function, _)| code.is(function))?;
        let limit = match planner.estimate(limit.is_fixed().then_some(limit)?).constant_id() {
            Some(Some(id)) => Limit::Known(id),
            Some(None) => Limit::Null,
            None => Limit::Unknown,
        };
        Some(Self { comparison: if commuted { written.commuted() } else { written }, limit })
    }

    fn known_limit(&self) -> Option<ObjectId> {
        if let Limit::Known(id) = self.limit { Some(id) } else { None }
    }
}
