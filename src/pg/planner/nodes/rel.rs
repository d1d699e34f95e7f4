//! A `RelOptInfo`: what any hook may read of a table, a subquery or a `UNION ALL`.

use super::expr::Expr;
use super::index::Index;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::planner_info::PlannerInfo;
use super::restrictinfo::{Clause, RestrictInfo};
use core::ptr::null_mut;
use pgrx::pg_sys::{self, CmdType, JoinType};

/// Never a join.
#[derive(Clone, Copy)]
pub struct Rel<'p> {
    root: PlannerInfo<'p>,
    pub(super) rel: *mut pg_sys::RelOptInfo,
}

impl<'p> Rel<'p> {
    /// `None` for null, and for a join.
    ///
    /// # Safety
    /// `rel` is null or belongs to that query level.
    pub(super) unsafe fn from_raw(
        root: PlannerInfo<'p>,
        rel: *mut pg_sys::RelOptInfo,
    ) -> Option<Self> {
        // SAFETY: as the caller promises.
        unsafe { rel.as_ref() }.filter(|rel| rel.relid > 0).map(|_| Self { root, rel })
    }

    /// `None` if it has not been built.
    pub(super) fn find(root: PlannerInfo<'p>, relid: u32) -> Option<Self> {
        if relid >= root.fields().simple_rel_array_size as u32 {
            return None;
        }
        // SAFETY: the array has that many slots.
        unsafe { Self::from_raw(root, *root.fields().simple_rel_array.add(relid as usize)) }
    }

    /// Those that have been built so far.
    pub fn all(root: PlannerInfo<'p>) -> impl Iterator<Item = Self> {
        (1..root.fields().simple_rel_array_size as u32)
            .filter_map(move |relid| Self::find(root, relid))
    }

    /// Of a copy of the struct, only the fields that are used are read.
    #[inline(always)]
    pub(super) fn fields(self) -> pg_sys::RelOptInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.rel }
    }

    pub fn root(self) -> PlannerInfo<'p> {
        self.root
    }

    pub fn relid(self) -> u32 {
        self.fields().relid
    }

    pub(super) fn rte(self) -> *mut pg_sys::RangeTblEntry {
        // SAFETY: the array is filled before any relation is built.
        unsafe { *self.root.fields().simple_rte_array.add(self.relid() as usize) }
    }

    /// Whether it is a table with rows of its own, and may have some that the query wants.
    pub fn is_scanned(self) -> bool {
        // SAFETY: the entry and the relation belong to the planner.
        self.fields().rtekind == pg_sys::RTEKind::RTE_RELATION
            && unsafe { !(*self.rte()).inh && !pg!(is_dummy_rel(self.rel)) }
    }

    /// Whether it is the target of a `MERGE`, or of an `UPDATE` with `RETURNING` or check options.
    pub fn reads_routed_rows(self) -> bool {
        let query = self.root.parse().filter(|query| query.resultRelation as u32 == self.relid());
        query.is_some_and(|query| {
            let reads_back = !query.returningList.is_null() || !query.withCheckOptions.is_null();
            query.commandType == CmdType::CMD_MERGE
                || (query.commandType == CmdType::CMD_UPDATE && reads_back)
        })
    }

    /// After its restrictions; 0 until the planner has estimated those.
    pub fn rows(self) -> f64 {
        self.fields().rows
    }

    /// Before any restriction.
    pub fn tuples(self) -> f64 {
        self.fields().tuples
    }

    /// Of its cheapest path that is not parameterized. `None` while it has none.
    pub fn cheapest_total_cost(self) -> Option<f64> {
        // SAFETY: the list holds paths, and nothing frees one meanwhile.
        let paths = self.pathlist().iter().map(|path| unsafe { *path.0.cast::<pg_sys::Path>() });
        paths.filter(|path| path.param_info.is_null()).map(|path| path.total_cost).reduce(f64::min)
    }

    /// `add_path` may free the list and any path in it, so neither may be held across a call to that.
    pub(super) fn pathlist(self) -> List<Node<'p>> {
        // SAFETY: a path is a node.
        unsafe { List::from_raw(self.fields().pathlist) }
    }

    /// The conditions on this relation alone.
    pub fn baserestrictinfo(self) -> List<RestrictInfo<'p>> {
        // SAFETY: as its name says.
        unsafe { List::from_raw(self.fields().baserestrictinfo) }
    }

    pub fn set_baserestrictinfo(self, restrictions: List<RestrictInfo<'p>>) {
        // SAFETY: the list is of the right kind.
        unsafe { (*self.rel).baserestrictinfo = restrictions.0 };
    }

    /// The conditions that join it to others, but for most equalities.
    pub fn joininfo(self) -> List<RestrictInfo<'p>> {
        // SAFETY: it holds `RestrictInfo`s.
        unsafe { List::from_raw(self.fields().joininfo) }
    }

    pub(super) fn indexlist(self) -> List<Index<'p>> {
        // SAFETY: as its name says.
        unsafe { List::from_raw(self.fields().indexlist) }
    }

    /// Without our hypothetical one.
    pub fn indexes(self) -> impl Iterator<Item = Index<'p>> {
        self.indexlist().iter().filter(|index| !index.is_our_hypothetical())
    }

    /// The expressions that `CREATE STATISTICS` covers.
    pub fn exprs_with_statistics(self) -> impl Iterator<Item = Expr<'p>> {
        // SAFETY: each object has a list of expressions.
        unsafe {
            let objects = List::<Node>::from_raw(self.fields().statlist).iter();
            objects
                .filter_map(Cast::read::<pg_sys::StatisticExtInfo>)
                .flat_map(|object| List::from_raw(object.exprs).iter())
        }
    }

    pub fn is_referenced_by(self, expr: Expr<'p>) -> bool {
        // SAFETY: it reads a live expression, and a set of the planner's.
        !expr.is_const()
            && unsafe {
                pg!(bms_is_member(self.relid() as i32, pg!(pull_varnos(self.root.0, expr.0))))
            }
    }

    pub fn is_only_rel_in(self, expr: Expr<'p>) -> bool {
        // SAFETY: it reads a live expression, and two sets of the planner's.
        unsafe { pg!(bms_equal(self.fields().relids, pg!(pull_varnos(self.root.0, expr.0)))) }
    }

    /// Whether the query names any of those columns of it. An expression is taken to be named.
    pub fn may_read_any(self, mut columns: impl Iterator<Item = Expr<'p>>) -> bool {
        let mut named = null_mut();
        // SAFETY: every relation has a target, which also holds the columns that its joins need.
        unsafe {
            let target = (*self.fields().reltarget).exprs.cast();
            for user in self.baserestrictinfo().iter().map(|info| info.clause().0).chain([target]) {
                pg!(pull_varattnos(user, self.relid(), &raw mut named));
            }
            let member = |number| i32::from(number) - pg_sys::FirstLowInvalidHeapAttributeNumber;
            columns.any(|column| {
                column.var().is_none_or(|(_, n)| pg!(bms_is_member(member(n), named)))
            })
        }
    }

    /// With other tables' columns as parameters.
    pub fn clause_selectivity(self, clause: Clause<'p>) -> f64 {
        let (relid, inner) = (self.relid() as i32, JoinType::JOIN_INNER);
        // SAFETY: the clause belongs to this query level.
        unsafe {
            pg!(clause_selectivity(self.root.0, clause.as_ptr().cast(), relid, inner, null_mut()))
        }
    }
}
