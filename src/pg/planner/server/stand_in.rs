//! An index that does not exist, on each id's time and text.
//!
//! The planner asks for an expression's statistics only if an index has that expression. This one
//! has the predicate `false` and no way to be scanned, so it serves for nothing else. It also
//! carries what one hook has to tell the next about its table.

use super::{Index, List, Node, Relation};
use crate::id::time::Instant;
use crate::pg::memory::palloc;
use pgrx::pg_sys::{self, Datum, HeapTuple, IndexOptInfo, Oid, VariableStatData};
use std::collections::HashSet;
use std::ptr::null_mut;

/// Other extensions look up an index's name, so the OID must have one, and be no real index's. With
/// the table's own, a hint that names the table would rule out every real index.
pub(super) const OID: Oid = pg_sys::StatisticRelationId;

/// Its address marks a stand-in, in a field that only an ordered index uses.
static MARK: bool = false;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    index: IndexOptInfo,
    /// For each column, its row of `pg_statistic` once that has been asked for.
    statistics: *mut Option<(HeapTuple, bool)>,
    lent: *mut pg_sys::List,
    policies: *mut pg_sys::List,
}

#[derive(Clone, Copy)]
pub struct StandIn<'p> {
    relation: Relation<'p>,
    entry: *mut Entry,
}

/// What `ANALYZE` would say of an expression.
#[derive(Default)]
pub struct Summary {
    pub null_fraction: f64,
    pub distinct: f64,
    pub common: Vec<(Instant, f64)>,
    pub histogram: Vec<Instant>,
    /// Whether the user may read all the rows behind it.
    pub is_readable: bool,
}

pub(super) fn is_one(index: Index) -> bool {
    std::ptr::eq(index.info().reverse_sort, &MARK)
}

impl<'p> Relation<'p> {
    /// The table's columns that are as long as an id.
    pub fn columns_of_length(self, length: usize) -> Vec<Node<'p>> {
        let table = self.position() as i32;
        // SAFETY: the planner holds a lock on the table, and `makeVar` takes no pointer.
        unsafe {
            let opened = pgrx::PgRelation::open((*self.entry()).relid);
            let description = opened.tuple_desc();
            let columns =
                description.iter().filter(|c| c.attlen as usize == length && !c.attisdropped);
            columns
                .map(|c| {
                    Node::new(pg_sys::makeVar(
                        table,
                        c.attnum,
                        c.atttypid,
                        c.atttypmod,
                        c.attcollation,
                        0,
                    ))
                })
                .collect()
        }
    }

    pub fn add_stand_in(self, expressions: &[Node<'p>]) -> StandIn<'p> {
        let expressions = &expressions[..expressions.len().min(pg_sys::INDEX_MAX_KEYS as usize)];
        let count = expressions.len();
        // SAFETY: each array has an item for every column. Zeros say that the column is an
        // expression, has no operators, and cannot be returned.
        unsafe {
            let zeros = pg_sys::palloc0(count * size_of::<Oid>());
            let statistics = pg_sys::palloc(count * size_of::<Option<(HeapTuple, bool)>>()).cast();
            (0..count).for_each(|column| <*mut Option<_>>::add(statistics, column).write(None));
            let index = IndexOptInfo {
                type_: pg_sys::NodeTag::T_IndexOptInfo,
                indexoid: OID,
                rel: self.rel,
                ncolumns: count as i32,
                nkeycolumns: 1,
                indexkeys: zeros.cast(),
                indexcollations: zeros.cast(),
                opfamily: zeros.cast(),
                opcintype: zeros.cast(),
                canreturn: zeros.cast(),
                reverse_sort: (&raw const MARK).cast_mut(),
                indexprs: List::of(expressions).0,
                indpred: List::of(&[self.planner.boolean(false)]).0,
                hypothetical: true,
                ..Default::default()
            };
            let entry = palloc(Entry { index, statistics, lent: null_mut(), policies: null_mut() });
            // Last, so that the statistics of the user's own index come first.
            (*self.rel).indexlist = pg_sys::lappend(self.info().indexlist, entry.cast());
            StandIn { relation: self, entry }
        }
    }

    pub fn stand_in(self) -> Option<StandIn<'p>> {
        let mut indexes = List::new(self.info().indexlist).iter().filter_map(Node::pointer);
        let index = indexes.find(|&index| is_one(Index::new(index)))?;
        Some(StandIn { relation: self, entry: index.cast() })
    }
}

impl<'p> StandIn<'p> {
    pub fn expressions(self) -> List<'p> {
        // SAFETY: `add_stand_in` has made the entry.
        List::new(unsafe { (*self.entry).index.indexprs })
    }

    /// While the table is being set up: gives it conditions until `take_back`.
    pub fn lend(self, conditions: &[Node<'p>]) {
        let (relation, lent) = (self.relation, List::of(conditions).0);
        // SAFETY: a member's restrictions are about to be replaced by its parent's, and by its own
        // policies, each a list of conditions at the next security level.
        unsafe {
            let policies = &raw mut (*relation.entry()).securityQuals;
            ((*self.entry).lent, (*self.entry).policies) = (lent, *policies);
            if relation.parent().is_none() {
                relation.add_restrictions(conditions);
            } else if !lent.is_null() {
                *policies = pg_sys::lappend(pg_sys::list_copy(*policies), lent.cast());
                let levels = &mut (*relation.planner.0).qual_security_level;
                *levels = (*levels).max(List::new(*policies).len() as u32);
            }
        }
    }

    pub fn take_back(self) {
        // SAFETY: `lend` has filled in the entry, and what remains are the relation's restrictions.
        unsafe {
            let lent = List::new(std::mem::take(&mut (*self.entry).lent));
            if lent.len() > 0 {
                let lent: HashSet<_> = lent.iter().collect();
                let own = self
                    .relation
                    .restrictions()
                    .iter()
                    .filter(|item| !lent.contains(&item.clause()));
                (*self.relation.rel).baserestrictinfo = own.collect::<List>().0;
                (*self.relation.entry()).securityQuals = (*self.entry).policies;
            }
        }
    }

    /// Answers the planner's question about one of its columns.
    pub(super) fn answer(
        self,
        column: usize,
        answer: &mut VariableStatData,
        summarize: Option<impl FnOnce(Node<'p>) -> Option<Summary>>,
    ) -> bool {
        // SAFETY: the column is one of the entry's. The row is kept where the entry is, because
        // the current context may be the short-lived one of the genetic optimizer.
        unsafe {
            let Some(expression) = self.expressions().get(column) else { return false };
            let known = (*self.entry).statistics.add(column);
            if let Some(summarize) = summarize.filter(|_| (*known).is_none()) {
                let summary = summarize(expression);
                let previous =
                    pg_sys::MemoryContextSwitchTo((*self.relation.planner.0).planner_cxt);
                *known = Some(summary.map_or((null_mut(), false), |s| (s.row(), s.is_readable)));
                pg_sys::MemoryContextSwitchTo(previous);
            }
            (answer.statsTuple, answer.acl_ok) = (*known).unwrap_or_default();
            answer.freefunc = Some(keep);
        }
        true
    }
}

extern "C-unwind" fn keep(_row: HeapTuple) {}

impl Summary {
    /// As a row of `pg_statistic`.
    fn row(&self) -> HeapTuple {
        const TIME_EQUALS: u32 = 1320;
        const TIME_IS_LESS: u32 = 1322;
        let float = |value: f64| Datum::from((value as f32).to_bits());
        let times = |times: &mut dyn Iterator<Item = &Instant>| {
            array(pg_sys::TIMESTAMPTZOID, 8, times.map(|time| time.0.into()).collect())
        };
        let mut row = [Some(Datum::null()); pg_sys::Natts_pg_statistic as usize];
        row[pg_sys::Anum_pg_statistic_stanumbers1 as usize - 1..].fill(None);
        let mut set = |column: u32, value: Datum| row[column as usize - 1] = Some(value);
        set(pg_sys::Anum_pg_statistic_stanullfrac, float(self.null_fraction));
        set(pg_sys::Anum_pg_statistic_stadistinct, float(self.distinct));
        if !self.common.is_empty() {
            let shares = self.common.iter().map(|&(_, share)| float(share)).collect();
            set(pg_sys::Anum_pg_statistic_stakind1, pg_sys::STATISTIC_KIND_MCV.into());
            set(pg_sys::Anum_pg_statistic_staop1, TIME_EQUALS.into());
            set(pg_sys::Anum_pg_statistic_stanumbers1, array(pg_sys::FLOAT4OID, 4, shares));
            set(
                pg_sys::Anum_pg_statistic_stavalues1,
                times(&mut self.common.iter().map(|(time, _)| time)),
            );
        }
        if self.histogram.len() > 1 {
            set(pg_sys::Anum_pg_statistic_stakind2, pg_sys::STATISTIC_KIND_HISTOGRAM.into());
            set(pg_sys::Anum_pg_statistic_staop2, TIME_IS_LESS.into());
            set(pg_sys::Anum_pg_statistic_stavalues2, times(&mut self.histogram.iter()));
        }
        let (mut values, mut nulls) =
            (row.map(|v| v.unwrap_or(Datum::null())), row.map(|v| v.is_none()));
        // SAFETY: each value has its column's type, and all fixed columns are passed by value.
        unsafe {
            let lock = pg_sys::AccessShareLock as pg_sys::LOCKMODE;
            let catalog = pgrx::PgRelation::with_lock(pg_sys::StatisticRelationId, lock);
            pg_sys::heap_form_tuple(catalog.rd_att, values.as_mut_ptr(), nulls.as_mut_ptr())
        }
    }
}

/// Of a type that is passed by value, and aligned to its length of 4 or 8.
fn array(sql_type: Oid, length: i32, mut values: Vec<Datum>) -> Datum {
    let alignment = if length == 8 { pg_sys::TYPALIGN_DOUBLE } else { pg_sys::TYPALIGN_INT };
    let count = values.len() as i32;
    // SAFETY: there are that many values.
    unsafe {
        pg_sys::construct_array(values.as_mut_ptr(), count, sql_type, length, true, alignment as _)
    }
    .into()
}
