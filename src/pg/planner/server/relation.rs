//! A table or a UNION ALL in the query, with its conditions.

use super::{List, Node, Planner};
use pgrx::pg_sys::{self, EquivalenceClass, EquivalenceMember, PlannerInfo, RelOptInfo};
use std::ffi::c_void;
use std::mem::replace;

#[derive(Clone, Copy)]
pub struct Relation<'p> {
    pub planner: Planner<'p>,
    pub(super) rel: *mut RelOptInfo,
}

impl<'p> Relation<'p> {
    pub(super) fn new(planner: Planner<'p>, rel: *mut RelOptInfo) -> Self {
        Self { planner, rel }
    }

    /// A copy of the struct, so that no reference is held while the server changes it.
    #[inline(always)]
    pub(super) fn info(self) -> RelOptInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.rel }
    }

    /// The place in the range table; 0 for a join.
    pub fn position(self) -> u32 {
        self.info().relid
    }

    /// For any relation but a join.
    pub(super) fn entry(self) -> *mut pg_sys::RangeTblEntry {
        assert!(self.position() > 0);
        // SAFETY: the array is filled before any relation is built.
        unsafe { *(*self.planner.0).simple_rte_array.add(self.position() as usize) }
    }

    /// Whether it is a table with rows of its own, and may have some that the query wants.
    pub fn is_scanned(self) -> bool {
        // SAFETY: the entry and the relation belong to the planner.
        self.info().rtekind == pg_sys::RTEKind::RTE_RELATION
            && unsafe { !(*self.entry()).inh && !pg_sys::is_dummy_rel(self.rel) }
    }

    /// False where something else decides how the table is read: a foreign data wrapper, another
    /// extension, `TABLESAMPLE` or `WHERE CURRENT OF`.
    pub fn is_scanned_as_usual(self) -> bool {
        let is_custom = |path: Node| path.pointer::<pg_sys::CustomPath>().is_some();
        let is_cursor = |item: Node| item.clause().pointer::<pg_sys::CurrentOfExpr>().is_some();
        // SAFETY: the entry belongs to the planner.
        let is_sampled = unsafe { !(*self.entry()).tablesample.is_null() };
        !is_sampled
            && self.info().fdwroutine.is_null()
            && !List::new(self.info().pathlist).iter().any(is_custom)
            && !self.restrictions().iter().any(is_cursor)
    }

    pub fn is_read_by(self, expression: Node<'p>) -> bool {
        // SAFETY: it reads a set of the planner's.
        unsafe { pg_sys::bms_is_member(self.position() as i32, self.read_by(expression)) }
    }

    pub fn is_all_that_is_read_by(self, expression: Node<'p>) -> bool {
        // SAFETY: it reads two sets of the planner's.
        unsafe { pg_sys::bms_equal(self.info().relids, self.read_by(expression)) }
    }

    fn read_by(self, expression: Node<'p>) -> pg_sys::Relids {
        if expression.is_constant() {
            return std::ptr::null_mut();
        }
        // SAFETY: the expression belongs to this query level.
        unsafe { pg_sys::pull_varnos(self.planner.0, expression.0) }
    }

    /// Whether the query names any of those columns of it. An expression is taken to be named.
    pub fn may_read_any(self, mut columns: impl Iterator<Item = Node<'p>>) -> bool {
        let mut named = std::ptr::null_mut();
        // SAFETY: every relation has a target, which also holds the columns that its joins need.
        unsafe {
            let target = Node::new((*self.info().reltarget).exprs);
            for user in self.restrictions().iter().map(Node::clause).chain([target]) {
                pg_sys::pull_varattnos(user.0, self.position(), &mut named);
            }
            columns.any(|column| {
                let member =
                    |number| i32::from(number) - pg_sys::FirstLowInvalidHeapAttributeNumber;
                column.column().is_none_or(|(_, n)| pg_sys::bms_is_member(member(n), named))
            })
        }
    }

    /// The conditions on this relation alone.
    pub fn restrictions(self) -> List<'p> {
        List::new(self.info().baserestrictinfo)
    }

    /// The conditions that join it to others, but for most equalities.
    pub fn join_conditions(self) -> List<'p> {
        List::new(self.info().joininfo)
    }

    /// Those equalities, where this relation's side is wanted. The planner keeps them as sets of
    /// equal expressions, and writes out one set's at a time.
    pub fn equalities(self, is_wanted: &dyn Fn(Node<'p>) -> bool) -> Vec<Node<'p>> {
        let (mut found, mut search) = (Vec::new(), Search { is_wanted, taken: Vec::new() });
        while self.info().has_eclass_joins {
            // SAFETY: `search` outlives the call, and is what `take_member` expects.
            let more = List::new(unsafe {
                pg_sys::generate_implied_equalities_for_column(
                    self.planner.0,
                    self.rel,
                    Some(take_member),
                    (&raw mut search).cast(),
                    self.info().lateral_referencers,
                )
            });
            if more.len() == 0 {
                break;
            }
            found.extend(more.iter());
        }
        found
    }

    /// The expressions that `CREATE STATISTICS` covers.
    pub fn expressions_with_statistics(self) -> impl Iterator<Item = Node<'p>> {
        let objects = List::new(self.info().statlist).iter();
        let objects = objects.filter_map(Node::read::<pg_sys::StatisticExtInfo>);
        objects.flat_map(|object| List::new(object.exprs).iter())
    }

    /// Lets the planner see other conditions for a while. An error ends the planning, so then
    /// nothing needs to be put back.
    pub fn supposing<T>(
        self,
        restrictions: List<'p>,
        joins: List<'p>,
        run: impl FnOnce() -> T,
    ) -> T {
        // SAFETY: both lists hold `RestrictInfo`s, as `Node::restriction_like` makes them.
        let swap = |(restrictions, joins)| unsafe {
            let rel = &mut *self.rel;
            (replace(&mut rel.baserestrictinfo, restrictions), replace(&mut rel.joininfo, joins))
        };
        let written = swap((restrictions.0, joins.0));
        let result = run();
        swap(written);
        result
    }

    /// The share of rows that meet a condition, with other tables' columns as parameters.
    pub fn selectivity(self, condition: Node<'p>) -> f64 {
        self.planner.selectivity(List::of(&[condition]), self.position())
    }
}

struct Search<'a, 'p> {
    is_wanted: &'a dyn Fn(Node<'p>) -> bool,
    taken: Vec<*mut EquivalenceMember>,
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn take_member(
    _root: *mut PlannerInfo,
    _rel: *mut RelOptInfo,
    _class: *mut EquivalenceClass,
    member: *mut EquivalenceMember,
    search: *mut c_void,
) -> bool {
    // SAFETY: `equalities` passes its `Search`, and the planner a member.
    let (search, expression) = unsafe { (&mut *search.cast::<Search>(), (*member).em_expr) };
    let is_taken = !search.taken.contains(&member) && (search.is_wanted)(Node::new(expression));
    search.taken.extend(is_taken.then_some(member));
    is_taken
}
