//! An index that does not exist, on each id's time and text.
//!
//! `examine_variable` asks for an expression's statistics only if an index has that expression. This
//! one serves for nothing else: its only key matches no clause, and it cannot be scanned without one.
//! It also carries what one hook has to tell the next about its table.

use super::expr::Expr;
use super::index::MARK;
use super::list::List;
use super::node::{Cast, Handle};
use super::pg_statistic::Statistics;
use super::rel::Rel;
use crate::id::ObjectId;
use crate::pg::compat;
use crate::pg::memory::{PgVec, palloc};
use core::mem::{ManuallyDrop, offset_of};
use core::ptr::null_mut;
use pgrx::pg_sys::{self, HeapTuple, Oid};

/// Other extensions look up an index's name, so the OID must have one, and be no real index's. With
/// the table's own, a hint that names the table would rule out every real index.
pub(super) const OID: Oid = pg_sys::StatisticRelationId;

/// Enough for the operands of a usual query, and few enough to search one by one.
const MAX_ESTIMATES: usize = 16;

/// One allocation, because pg_hint_plan frees each index that a hint rules out.
#[derive(Default)]
#[repr(C)]
pub(super) struct Entry {
    index: pg_sys::IndexOptInfo,
    /// For each column, its row of `pg_statistic` and its `acl_ok`, once they have been asked for.
    statistics: *mut Option<(HeapTuple, bool)>,
    /// The `Clause`s that `add_temporary_quals` has added, and what it has replaced.
    pub(super) temporary_quals: *mut pg_sys::List,
    pub(super) security_quals: *mut pg_sys::List,
    pub(super) qual_security_level: pg_sys::Index,
    /// Expressions, each followed by its estimated value.
    estimates: *mut pg_sys::List,
}

const _: () = assert!(offset_of!(Entry, index) == 0);

/// A table that has its indexes, but no conditions yet.
#[derive(Clone, Copy)]
pub struct OpenedRel<'p>(pub(super) Rel<'p>);

impl<'p> OpenedRel<'p> {
    pub fn rel(self) -> Rel<'p> {
        self.0
    }

    /// Its columns that are as long as an id.
    pub fn columns_of_id_length(self) -> List<Expr<'p>> {
        let relid = self.0.relid() as i32;
        // SAFETY: the planner holds a lock on the table, which stays open while its columns are read.
        unsafe {
            let table = pg!(RelationIdGetRelation((*self.0.rte()).relid));
            let columns = ManuallyDrop::new(pgrx::PgTupleDesc::from_pg_unchecked((*table).rd_att));
            let vars = (columns.iter())
                .filter(|c| c.attlen as usize == ObjectId::LEN && !c.attisdropped)
                .map(|c| pg!(makeVar(relid, c.attnum, c.atttypid, c.atttypmod, c.attcollation, 0)))
                .map(|var| Expr::from_raw(var))
                .collect();
            pg!(RelationClose(table));
            vars
        }
    }

    pub fn add_hypothetical_index(self, exprs: &[Expr<'p>]) {
        let columns = core::iter::once(self.0.root().make_void()).chain(exprs.iter().copied());
        let columns: List<_> = columns.take(pg_sys::INDEX_MAX_KEYS as usize).collect();
        let (rel, count) = (self.0, columns.len());
        let mut statistics: PgVec<_> = columns.iter().map(|_| None).collect();
        // SAFETY: each array has an item for every column. Zeros say that the column is an expression,
        // has no operators, and cannot be returned.
        unsafe {
            let zeros = pg!(palloc0(count * size_of::<Oid>()));
            let index = pg_sys::IndexOptInfo {
                type_: pg_sys::NodeTag::T_IndexOptInfo,
                indexoid: OID,
                rel: rel.rel,
                ncolumns: count as i32,
                // With no key, or with `amoptionalkey`, `build_index_paths` would go on to cost a scan.
                nkeycolumns: 1,
                indexkeys: zeros.cast(),
                indexcollations: zeros.cast(),
                opfamily: zeros.cast(),
                opcintype: zeros.cast(),
                canreturn: zeros.cast(),
                reverse_sort: (&raw const MARK).cast_mut(),
                indexprs: columns.0,
                hypothetical: true,
                ..Default::default()
            };
            let statistics = statistics.as_mut_ptr();
            let entry = palloc(Entry { index, statistics, ..Default::default() });
            // Last, so that the statistics of the user's own index come first.
            (*rel.rel).indexlist = pg!(lappend(rel.fields().indexlist, entry.cast()));
        }
    }
}

impl<'p> Rel<'p> {
    /// Looked up each time, because another extension may replace `indexlist` between two hooks.
    pub(super) fn hypothetical_entry(self) -> Option<*mut Entry> {
        Some(self.indexlist().iter().find(|index| index.is_our_hypothetical())?.0.cast())
    }

    pub fn has_hypothetical_index(self) -> bool {
        self.hypothetical_entry().is_some()
    }

    pub fn hypothetical_exprs(self) -> impl Iterator<Item = Expr<'p>> {
        // SAFETY: `add_hypothetical_index` has made the entry.
        let exprs = self
            .hypothetical_entry()
            .map(|entry| unsafe { List::from_raw((*entry).index.indexprs) });
        exprs.unwrap_or(List::NIL).iter().skip(1)
    }

    /// As `estimate_expression_value`, but only once for the table and all its partitions. Two bounds
    /// in each partition would each run a user's function again.
    pub fn estimate_once(self, expr: Expr<'p>) -> Expr<'p> {
        let entries =
            [self].into_iter().chain(self.ancestors()).filter_map(Self::hypothetical_entry);
        let Some(entry) = (!expr.is_const()).then(|| entries.last()).flatten() else {
            return self.root().estimate_expression_value(expr);
        };
        // SAFETY: an estimate is kept only if it is in the entry's own context, and not in the
        // short-lived one of the genetic optimizer.
        unsafe {
            let known = List::<Expr>::from_raw((*entry).estimates);
            let position = known.iter().step_by(2).position(|other| other.equal(expr));
            position.and_then(|position| known.get(2 * position + 1)).unwrap_or_else(|| {
                let value = self.root().estimate_expression_value(expr);
                let lasts =
                    compat::memory_chunk_context(entry.cast()) == pg_sys::CurrentMemoryContext;
                if lasts && known.len() < 2 * MAX_ESTIMATES {
                    (*entry).estimates = known.iter().chain([expr, value]).collect::<List<_>>().0;
                }
                value
            })
        }
    }

    /// As `estimate_expression_value`, with `estimate_once` for each argument of a call.
    pub fn estimate_call(self, mut expr: Expr<'p>) -> Expr<'p> {
        if let Some(call) = expr.read::<pg_sys::FuncExpr>() {
            // SAFETY: the arguments are expressions, and an estimate has the type of its expression.
            expr = unsafe {
                let args = List::from_raw(call.args).iter().map(|arg| self.estimate_once(arg));
                let args = args.collect::<List<_>>().0;
                Expr::from_raw(palloc(pg_sys::FuncExpr { args, ..call }))
            };
        }
        self.root().estimate_expression_value(expr)
    }

    /// Answers `get_index_stats_hook` for a column of the hypothetical index. Unless `make` is given,
    /// that is only with what was made before.
    pub(super) fn answer_statistics(
        self,
        column: usize,
        answer: &mut pg_sys::VariableStatData,
        make: Option<impl FnOnce(Expr<'p>) -> Option<Statistics>>,
    ) {
        extern "C-unwind" fn keep(_row: HeapTuple) {}
        let Some(entry) = self.hypothetical_entry() else { return };
        let Some(expr) = column.checked_sub(1).and_then(|n| self.hypothetical_exprs().nth(n))
        else {
            return;
        };
        // SAFETY: the column is one of the entry's. The row is kept where the entry is, because the
        // current context may be the short-lived one of the genetic optimizer.
        unsafe {
            let known = (*entry).statistics.add(column);
            if let Some(make) = make.filter(|_| (*known).is_none()) {
                let made = make(expr);
                let is_time = expr.expr_type() == pg_sys::TIMESTAMPTZOID;
                assert!(
                    is_time
                        || made
                            .as_ref()
                            .is_none_or(|s| s.common.is_empty() && s.histogram.is_empty())
                );
                let context = compat::memory_chunk_context(entry.cast());
                *known =
                    Some(made.map_or((null_mut(), false), |made| (made.row(context), made.acl_ok)));
            }
            (answer.statsTuple, answer.acl_ok) = (*known).unwrap_or_default();
            answer.freefunc = Some(keep);
        }
    }
}
