//! What keeps a list of times from costing more than it saves.

use super::clauses::{self, IdColumn};
use super::nodes::{Expr, Rel, Shape};
use crate::decide::list;
use crate::id::range::IdRange;
use crate::id::time::Instant;
use crate::pg::memory::PgVec;

/// How many index scans the table may have for one list.
pub fn scans(rel: Rel) -> usize {
    let top = |member: Rel| member.ancestors().last().map(Rel::relid);
    let own = top(rel);
    list::scans_for(
        Rel::all(rel.root()).take_while(|_| own.is_some()).filter(|&other| top(other) == own),
    )
}

/// No more than could beat the plan that it has. Without an index, none would.
pub fn useful_scans(rel: Rel) -> usize {
    let to_beat = |cost| list::scans_to_beat(if clauses::has_id_index(rel) { cost } else { 0.0 });
    rel.cheapest_total_cost()
        .filter(|_| rel.is_scanned())
        .map_or(usize::MAX, to_beat)
        .min(scans(rel))
}

/// The times in a constant array that the table can hold. A partition plans no scan for the others.
pub fn times_in<'p>(
    rel: Rel<'p>,
    IdColumn { id, extension }: IdColumn<'p>,
    array: Expr<'p>,
) -> Option<PgVec<Instant>> {
    let array = array.const_array()?;
    let limit = |condition: Expr<'p>| {
        let Shape::OpExpr { operator, args, .. } = condition.shape() else { return None };
        let (key, limit) = args.pair()?;
        let comparison = extension.comparison(operator).filter(|_| key.var() == id.var())?;
        IdRange::matching(comparison, limit.const_id()??)
    };
    let limits = rel.partition_qual().iter().filter_map(limit);
    let ids = limits.fold(IdRange::ALL, |ids, limit| ids.intersection(limit).unwrap_or(ids));
    array.sorted_times(ids)
}
