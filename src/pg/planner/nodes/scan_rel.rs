//! A table in `set_rel_pathlist_hook`: its conditions, and the correction of its row estimate.

use super::expr::Expr;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::rel::Rel;
use super::restrictinfo::RestrictInfo;
use crate::pg::fmgr::catch_panic;
use crate::pg::memory::PgVec;
use core::ffi::c_void;
use core::ptr::null_mut;
use pgrx::pg_sys::{self, JoinType};

/// A table with rows of its own, for which the planner has just made its paths. No other relation has
/// used those yet, so they may be changed, and more may be added.
#[derive(Clone, Copy)]
pub struct ScanRel<'p>(pub(super) Rel<'p>);

impl<'p> ScanRel<'p> {
    pub fn rel(self) -> Rel<'p> {
        self.0
    }

    /// False where something else decides how the table is read: a foreign data wrapper, another
    /// extension, `TABLESAMPLE` or `WHERE CURRENT OF`.
    pub fn uses_standard_scan(self) -> bool {
        // SAFETY: the entry belongs to the planner.
        let is_sampled = unsafe { !(*self.0.rte()).tablesample.is_null() };
        let mut clauses = self.0.baserestrictinfo().iter().map(RestrictInfo::clause);
        !is_sampled
            && self.0.fields().fdwroutine.is_null()
            && !self.0.pathlist().iter().any(Cast::is::<pg_sys::CustomPath>)
            && !clauses.any(Cast::is::<pg_sys::CurrentOfExpr>)
    }

    /// Lets the planner see other conditions for a while. An error ends the planning, so then nothing
    /// needs to be put back.
    fn with_baserestrictinfo<T>(self, all: List<RestrictInfo<'p>>, run: impl FnOnce() -> T) -> T {
        let written = self.0.baserestrictinfo();
        self.0.set_baserestrictinfo(all);
        let result = run();
        self.0.set_baserestrictinfo(written);
        result
    }

    /// The join equalities whose side in this table is wanted. The planner keeps them as
    /// `EquivalenceClass`es, and writes out those of one member at a time.
    pub fn implied_equalities(
        self,
        is_wanted: &dyn Fn(Expr<'p>) -> bool,
    ) -> PgVec<RestrictInfo<'p>> {
        let (mut found, mut search) = (PgVec::new(), Search { is_wanted, taken: PgVec::new() });
        while self.0.fields().has_eclass_joins {
            // SAFETY: `search` outlives the call, and is what `take_member` expects.
            let more = unsafe {
                List::from_raw(pg!(generate_implied_equalities_for_column(
                    self.0.root().0,
                    self.0.rel,
                    Some(take_member),
                    (&raw mut search).cast(),
                    self.0.fields().lateral_referencers,
                )))
            };
            if more.is_empty() {
                break;
            }
            found.extend(more.iter());
        }
        found
    }

    /// Whether the table's constraints rule out every row that meets those restrictions.
    pub fn is_excluded_by_constraints(self, restrictions: List<RestrictInfo<'p>>) -> bool {
        let rel = self.0;
        // SAFETY: the entry and the relation belong to the planner.
        self.with_baserestrictinfo(restrictions, || unsafe {
            pg!(relation_excluded_by_constraints(rel.root().0, rel.rel, rel.rte()))
        })
    }

    /// Returns false, and does nothing, in a `LATERAL` subquery: there the planner cannot take an
    /// Append with no members so late.
    pub fn mark_dummy(self) -> bool {
        let is_allowed = self.0.parent().is_none() || self.0.fields().lateral_relids.is_null();
        if is_allowed {
            self.change_ancestors(-self.0.rows());
            // SAFETY: the planner checks for this after the hook for paths.
            unsafe { pg!(mark_dummy_rel(self.0.rel)) };
        }
        is_allowed
    }

    /// Estimates its rows as if it had those restrictions. Corrects those of its plain paths, and of
    /// what it is a member of.
    pub fn estimate_rows_by(self, restrictions: List<RestrictInfo<'p>>) {
        let (rel, before) = (self.0, self.0.rows());
        // SAFETY: the relation and its paths belong to the planner.
        unsafe {
            let selectivity = self.with_baserestrictinfo(restrictions, || {
                let (root, inner) = (rel.root().0, JoinType::JOIN_INNER);
                pg!(clauselist_selectivity(root, restrictions.0, 0, inner, null_mut()))
            });
            (*rel.rel).rows = pg!(clamp_row_est(rel.tuples() * selectivity));
            for path in self.all_paths().filter(|&path| (*path).param_info.is_null()) {
                // A parallel path has one worker's share.
                (*path).rows = pg!(clamp_row_est((*path).rows * rel.rows() / before));
            }
        }
        self.change_ancestors(rel.rows() - before);
    }

    /// The same for its parameterized paths.
    pub fn estimate_parameterized_rows_by(self, restrictions: List<RestrictInfo<'p>>) {
        let rel = self.0;
        // SAFETY: the paths and their parameters belong to the planner.
        self.with_baserestrictinfo(restrictions, || unsafe {
            let all = List::<Node>::from_raw(rel.fields().ppilist).iter();
            for info in all.filter_map(Cast::cast::<pg_sys::ParamPathInfo>) {
                (*info).ppi_rows =
                    pg!(get_parameterized_baserel_size(rel.root().0, rel.rel, (*info).ppi_clauses));
            }
            for path in self.all_paths() {
                if let Some(info) = (*path).param_info.as_ref() {
                    (*path).rows = info.ppi_rows;
                }
            }
        });
    }

    fn all_paths(self) -> impl Iterator<Item = *mut pg_sys::Path> {
        // SAFETY: a path is a node.
        let partial = unsafe { List::from_raw(self.0.fields().partial_pathlist) };
        self.0.pathlist().iter().chain(partial.iter()).map(|path| path.0.cast())
    }

    fn change_ancestors(self, rows: f64) {
        for ancestor in self.0.ancestors() {
            // SAFETY: it is only an estimate, which nothing has read yet.
            unsafe { (*ancestor.rel).rows = (ancestor.rows() + rows).max(1.0) };
        }
    }
}

struct Search<'a, 'p> {
    is_wanted: &'a dyn Fn(Expr<'p>) -> bool,
    taken: PgVec<*mut pg_sys::EquivalenceMember>,
}

unsafe extern "C-unwind" fn take_member(
    _root: *mut pg_sys::PlannerInfo,
    _rel: *mut pg_sys::RelOptInfo,
    _class: *mut pg_sys::EquivalenceClass,
    member: *mut pg_sys::EquivalenceMember,
    search: *mut c_void,
) -> bool {
    // SAFETY: `implied_equalities` passes its `Search`, and the planner a member.
    let (search, expr) =
        unsafe { (&mut *search.cast::<Search>(), Expr::from_raw((*member).em_expr)) };
    let is_taken = !search.taken.contains(&member) && catch_panic(|| (search.is_wanted)(expr));
    search.taken.extend(is_taken.then_some(member));
    is_taken
}
