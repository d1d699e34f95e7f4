//! The selectivity of `<`, `<=`, `>` and `>=` between ids.
//!
//! PostgreSQL cannot interpolate in the histogram of a type that it does not know. And it shows an
//! estimator one comparison at a time, though `decide::selectivity` needs all that are ANDed. So the
//! first call looks for them in the query, and leaves each its answer in its `RestrictInfo`.

use super::extension::Extension;
use super::nodes::{
    Clause, Expr, Handle, List, Parts, PlannerInfo, Rel, RestrictInfo, Shape, VariableStatData,
};
use crate::decide::distribution::Distribution;
use crate::decide::selectivity::{self, Limit, ONE_SIDED};
use crate::id::range::Comparison;
use crate::pg::memory::PgVec;
use pgrx::pg_sys::Oid;

sql_functions! {
    fn objectid_range_sel<'p>(root: PlannerInfo<'p>, operator: Oid, args: List<Expr<'p>>, relid: i32) -> f64 {
        range_sel(root, operator, args, relid).unwrap_or(ONE_SIDED)
    }
}

/// A comparison of the column with a value that is the same for all its rows.
struct Bound<'p> {
    /// The same for all that are ANDed.
    group: usize,
    /// `None` for the one that is asked about, if the query does not have it.
    clause: Option<Clause<'p>>,
    position: usize,
    comparison: Comparison,
    written_limit: Expr<'p>,
    limit: Limit,
}

fn range_sel<'p>(
    root: PlannerInfo<'p>,
    operator: Oid,
    args: List<Expr<'p>>,
    relid: i32,
) -> Option<f64> {
    let (left, right) = args.pair()?;
    let column = if left.is_pseudo_constant() { right } else { left };
    let extension = Extension::of_type(root, column.expr_type())?;
    VariableStatData::examine(root, column, relid, |variable| {
        let rel = variable.rel();
        let own = find_clause(root, rel, operator, args);
        // The planner does not read its cache for a join's condition, so it may ask again.
        if let Some(known) = own.and_then(|(clause, _)| clause.restrictinfo()?.selectivity()) {
            return Some(known);
        }
        let asked = Bound::of(extension, column, operator, args)?;
        let mut bounds = PgVec::new();
        match own {
            None => bounds.push(asked),
            Some((_, own_group)) => {
                for_each_comparison(root, rel, &mut |clause, group, operator, args| {
                    // A bare clause has nowhere to keep its answer.
                    let bound = (group == own_group || clause.restrictinfo().is_some())
                        .then(|| Bound::of(extension, column, operator, args));
                    let position = bounds.len();
                    bounds.extend(bound.flatten().map(|bound| Bound {
                        group,
                        clause: Some(clause),
                        position,
                        ..bound
                    }));
                })
            }
        }
        let answer = estimate(root, variable, &mut bounds, own.map(|(clause, _)| clause));
        bounds.free();
        answer
    })
}

/// The clause that is asked about, and its group. Identity tells apart equal comparisons in two arms of
/// an OR; equality finds copies.
fn find_clause<'p>(
    root: PlannerInfo<'p>,
    rel: Option<Rel<'p>>,
    operator: Oid,
    args: List<Expr<'p>>,
) -> Option<(Clause<'p>, usize)> {
    let find = |is_same: &dyn Fn(List<Expr<'p>>) -> bool| {
        let mut found = None;
        for_each_comparison(root, rel, &mut |clause, group, its_operator, its_args| {
            found = found.or_else(|| {
                (its_operator == operator && is_same(its_args)).then_some((clause, group))
            });
        });
        found
    };
    find(&|found| found == args).or_else(|| find(&|found| found.equal(args)))
}

/// Answers for all that have no answer yet, and returns that for `own`.
fn estimate<'p>(
    root: PlannerInfo<'p>,
    variable: &mut VariableStatData<'p>,
    bounds: &mut [Bound<'p>],
    own: Option<Clause<'p>>,
) -> Option<f64> {
    // Those that have their answer keep it, so the others answer for the rows that they leave.
    bounds.sort_unstable_by_key(|bound| (bound.group, bound.lacks_estimate(), bound.position));
    let same_group = |a: &Bound, b: &Bound| a.group == b.group;
    let lacks_estimate = |group: &[Bound]| group.iter().any(Bound::lacks_estimate);
    for bound in bounds.chunk_by_mut(same_group).filter(|group| lacks_estimate(group)).flatten() {
        let limit = match variable.rel() {
            Some(rel) => rel.estimate_call(bound.written_limit),
            None => root.estimate_expression_value(bound.written_limit),
        };
        bound.limit = match limit.const_id() {
            Some(Some(id)) => Limit::Known(id),
            Some(None) => Limit::Null,
            None => Limit::Unknown,
        };
    }
    let known = bounds.iter().filter_map(|bound| bound.limit.id());
    let answer_all = |ids: Option<&Distribution>| {
        let mut answer = None;
        for group in bounds.chunk_by(same_group).filter(|group| lacks_estimate(group)) {
            let mut next = selectivity::conditional(ids);
            for bound in group {
                let selectivity = next(bound.comparison, bound.limit);
                if bound.lacks_estimate() {
                    bound.restrictinfo().map(|info| info.with_selectivity(selectivity));
                    answer = answer.or((bound.clause == own).then_some(selectivity));
                }
            }
        }
        answer
    };
    if known.clone().next().is_some() {
        variable.with_distribution(known, answer_all)
    } else {
        answer_all(None)
    }
}

type Visit<'a, 'p> = &'a mut dyn FnMut(Clause<'p>, usize, Oid, List<Expr<'p>>);

/// Passes on each operator clause that may be about the relation, with its group, operator and arguments.
fn for_each_comparison<'p>(root: PlannerInfo<'p>, rel: Option<Rel<'p>>, visit: Visit<'_, 'p>) {
    if let Some(rel) = rel {
        visit_anded(rel.baserestrictinfo().into(), visit);
        visit_anded(rel.joininfo().into(), visit);
        rel.indexes().for_each(|index| visit_anded(index.indpred().into(), visit));
    }
    visit_anded(root.having_qual().into(), visit);
}

fn visit_anded<'p>(clauses: List<Clause<'p>>, visit: Visit<'_, 'p>) {
    for clause in clauses.iter() {
        // A table's join conditions are one list, though they belong to different joins.
        let first = clauses.iter().find(|other| other.applies_with(clause)).unwrap_or(clause);
        visit_one(clause, first, visit);
    }
}

/// A group is known by the address of its first clause.
fn visit_one<'p>(clause: Clause<'p>, first: Clause<'p>, visit: Visit<'_, 'p>) {
    match clause.parts() {
        Parts::And(parts) => visit_anded(parts, visit),
        Parts::Separate(parts) => parts.iter().for_each(|part| visit_one(part, part, visit)),
        Parts::None => {
            if let Some(Shape::OpExpr { operator, args, .. }) = clause.simple().map(Expr::shape) {
                visit(clause, first.as_ptr().addr(), operator, args);
            }
        }
    }
}

impl<'p> Bound<'p> {
    fn of(
        extension: Extension<'p>,
        column: Expr<'p>,
        operator: Oid,
        args: List<Expr<'p>>,
    ) -> Option<Self> {
        let (left, right) = args.pair()?;
        let is_commuted = !left.equal(column);
        let written_limit = if is_commuted { right.equal(column).then_some(left)? } else { right };
        let written = extension.comparison(operator).filter(|&found| found != Comparison::Equal)?;
        let comparison = if is_commuted { written.commuted() } else { written };
        let bound = Self {
            group: 0,
            clause: None,
            position: 0,
            comparison,
            written_limit,
            limit: Limit::Unknown,
        };
        written_limit.is_pseudo_constant().then_some(bound)
    }

    fn restrictinfo(&self) -> Option<RestrictInfo<'p>> {
        self.clause?.restrictinfo()
    }

    fn lacks_estimate(&self) -> bool {
        self.restrictinfo().and_then(RestrictInfo::selectivity).is_none()
    }
}
