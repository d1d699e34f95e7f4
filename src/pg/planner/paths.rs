//! Offers the planner the index scans that the bounds allow.
//!
//! The planner is shown the bounds in place of the written conditions, and makes its index paths a
//! second time. Those that search for a bound are offered beside the ones it had. Once offered, a
//! path checks the written conditions again, so a scan that uses no bound never computes one.

use super::guesses::Allowed;
use super::server::{Index, List, Node, Path, Relation, Shape};
use super::substitution::Substitution;
use super::{indexes, lists, order};
use crate::decide::bounds::Fit;

pub fn offer(table: Relation) {
    let mut substitution = Substitution::new(table);
    let is_restricted = substitution.learn_all(table.restrictions().iter());
    let restrictions = substitution.apply(table.restrictions().iter());

    let joins = table.join_conditions();
    if is_restricted
        && table.can_become_empty()
        && table.supposing(restrictions, joins, || table.contradicts_constraints())
    {
        return table.set_empty();
    }
    if !table.is_scanned_as_usual() {
        return;
    }
    // The bounds know more than the written condition, unless the user has gathered statistics.
    let recogniser = substitution.deriver.recogniser;
    let has_statistics =
        || table.expressions_with_statistics().any(|e| recogniser.subject(e).is_some());
    let measured = (is_restricted && !has_statistics())
        .then(|| substitution.for_estimate(table.restrictions()));
    // Now, because an estimate that is first made in a trial cannot probe the real indexes.
    let rows = measured.map(|measured| table.supposing(measured, joins, || table.estimate_rows()));
    // Before the trials too, because each index scan of a bitmap is charged for all these rows.
    if let Some(rows) = rows {
        table.set_rows(rows);
    }

    let proved = prove_predicates(table, &mut substitution, restrictions, is_restricted);
    // `min` and `max` bring a null test, which is worth no search if every row passes it.
    let is_null_test = |one: Node| matches!(one.clause().shape(), Shape::IsNull(_, false));
    let is_idle =
        rows.is_some_and(|rows| rows >= table.all_rows()) && restrictions.iter().all(is_null_test);
    if !proved.is_empty() || (table.stand_in().is_some() && recogniser.has_id_index()) {
        offer_scans(table, &mut substitution, restrictions, is_restricted && !is_idle, &proved);
    }
    if let Some(measured) = measured {
        table.supposing(measured, joins, || table.estimate_fed_paths());
    }
}

/// The partial indexes that become usable, as the time and the id each imply bounds on the other.
fn prove_predicates<'p>(
    table: Relation<'p>,
    substitution: &mut Substitution<'p>,
    restrictions: List<'p>,
    is_restricted: bool,
) -> Vec<Index<'p>> {
    let mut proved = Vec::new();
    for index in table.indexes().filter(|index| !index.is_usable()) {
        let exact =
            |part| substitution.deriver.derive(part).filter(|derived| derived.fit == Fit::Exact);
        let on_ids: Vec<_> = index.predicate().iter().map(exact).collect();
        if !is_restricted && on_ids.iter().all(Option::is_none) {
            continue;
        }
        let known: List = table.restrictions().iter().chain(restrictions.iter()).collect();
        let follows = |parts: &[Node<'p>]| List::of(parts).follows_from(known);
        let mut parts = index.predicate().iter().zip(on_ids);
        if parts
            .all(|(part, on_id)| follows(&[part]) || on_id.is_some_and(|d| follows(&d.conditions)))
        {
            index.set_usable();
            proved.push(index);
        }
    }
    proved
}

fn offer_scans<'p>(
    table: Relation<'p>,
    substitution: &mut Substitution<'p>,
    restrictions: List<'p>,
    is_restricted: bool,
    proved: &[Index<'p>],
) {
    let recogniser = substitution.deriver.recogniser;
    let mut equalities = table.equalities(&|side| recogniser.subject(side).is_some());
    equalities.retain(|&equality| substitution.learn(equality));
    let is_joined =
        substitution.learn_all(table.join_conditions().iter()) || !equalities.is_empty();

    let indexes = indexes::worth_trying(table);
    let allowed = if substitution.has_guesses() { Allowed::on(table) } else { Allowed::Anywhere };
    if is_restricted || is_joined || !proved.is_empty() {
        let joins = table.join_conditions().iter().chain(equalities).collect();
        let paths = try_searches(table, &indexes, substitution, joins, allowed);
        offer_searches(paths, substitution, proved);
        lists::prefer_known(table, &substitution.deriver);
    }
    order::offer(table, &indexes, substitution, restrictions, allowed);
}

fn try_searches<'p>(
    table: Relation<'p>,
    indexes: &[Index<'p>],
    substitution: &Substitution<'p>,
    joins: List<'p>,
    allowed: Allowed<'p>,
) -> Vec<Path<'p>> {
    let try_indexes = |indexes: &[Index<'p>], with_guesses| {
        let apply = |written: List<'p>| substitution.apply_with(written.iter(), with_guesses);
        let trials: Vec<_> =
            indexes.iter().map(|index| index.trial(apply(index.restrictions()))).collect();
        table.supposing(apply(table.restrictions()), apply(joins), || {
            table.try_indexes(trials.into_iter())
        })
    };
    let mut paths = try_indexes(indexes, matches!(allowed, Allowed::Anywhere));
    if let Allowed::OnlyIn(index) | Allowed::OnlyInOrderOf(index) = allowed {
        let is_allowed = |path: &Path| matches!(allowed, Allowed::OnlyIn(_)) || !path.is_bitmap();
        paths.extend(try_indexes(&[index], true).into_iter().filter(is_allowed));
    }
    paths
}

fn offer_searches<'p>(
    mut paths: Vec<Path<'p>>,
    substitution: &Substitution<'p>,
    proved: &[Index<'p>],
) {
    let is_new = |path: &Path<'p>| {
        path.searches().any(|(index, mut conditions)| {
            proved.iter().any(|known| known.is(index))
                || conditions.any(|condition| substitution.deriver.is_bound(condition))
        })
    };
    // Chosen before any is credited, because a scan can also be part of a bitmap.
    paths.retain(is_new);
    paths.iter().for_each(|&path| substitution.credit(path));
    paths
        .iter()
        .filter(|path| path.is_bitmap())
        .for_each(|&path| substitution.spare_rechecks(path));
    paths.into_iter().for_each(Path::offer);
}
