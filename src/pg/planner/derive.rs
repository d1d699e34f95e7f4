//! Writes the bounds that follow from a condition as expressions.
//!
//! `T >= x` gives `id >= objectid_lower_bound(x, true)`. A limit that no id meets is NULL, so the
//! bound is NULL where the condition is false. Both reject the row only because the search for
//! conditions descends through nothing but AND and OR.

use super::recognise::{IdColumn, OfId, Recogniser};
use super::server::{Extension, List, Node, Relation, Shape};
use super::{helpers, lists, statistics};
use crate::decide::bounds::{Bound, Decision, Fit, Helper, Side, Value, decide};
use crate::decide::condition::{Operand, Test};
use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::id::time::Instant;
use std::collections::{HashMap, HashSet};
use std::iter::{once, repeat};

pub struct Deriver<'p> {
    pub recogniser: Recogniser<'p>,
    /// Every bound made so far.
    bounds: HashSet<Node<'p>>,
    /// The selectivities of the bounds and written conditions that the planner would misjudge.
    shares: HashMap<Node<'p>, f64>,
    /// The conditions, and the parts of ORs, that gave no bound.
    others: Vec<Node<'p>>,
    /// For a bound around the times of a list that is not known yet, that list.
    pub unknown_lists: HashMap<Node<'p>, Node<'p>>,
    is_estimating: bool,
}

/// ANDed conditions that every row meets which meets the written one.
pub struct Derived<'p> {
    pub conditions: Vec<Node<'p>>,
    pub fit: Fit,
    /// Whether the plan can only guess how wide the bounds are.
    pub is_guess: bool,
}

impl<'p> Deriver<'p> {
    pub fn new(table: Relation<'p>) -> Self {
        Self { is_estimating: true, ..Self::for_pruning(table) }
    }

    /// Makes no estimate, and so can be used before the planner has registered the table.
    pub fn for_pruning(table: Relation<'p>) -> Self {
        let (bounds, shares, others, unknown_lists) = Default::default();
        let recogniser = Recogniser(table);
        Self { recogniser, bounds, shares, others, unknown_lists, is_estimating: false }
    }

    /// Whether these bounds may help to prove any of the other conditions that have been seen, or a
    /// part of one, beyond that an id is not NULL.
    pub fn may_prove_another(&self, bounds: List<'p>) -> bool {
        let is_id = |node| self.recogniser.id_column(node).is_some();
        let mut others = Vec::new();
        for &other in &self.others {
            match other.shape() {
                Shape::IsNull(column, false) if is_id(column) => {}
                // `NOT IN` is proved item by item, and a bound need prove only one.
                Shape::AllOf(left) if is_id(left) => return true,
                _ => others.push(other),
            }
        }
        !others.is_empty() && List::of(&[Node::or(&others)]).follows_from(bounds)
    }

    pub fn is_bound(&self, condition: Node<'p>) -> bool {
        self.bounds.contains(&condition)
    }

    pub fn selectivity(&self, condition: Node<'p>) -> Option<f64> {
        self.shares.get(&condition).copied()
    }

    /// Only the conditions, of all that give some.
    pub fn derive_all(&mut self, written: impl Iterator<Item = Node<'p>>) -> Vec<Node<'p>> {
        written
            .filter_map(|one| self.derive(one.clause()))
            .flat_map(|found| found.conditions)
            .collect()
    }

    /// `None` if nothing follows for an id.
    pub fn derive(&mut self, written: Node<'p>) -> Option<Derived<'p>> {
        let Shape::Or(arms) = written.shape() else {
            let derived = self.comparison(written);
            self.others.extend(derived.is_none().then_some(written));
            return derived;
        };
        let (mut fit, mut is_guess) = (None, false);
        let mut derive_part = |part| match self.derive(part) {
            Some(derived) => {
                fit = fit.max(Some(derived.fit));
                is_guess |= derived.is_guess;
                derived.conditions
            }
            None => vec![part],
        };
        let arm = |arm: Node<'p>| match arm.shape() {
            Shape::And(parts) => parts.iter().flat_map(&mut derive_part).collect(),
            _ => derive_part(arm),
        };
        let arms: Vec<_> = arms.iter().map(arm).collect();
        fit.map(|fit| Derived { conditions: vec![any_of(&arms)], fit, is_guess })
    }

    fn comparison(&mut self, written: Node<'p>) -> Option<Derived<'p>> {
        let (of_id, test) = self.recogniser.condition(written)?;
        let table = self.recogniser.0;
        let Decision { arms, fit } = decide(&of_id.subject, &test, || lists::room(table))?;
        let arm = |arm: &Vec<_>| arm.iter().map(|bound| self.bound(of_id.column, bound)).collect();
        let mut arms: Vec<Vec<Node>> = arms.iter().map(arm).collect::<Option<_>>()?;
        self.bounds.extend(arms.iter().flatten());
        let is_guess = self.is_estimating && self.estimate(written, &of_id, &test, &arms, fit);
        let conditions = if arms.len() == 1 { arms.remove(0) } else { vec![any_of(&arms)] };
        Some(Derived { conditions, fit, is_guess })
    }

    /// For a list with several arms, the bounds of one range around them all.
    pub fn hull(&self, written: Node<'p>) -> Option<Vec<Node<'p>>> {
        matches!(written.shape(), Shape::AnyOf { .. }).then_some(())?;
        let (of_id, test) = self.recogniser.condition(written)?;
        let decision = decide(&of_id.subject, &test, || lists::room(self.recogniser.0))?;
        (decision.arms.len() > 1).then_some(())?;
        decision.hull().iter().map(|bound| self.bound(of_id.column, bound)).collect()
    }

    /// Notes the shares that the planner would misjudge. Returns whether the bounds are a guess.
    fn estimate(
        &mut self,
        written: Node<'p>,
        of_id: &OfId<'p>,
        test: &Test<Node<'p>>,
        arms: &[Vec<Node<'p>>],
        fit: Fit,
    ) -> bool {
        let table = self.recogniser.0;
        let is_unknown = |value| !table.planner.estimate(value).is_constant();
        match *test {
            // The planner would count every time of the list in every partition.
            Test::Among(ref times) if fit == Fit::Loose => {
                let one = statistics::share_of_seconds(table, of_id.column, 1);
                self.shares.extend(one.map(|one| (written, (one * times.count() as f64).min(1.0))));
                false
            }
            // Two unknown limits look like any range, whatever an equality really selects.
            Test::Compare(Comparison::Equal, Operand(value, _))
            | Test::AnyOf { array: Operand(value, _), .. }
                if is_unknown(value) =>
            {
                let share = statistics::share_of_one_result(table, of_id)
                    .unwrap_or_else(|| table.selectivity(written) / arms.len() as f64);
                for arm in arms {
                    self.shares.extend(arm.iter().copied().zip(once(share).chain(repeat(1.0))));
                }
                if fit == Fit::Loose {
                    self.unknown_lists.extend(arms.iter().flatten().map(|&bound| (bound, value)));
                }
                fit == Fit::Loose
            }
            Test::Compare(..) | Test::Row { .. } if of_id.subject.is_bare() => false,
            Test::Compare(..) | Test::Row { .. } | Test::Within(_) => {
                let limit = |bound: &Node<'p>| bound.call()?.1.get(1);
                arms.iter().flatten().filter_map(limit).any(is_unknown)
            }
            _ => false,
        }
    }

    fn bound(&self, column: IdColumn<'p>, bound: &Bound<Node<'p>>) -> Option<Node<'p>> {
        let (IdColumn { id, extension }, planner) = (column, self.recogniser.0.planner);
        Some(match bound {
            Bound::Compare(comparison, limit) => {
                let limit = match known_limit(limit) {
                    Some(known) => extension.constant(known),
                    None => planner.fold(self.value(extension, limit)?),
                };
                Node::operator(extension.operator(*comparison)?, id.copy(), limit)
            }
            Bound::AnyOf(texts) => {
                let ids =
                    self.operand(*texts)?.map_texts(helpers::find(&extension, Helper::Parse)?);
                Node::any_of(extension.operator(Comparison::Equal)?, id.copy(), planner.fold(ids))
            }
            Bound::IsNull(is_null) => id.copy().null_test(*is_null),
        })
    }

    fn value(&self, extension: Extension<'p>, value: &Value<Node<'p>>) -> Option<Node<'p>> {
        let planner = self.recogniser.0.planner;
        let all = |values: &[_]| {
            values.iter().map(|one| self.value(extension, one)).collect::<Option<Vec<_>>>()
        };
        Some(match value {
            Value::Written(operand) => self.operand(*operand)?,
            Value::Id(id) => extension.constant(*id),
            Value::Boolean(flag) => planner.boolean(*flag),
            Value::Integer(number) => planner.integer(*number),
            Value::Steps(steps) => {
                let mut words = Vec::new();
                for (name, argument) in steps.iter().map(|step| step.words()) {
                    let argument = match argument {
                        Ok(text) => planner.text(&text),
                        Err(Some(zone)) => self.operand(*zone)?,
                        Err(None) => planner.text(""),
                    };
                    words.extend([planner.text(name), argument]);
                }
                planner.text_array(&words)
            }
            Value::Call(helper, arguments) => {
                Node::call_of(helpers::find(&extension, *helper)?, &all(arguments)?)
            }
            Value::Least(values) | Value::Greatest(values) => {
                let values = all(values)?;
                let (first, others) = values.split_first()?;
                first.extreme(others, matches!(value, Value::Greatest(_)))
            }
        })
    }

    /// Not copied, because every limit is folded, and folding copies.
    fn operand(&self, written: Node<'p>) -> Option<Node<'p>> {
        self.recogniser.is_operand(written).then_some(written)
    }
}

/// The usual limit, for a constant `timestamptz`, without the cost of having the server compute it.
fn known_limit(limit: &Value<Node>) -> Option<Option<ObjectId>> {
    let Value::Call(Helper::Time(side, _), arguments) = limit else { return None };
    let [Value::Written(time), Value::Boolean(inclusive)] = arguments[..] else { return None };
    let bound = if *side == Side::Lower { Instant::lower_bound } else { Instant::upper_bound };
    Some(bound(time.constant_instant()?, inclusive))
}

/// Even an arm of one condition is an AND, which keeps PostgreSQL 18 from merging arms into a list.
fn any_of<'p>(arms: &[Vec<Node<'p>>]) -> Node<'p> {
    Node::or(&arms.iter().map(|arm| Node::and(arm)).collect::<Vec<_>>())
}
