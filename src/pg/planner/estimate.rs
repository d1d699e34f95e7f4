//! Row estimates for `<`, `<=`, `>` and `>=` between ids.
//!
//! PostgreSQL cannot interpolate in the histogram of a type that it does not know. And it shows an
//! estimator one comparison at a time, though `decide::share` needs all that are ANDed. So the
//! first call looks for them in the query, and leaves each its answer in the planner's own cache.

use super::server::{Extension, List, Node, Planner, Shape, Variable};
use crate::decide::share::{self, Limit, ONE_SIDED};
use crate::id::range::Comparison;
use pgrx::pg_sys::Oid;

sql_functions! {
    fn objectid_range_sel<'p>(planner: Planner<'p>, operator: Oid, operands: List<'p>, table: i32) -> f64 {
        selectivity(planner, operator, operands, table).unwrap_or(ONE_SIDED)
    }
}

/// A comparison of the column with a value that is the same for all its rows.
struct Bound<'p> {
    /// Bare, or in its `RestrictInfo`.
    condition: Node<'p>,
    comparison: Comparison,
    limit: Node<'p>,
}

fn selectivity<'p>(
    planner: Planner<'p>,
    operator: Oid,
    operands: List<'p>,
    table: i32,
) -> Option<f64> {
    let (left, right) = operands.pair()?;
    let (column, limit) = if left.is_fixed() { (right, left) } else { (left, right) };
    let mut variable = Variable::examine(planner, column, table);
    let mut groups = Vec::new();
    if let Some(table) = variable.relation() {
        let predicates = table.indexes().map(|index| index.predicate());
        let lists = [table.restrictions(), table.join_conditions()].into_iter().chain(predicates);
        lists.for_each(|conditions| collect_groups(conditions, &mut groups));
    }
    collect_groups(planner.having(), &mut groups);

    // Identity tells apart equal comparisons in two arms of an OR; equality finds copies.
    let find = |is_same: &dyn Fn(List<'p>) -> bool| {
        groups.iter().flatten().copied().find(|condition| match condition.clause().shape() {
            Shape::Operator { operator: found, operands, .. } => {
                found == operator && is_same(operands)
            }
            _ => false,
        })
    };
    let own = find(&|found| found == operands).or_else(|| find(&|found| found.equals(operands)));
    // The planner does not read its cache for a join's condition, so it may ask again.
    if let Some(share) = own.and_then(Node::cached_selectivity) {
        return Some(share);
    }
    limit.is_fixed().then_some(())?;
    let own = own.unwrap_or_else(|| {
        let alone = Node::operator(operator, left, right);
        groups = vec![vec![alone]];
        alone
    });

    let extension = Extension::of_type(planner, column.sql_type())?;
    let is_open = |bound: &Bound| bound.condition.cached_selectivity().is_none();
    let mut groups: Vec<Vec<Bound>> = groups
        .iter()
        .map(|group| group.iter().filter_map(|&one| Bound::of(&extension, column, one)).collect())
        .filter(|bounds: &Vec<Bound>| bounds.iter().any(is_open))
        .collect();
    // Those that have their answer keep it, so the others answer for the rows that they leave.
    groups.iter_mut().for_each(|bounds| bounds.sort_by_key(is_open));
    let limits_of =
        |bounds: &Vec<Bound<'p>>| bounds.iter().map(|b| (b.comparison, b.limit(planner))).collect();
    let limits: Vec<Vec<_>> = groups.iter().map(limits_of).collect();
    let known: Vec<_> = limits.iter().flatten().filter_map(|(_, limit)| limit.id()).collect();
    let distribution = (!known.is_empty()).then(|| variable.distribution(&known)).flatten();

    let mut answer = None;
    for (bounds, limits) in groups.iter().zip(limits) {
        let shares = bounds.iter().zip(share::selectivities(&limits, distribution.as_ref()));
        for (bound, share) in shares.filter(|(bound, _)| is_open(bound)) {
            bound.condition.cache_selectivity(share);
            answer = answer.or((bound.condition == own).then_some(share));
        }
    }
    answer
}

/// Adds each set of conditions that are ANDed: those of the list, and those inside its ORs.
fn collect_groups<'p>(conditions: List<'p>, groups: &mut Vec<Vec<Node<'p>>>) {
    let mut own: Vec<Vec<Node>> = Vec::new();
    for condition in conditions.iter().filter(|&condition| !collect_inside(condition, groups)) {
        // A table's join conditions are one list, though they belong to different joins.
        match own.iter_mut().find(|group| group[0].applies_with(condition)) {
            Some(group) => group.push(condition),
            None => own.push(vec![condition]),
        }
    }
    groups.extend(own);
}

/// Returns whether the condition is made of others.
fn collect_inside<'p>(condition: Node<'p>, groups: &mut Vec<Vec<Node<'p>>>) -> bool {
    let mut alone = |part| {
        if !collect_inside(part, groups) {
            groups.push(vec![part]);
        }
    };
    match condition.parts().shape() {
        Shape::Or(arms) => arms.iter().for_each(alone),
        Shape::Test(inner) => alone(inner),
        Shape::And(parts) => collect_groups(parts, groups),
        _ => return false,
    }
    true
}

impl<'p> Bound<'p> {
    fn of(extension: &Extension<'p>, column: Node<'p>, condition: Node<'p>) -> Option<Self> {
        let Shape::Operator { operator, operands, .. } = condition.clause().shape() else {
            return None;
        };
        let (left, right) = operands.pair()?;
        let is_commuted = !left.equals(column);
        let limit = if is_commuted { right.equals(column).then_some(left)? } else { right };
        let written = extension.comparison(operator).filter(|&found| found != Comparison::Equal)?;
        let comparison = if is_commuted { written.commuted() } else { written };
        limit.is_fixed().then_some(Self { condition, comparison, limit })
    }

    fn limit(&self, planner: Planner<'p>) -> Limit {
        match planner.estimate(self.limit).constant_id() {
            Some(Some(id)) => Limit::Known(id),
            Some(None) => Limit::Null,
            None => Limit::Unknown,
        }
    }
}
