//! What stands in for a table's written conditions while the planner makes paths on trial.

use super::derive::Deriver;
use super::server::{List, Node, Path, Relation, Shape};
use crate::decide::bounds::Fit;
use std::collections::{HashMap, HashSet};

pub struct Substitution<'p> {
    pub deriver: Deriver<'p>,
    /// For a written condition, ANDed ones that select the same rows. All are `RestrictInfo`s.
    substitutes: HashMap<Node<'p>, Vec<Node<'p>>>,
    /// For a bound of an exact substitute, the written condition.
    sources: HashMap<Node<'p>, Node<'p>>,
    /// The written conditions that may select far fewer rows than their bounds.
    loose: HashSet<Node<'p>>,
    /// The written conditions whose bounds have a width that can only be guessed.
    guessed: HashSet<Node<'p>>,
}

impl<'p> Substitution<'p> {
    pub fn new(table: Relation<'p>) -> Self {
        let (substitutes, sources, loose, guessed) = Default::default();
        Self { deriver: Deriver::new(table), substitutes, sources, loose, guessed }
    }

    /// Finds a substitute for a written condition, and returns whether there is one.
    pub fn learn(&mut self, written: Node<'p>) -> bool {
        let Some(derived) = self.deriver.derive(written.clause()) else { return false };
        let restriction = |condition| self.restriction(condition, written);
        let mut substitute: Vec<_> = derived.conditions.into_iter().map(restriction).collect();
        self.loose.extend((derived.fit == Fit::Loose).then_some(written));
        self.guessed.extend(derived.is_guess.then_some(written));
        if derived.fit == Fit::Exact {
            self.sources.extend(substitute.iter().map(|&bound| (bound, written)));
        } else {
            substitute.push(written.as_filter());
        }
        self.substitutes.insert(written, substitute);
        true
    }

    /// The same for each of several; returns whether any has one.
    pub fn learn_all(&mut self, written: impl Iterator<Item = Node<'p>>) -> bool {
        written.filter(|&condition| self.learn(condition)).count() > 0
    }

    pub fn apply(&self, written: impl Iterator<Item = Node<'p>>) -> List<'p> {
        self.apply_with(written, true)
    }

    pub fn has_guesses(&self) -> bool {
        !self.guessed.is_empty()
    }

    /// As `apply`, but the bounds whose width is a guess can be left out.
    pub fn apply_with(
        &self,
        written: impl Iterator<Item = Node<'p>>,
        with_guesses: bool,
    ) -> List<'p> {
        let is_refused = |one| self.is_refused(one, with_guesses);
        written
            .flat_map(|one| if is_refused(one) { vec![one] } else { self.substitute(one) })
            .collect()
    }

    /// As `apply_with`, for a scan that is offered for its order. It also gets the bounds that were
    /// left out, and the range around a list, whose arms only a bitmap can search. These may span
    /// the table, so their selectivity is 1: they can shorten the scan, but not make it look cheap.
    pub fn for_order(&self, written: List<'p>, with_guesses: bool) -> List<'p> {
        let left_out = |one| {
            let substitute =
                self.substitutes.get(&one).filter(|_| self.is_refused(one, with_guesses));
            let conditions = substitute.into_iter().flatten().map(|condition| condition.clause());
            conditions.filter(|&condition| self.deriver.is_bound(condition)).collect()
        };
        let uncounted = |one: Node<'p>| {
            let bounds = self.deriver.hull(one.clause()).unwrap_or_else(|| left_out(one));
            bounds.into_iter().map(move |bound| {
                let restriction = self.restriction(bound, one);
                restriction.cache_selectivity(1.0);
                restriction
            })
        };
        let counted = self.apply_with(written.iter(), with_guesses);
        counted.iter().chain(written.iter().flat_map(uncounted)).collect()
    }

    /// As `apply`, but only where the bounds tell how many rows there are.
    pub fn for_estimate(&self, written: List<'p>) -> List<'p> {
        let measured = |one| match self.loose.contains(&one) {
            // Anew, because the planner remembers an estimate that it made without statistics.
            true => vec![self.restriction(Node::clause(one), one)],
            false => self.substitute(one),
        };
        written.iter().flat_map(measured).collect()
    }

    fn is_refused(&self, written: Node<'p>, with_guesses: bool) -> bool {
        !with_guesses && self.guessed.contains(&written)
    }

    fn substitute(&self, written: Node<'p>) -> Vec<Node<'p>> {
        self.substitutes.get(&written).cloned().unwrap_or_else(|| vec![written])
    }

    /// Spares an index scan the written conditions that its bounds are equal to.
    pub fn credit(&self, path: Path<'p>) {
        path.credit(|bound| {
            self.sources.get(&bound).map(|written| (*written, self.substitutes[written].len()))
        });
    }

    /// A bitmap scan would compute its bounds again for each row of a lossy page. As its filter has
    /// the written conditions, it need only recheck that the id is not NULL. But the planner leaves
    /// out of the filter what the index conditions prove, and then the rechecks must stay.
    pub fn spare_rechecks(&self, bitmap: Path<'p>) {
        let is_bound = |condition| self.deriver.is_bound(condition);
        let searched = bitmap.searches().flat_map(|(_, conditions)| conditions);
        if self.deriver.may_prove_another(searched.filter(|&one| is_bound(one)).collect()) {
            return;
        }
        bitmap.replace_rechecks(|condition| {
            let id = match is_bound(condition).then(|| condition.shape())? {
                Shape::Operator { operands, .. } => operands.get(0)?,
                Shape::AnyOf { left, .. } => left,
                _ => return None,
            };
            Some(id.copy().null_test(false))
        });
    }

    fn restriction(&self, condition: Node<'p>, written: Node<'p>) -> Node<'p> {
        let planner = self.deriver.recogniser.0.planner;
        let restriction = condition.restriction_like(planner, Some(written));
        self.cache_selectivities(restriction);
        restriction
    }

    fn cache_selectivities(&self, condition: Node<'p>) {
        if let Shape::And(parts) | Shape::Or(parts) = condition.parts().shape() {
            parts.iter().for_each(|part| self.cache_selectivities(part));
        } else if let Some(share) = self.deriver.selectivity(condition.clause()) {
            condition.cache_selectivity(share);
        }
    }
}
