//! Gives an id's time and text the statistics that a column would have, from those of the id.

use super::clauses::{self, IdColumn};
use super::nodes::{Expr, List, OpenedRel, Rel, RestrictInfo, Shape, Statistics, VariableStatData};
use crate::decide::distribution::Distribution;
use crate::decide::seconds;
use crate::id::time::{Instant, first_id_of};
use crate::pg::memory::PgVec;
use core::iter::empty;

/// With more, searching them for each estimate could take longer than making the statistics.
const FEW_RESTRICTIONS: usize = 8;

/// Does nothing if the table has no column of ids.
pub fn add_hypothetical_index(opened: OpenedRel) {
    let mut exprs = PgVec::new();
    for column in opened.columns_of_id_length().iter() {
        if let Some(IdColumn { id, extension }) = clauses::id_column(opened.rel(), column) {
            exprs.extend(
                extension.timestamp().map(|function| Expr::func(function, List::of(&[id]))),
            );
            exprs.push(column.cast_to_text());
        }
    }
    if !exprs.is_empty() {
        opened.add_hypothetical_index(&exprs);
    }
}

/// `objectid_timestamp(column)`, for a column of ids.
pub fn time_of<'p>(rel: Rel<'p>, column: Expr<'p>) -> Option<Expr<'p>> {
    let column = column.var()?;
    rel.hypothetical_exprs().find(|&time| argument(time).and_then(Expr::var) == Some(column))
}

/// The first estimate of a table's rows is soon replaced by that of the bounds. Only the costs of a
/// join can depend on it meanwhile, so other queries are spared the work. A list that is not known
/// yet gets no bounds.
pub fn are_needed(rel: Rel) -> bool {
    let is_unknown_list = |info: RestrictInfo| matches!(info.clause().shape(), Shape::Any { array, .. } if !array.is_const());
    rel.rows() > 0.0
        || rel.root().has_joins()
        || !rel.is_scanned()
        || rel.baserestrictinfo().len() > FEW_RESTRICTIONS
        || rel.baserestrictinfo().iter().any(is_unknown_list)
}

pub fn of_expr<'p>(rel: Rel<'p>, expr: Expr<'p>) -> Option<Statistics> {
    if rel.exprs_with_statistics().any(|known| known.equal(expr)) {
        return None;
    }
    VariableStatData::examine(rel.root(), argument(expr).or(expr.text_cast_arg())?, 0, |column| {
        let acl_ok = column.acl_ok();
        column.with_distribution(empty(), |ids| {
            let ids @ &Distribution { null_fraction, distinct, .. } = ids?;
            let of_text = Statistics { null_fraction, distinct, acl_ok, ..Default::default() };
            Some(if expr.text_cast_arg().is_some() { of_text } else { of_time(ids, of_text) })
        })
    })
}

fn of_time(ids: &Distribution, of_text: Statistics) -> Statistics {
    let instant = |seconds| Instant::of(&first_id_of(seconds));
    let mut common: PgVec<_> =
        seconds::common(ids).map(|(time, share)| (instant(time), share)).collect();
    common.sort_unstable_by_key(|(time, _)| time.0);
    common.dedup_by(|last, next| {
        last.1 += if last.0 == next.0 { next.1 } else { 0.0 };
        last.0 == next.0
    });
    common.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.0.cmp(&b.0.0)));
    let distinct = (seconds::rare(ids) + common.len() as f64).max(1.0);
    Statistics {
        distinct,
        common,
        histogram: seconds::histogram(ids).map(instant).collect(),
        ..of_text
    }
}

/// The usual selectivity of a window of that length. `None` if there are no statistics.
pub fn selectivity_of_seconds<'p>(rel: Rel<'p>, column: IdColumn<'p>, seconds: u32) -> Option<f64> {
    VariableStatData::examine(rel.root(), column.id, 0, |column| {
        column.with_distribution(empty(), |ids| ids?.share_of_window(seconds))
    })
}

fn argument(call: Expr) -> Option<Expr> {
    call.call()?.1.get(0)
}
