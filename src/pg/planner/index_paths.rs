//! Adds the index paths that the bounds allow.
//!
//! The planner is shown the bounds in place of the written conditions, and makes its index paths a
//! second time. Those that search for a bound are added beside the ones it had. Once added, a path
//! checks the written conditions again, so a scan that uses no bound never computes one.

use super::nodes::{Expr, Index, List, Path, Rel, RestrictInfo, ScanRel, Shape};
use super::substitutes::Substitutes;
use super::unknown_width::{self, AllowedIndexes, AllowedIndexes::*};
use super::{clauses, pathkeys};
use crate::pg::memory::PgVec;

type Restrictions<'p> = List<RestrictInfo<'p>>;

pub fn add(scan: ScanRel) {
    let rel = scan.rel();
    let (written, mut substitutes) = (rel.baserestrictinfo(), Substitutes::new(rel));
    let is_restricted = substitutes.add_for(written.iter());
    let restrictions = if is_restricted { substitutes.apply(written, true) } else { written };
    if (is_restricted && scan.is_excluded_by_constraints(restrictions) && scan.mark_dummy())
        || !scan.uses_standard_scan()
    {
        return;
    }

    // The bounds know more than the written condition, unless the user has gathered statistics.
    let has_statistics =
        || rel.exprs_with_statistics().any(|expr| clauses::subject(rel, expr).is_some());
    let estimated = (is_restricted && !has_statistics()).then(|| substitutes.for_estimate(written));
    // Before any path is made: each index scan of a bitmap is charged for all these rows, and an
    // estimate that is first made for a copy of one index cannot probe the others.
    if let Some(estimated) = estimated {
        scan.estimate_rows_by(estimated);
    }

    let proved = if is_restricted { prove_predicates(rel, restrictions) } else { PgVec::new() };
    // `min` and `max` bring a null test, which is worth no search if every row passes it.
    let is_not_null =
        |one: RestrictInfo| matches!(one.clause().shape(), Shape::NullTest { is_null: false, .. });
    let selects_every_row = estimated.is_some() && rel.rows() >= rel.tuples();
    let is_narrowed = is_restricted && !(selects_every_row && restrictions.iter().all(is_not_null));
    if !proved.is_empty() || clauses::has_id_index(rel) {
        add_scans(scan, &mut substitutes, restrictions, is_narrowed, &proved);
    }
    if let Some(estimated) = estimated {
        scan.estimate_parameterized_rows_by(estimated);
    }
}

/// The partial indexes that become usable, because the bounds imply their predicates on the id.
fn prove_predicates<'p>(rel: Rel<'p>, restrictions: Restrictions<'p>) -> PgVec<Index<'p>> {
    let known = || rel.baserestrictinfo().iter().chain(restrictions.iter()).collect::<List<_>>();
    let is_proved =
        |index: &Index<'p>| !index.is_usable() && index.indpred().is_implied_by(known());
    rel.indexes().filter(is_proved).inspect(|index| index.set_pred_ok()).collect()
}

fn add_scans<'p>(
    scan: ScanRel<'p>,
    substitutes: &mut Substitutes<'p>,
    restrictions: Restrictions<'p>,
    is_restricted: bool,
    proved: &[Index<'p>],
) {
    let rel = scan.rel();
    let equalities = scan.implied_equalities(&|side| clauses::subject(rel, side).is_some());
    let is_joined = substitutes.add_for(rel.joininfo().iter().chain(equalities.iter().copied()));
    // A partial index that the whole query cannot use may still serve one arm of an OR.
    let indexes: PgVec<_> = rel.indexes().filter(|&index| !is_redundant(rel, index)).collect();
    let allowed = if substitutes.has_unknown_width() { AllowedIndexes::on(scan) } else { Anywhere };
    if is_restricted || is_joined || !proved.is_empty() {
        let is_new = |path: &Path<'p>| {
            let mut is_new = false;
            path.for_each_search(|index, clause| match clause {
                Some(clause) => is_new |= substitutes.is_bound(clause),
                None => is_new |= proved.iter().any(|known| known.is_same(index)),
            });
            is_new
        };
        // Filter first: marking rewrites `indexclauses`, and a `BitmapHeapPath` may share an `IndexPath`.
        let mut paths: PgVec<_> = create_paths(scan, &indexes, substitutes, &equalities, allowed)
            .filter(is_new)
            .collect();
        paths.iter_mut().for_each(|path| substitutes.mark_clauses_redundant(path));
        for bitmap in paths.iter_mut().filter(|path| path.is_bitmap()) {
            substitutes.simplify_rechecks(bitmap);
        }
        paths.into_iter().for_each(Path::add);
    }
    pathkeys::add_ordered_paths(scan, &indexes, substitutes, restrictions, allowed);
}

/// Making paths again is most of what we add to the planning time. An index on `(customer, id)` adds
/// nothing to the key in a query that never names the customer.
fn is_redundant<'p>(rel: Rel<'p>, index: Index<'p>) -> bool {
    let is_plain = |index: Index| index.is_ordered() && index.indpred().is_empty();
    let has_key = |id: Expr<'p>| {
        let starts_with_id = |other: Index<'p>| other.keys().take(1).any(|key| key.equal(id));
        clauses::id_column(rel, id).is_some()
            && rel.indexes().any(|other| is_plain(other) && starts_with_id(other))
    };
    let Some(id) = index.keys().skip(1).find(|&key| has_key(key)) else { return false };
    is_plain(index) && !rel.may_read_any(index.columns().filter(|&column| column != id))
}

fn create_paths<'p>(
    scan: ScanRel<'p>,
    indexes: &[Index<'p>],
    substitutes: &Substitutes<'p>,
    equalities: &[RestrictInfo<'p>],
    allowed: AllowedIndexes<'p>,
) -> impl Iterator<Item = Path<'p>> + use<'p> {
    let rel = scan.rel();
    let of_equality =
        |&equality| substitutes.bounds_of(equality).map(move |bound| (bound, equality));
    let bounds_of_equalities: PgVec<_> = equalities.iter().flat_map(of_equality).collect();
    let has_bounds = |&equality: &_| substitutes.bounds_of(equality).next().is_some();
    let joins =
        rel.joininfo().iter().chain(equalities.iter().copied().filter(has_bounds)).collect();
    let filters = rel.baserestrictinfo().iter().filter(|one| !has_bounds(one));
    let may_join = substitutes.has_unknown_width() && unknown_width::may_join(scan, filters);
    let create = |indexes: &[Index<'p>], with_unknown_width| {
        let apply = |written| substitutes.apply(written, with_unknown_width);
        let copies = indexes
            .iter()
            .map(|index| index.with_indrestrictinfo(apply(index.indrestrictinfo())))
            .collect();
        let joins = substitutes.apply(joins, with_unknown_width && may_join);
        scan.create_index_paths(copies, apply(rel.baserestrictinfo()), joins, &bounds_of_equalities)
    };
    let everywhere = create(indexes, matches!(allowed, Anywhere));
    let of_unknown_width = match allowed {
        OnlyIn(index) | PlainScanOf(index) => Some(create(&[index], true)),
        AnyPlainScan => Some(create(indexes, true)),
        Anywhere | Nowhere => None,
    };
    let is_allowed = move |path: &Path| matches!(allowed, OnlyIn(_)) || !path.is_bitmap();
    everywhere.chain(of_unknown_width.into_iter().flatten().filter(is_allowed))
}
