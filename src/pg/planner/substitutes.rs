//! What takes the place of a table's written conditions while the planner makes its paths again.

use super::derive::Deriver;
use super::map::Map;
use super::nodes::{Clause, Expr, List, Parts, Path, Rel, RestrictInfo, Shape};
use crate::decide::bounds::Lossiness;
use crate::pg::memory::PgVec;

type Restrictions<'p> = List<RestrictInfo<'p>>;

pub struct Substitutes<'p> {
    rel: Rel<'p>,
    deriver: Deriver<'p>,
    by_written: Map<RestrictInfo<'p>, Substitute<'p>>,
    /// For a bound of an exact substitute, the written condition and how many bounds it has.
    sources: Map<RestrictInfo<'p>, (RestrictInfo<'p>, usize)>,
    has_unknown_width: bool,
}

/// ANDed conditions that select the same rows as a written one: its bounds, and a copy of it unless
/// they are exact.
#[derive(Clone, Copy)]
struct Substitute<'p> {
    clauses: Restrictions<'p>,
    lossiness: Lossiness,
    is_of_unknown_width: bool,
}

impl<'p> Substitutes<'p> {
    pub fn new(rel: Rel<'p>) -> Self {
        Self {
            rel,
            deriver: Deriver::new(rel),
            by_written: Map::new(),
            sources: Map::new(),
            has_unknown_width: false,
        }
    }

    /// Finds one for each condition that can have one, and returns whether any can.
    pub fn add_for(&mut self, written: impl Iterator<Item = RestrictInfo<'p>>) -> bool {
        written.filter_map(|one| self.add_one(one)).count() > 0
    }

    fn add_one(&mut self, written: RestrictInfo<'p>) -> Option<()> {
        let derived = self.deriver.derive(written.clause())?;
        let (lossiness, is_of_unknown_width) = (derived.lossiness, derived.is_of_unknown_width);
        let bounds = derived.clauses.iter().map(|clause| self.restrictinfo(clause, written));
        let clauses: Restrictions =
            bounds.chain((lossiness != Lossiness::Exact).then(|| written.as_filter())).collect();
        if lossiness == Lossiness::Exact {
            clauses.iter().for_each(|bound| self.sources.insert(bound, (written, clauses.len())));
        }
        self.has_unknown_width |= is_of_unknown_width;
        self.by_written.insert(written, Substitute { clauses, lossiness, is_of_unknown_width });
        Some(())
    }

    pub fn has_unknown_width(&self) -> bool {
        self.has_unknown_width
    }

    pub fn is_bound(&self, clause: Expr<'p>) -> bool {
        self.deriver.is_bound(clause)
    }

    /// The bounds that stand for a written condition.
    pub fn bounds_of(&self, written: RestrictInfo<'p>) -> impl Iterator<Item = RestrictInfo<'p>> {
        let substitute = self.by_written.get(written);
        substitute.into_iter().flat_map(|one| {
            one.clauses
                .iter()
                .take(one.clauses.len() - usize::from(one.lossiness != Lossiness::Exact))
        })
    }

    /// The conditions, each replaced by its substitute if it has one that is wanted.
    pub fn apply(&self, written: Restrictions<'p>, with_unknown_width: bool) -> Restrictions<'p> {
        self.replace(written, |_, substitute| {
            (with_unknown_width || !substitute.is_of_unknown_width).then_some(substitute.clauses)
        })
    }

    /// As `apply`, but only where the bounds tell how many rows there are.
    pub fn for_estimate(&self, written: Restrictions<'p>) -> Restrictions<'p> {
        self.replace(written, |one, Substitute { clauses, lossiness, is_of_unknown_width }| {
            // A fresh `RestrictInfo`, because the old one caches a `norm_selec` made without statistics.
            let fresh = || List::of(&[self.restrictinfo(one.clause(), one)]);
            let tells = lossiness != Lossiness::VeryLossy && !is_of_unknown_width;
            Some(if tells { clauses } else { fresh() })
        })
    }

    /// As `apply`, for a scan that is added for its order. It also gets the bounds that were left out,
    /// and the range around an OR, whose arms only a bitmap can search. These may span the table, so
    /// their selectivity is 1: they can shorten the scan, but not make it look cheap.
    pub fn for_order(
        &self,
        written: Restrictions<'p>,
        with_unknown_width: bool,
    ) -> Restrictions<'p> {
        let mut uncounted = PgVec::new();
        for one in written.iter() {
            let is_left_out = !with_unknown_width
                && self.by_written.get(one).is_some_and(|s| s.is_of_unknown_width);
            for bound in self.bounds_of(one).map(RestrictInfo::clause) {
                let bounds = self
                    .deriver
                    .hull(bound)
                    .chain((is_left_out && self.is_bound(bound)).then_some(bound));
                uncounted.extend(bounds.map(|bound| {
                    RestrictInfo::new(self.rel.root(), bound, Some(one)).with_selectivity(1.0)
                }));
            }
        }
        self.apply(written, with_unknown_width).iter().chain(uncounted).collect()
    }

    fn replace(
        &self,
        written: Restrictions<'p>,
        by: impl Fn(RestrictInfo<'p>, Substitute<'p>) -> Option<Restrictions<'p>>,
    ) -> Restrictions<'p> {
        let replaced = |one| {
            let others = self.by_written.get(one).and_then(|substitute| by(one, substitute));
            others.is_none().then_some(one).into_iter().chain(others.unwrap_or(List::NIL).iter())
        };
        written.iter().flat_map(replaced).collect()
    }

    /// A scan that searches for exact bounds need not check the written condition too.
    pub fn mark_clauses_redundant(&self, path: &mut Path<'p>) {
        path.mark_clauses_redundant(|bound| self.sources.get(bound));
    }

    /// A bitmap scan would compute its bounds again for each row of a lossy page. As its filter has
    /// the written conditions, it need only recheck that the id is not NULL. But the planner leaves
    /// out of the filter what the index conditions prove, and then the rechecks must stay.
    pub fn simplify_rechecks(&self, bitmap: &mut Path<'p>) {
        let mut searched = PgVec::new();
        bitmap.for_each_search(|_, clause| {
            searched.extend(clause.filter(|&clause| self.is_bound(clause)))
        });
        if self.deriver.may_prove_another(List::of(&searched)) {
            return;
        }
        bitmap.replace_rechecks(|clause| {
            let id = match self.is_bound(clause).then(|| clause.shape())? {
                Shape::OpExpr { args, .. } => args.get(0)?,
                Shape::Any { left, .. } => left,
                _ => return None,
            };
            Some(id.copy().null_test(false))
        });
    }

    fn restrictinfo(&self, clause: Expr<'p>, written: RestrictInfo<'p>) -> RestrictInfo<'p> {
        let made = RestrictInfo::new(self.rel.root(), clause, Some(written));
        self.cache_selectivities(made.into());
        made
    }

    fn cache_selectivities(&self, clause: Clause<'p>) {
        if let Parts::And(parts) | Parts::Separate(parts) = clause.parts() {
            parts.iter().for_each(|part| self.cache_selectivities(part));
        } else if let Some(info) = clause.restrictinfo()
            && let Some(selectivity) = self.deriver.selectivity(info.clause())
        {
            info.with_selectivity(selectivity);
        }
    }
}
