//! A table's row estimate, and its correction once the planner has made it.

use super::{List, Node, Relation};
use pgrx::pg_sys::{self, RelOptInfo};

impl Relation<'_> {
    /// False until the planner has estimated its restrictions.
    pub fn has_rows(self) -> bool {
        self.info().rows > 0.0
    }

    /// Before any restriction.
    pub fn all_rows(self) -> f64 {
        self.info().tuples
    }

    /// Of its cheapest path that no join feeds. `None` unless it has rows of its own.
    pub fn cost(self) -> Option<f64> {
        // SAFETY: the paths belong to the planner.
        let paths = self.is_scanned().then(|| self.all_paths().map(|path| unsafe { *path }))?;
        let whole = paths.filter(|path| path.param_info.is_null() && !path.parallel_aware);
        whole.map(|path| path.total_cost).reduce(f64::min)
    }

    pub fn estimate_rows(self) -> f64 {
        let share = self.planner.selectivity(self.restrictions(), 0);
        // SAFETY: it takes no pointer.
        unsafe { pg_sys::clamp_row_est(self.info().tuples * share) }
    }

    /// Corrects the estimate, and those of its paths and of what it is a member of.
    pub fn set_rows(self, rows: f64) {
        let before = self.info().rows;
        // SAFETY: the relation and its paths belong to the planner.
        unsafe {
            (*self.rel).rows = rows;
            for path in self.all_paths().filter(|&path| (*path).param_info.is_null()) {
                // A parallel path has one worker's share.
                (*path).rows = pg_sys::clamp_row_est((*path).rows * rows / before);
            }
        }
        self.change_ancestors(rows - before);
    }

    /// Estimates the paths that a join feeds again, from the restrictions that the planner now sees.
    pub fn estimate_fed_paths(self) {
        let feeds = List::new(self.info().ppilist).iter();
        // SAFETY: the paths and their parameters belong to the planner.
        unsafe {
            for feed in feeds.filter_map(Node::pointer::<pg_sys::ParamPathInfo>) {
                (*feed).ppi_rows = pg_sys::get_parameterized_baserel_size(
                    self.planner.0,
                    self.rel,
                    (*feed).ppi_clauses,
                );
            }
            for path in self.all_paths() {
                if let Some(feed) = (*path).param_info.as_ref() {
                    (*path).rows = feed.ppi_rows;
                }
            }
        }
    }

    fn all_paths(self) -> impl Iterator<Item = *mut pg_sys::Path> {
        let RelOptInfo { pathlist, partial_pathlist, .. } = self.info();
        let paths = [pathlist, partial_pathlist].into_iter().flat_map(|all| List::new(all).iter());
        paths.map(|path| path.0.cast())
    }

    /// Whether the table's constraints rule out every row that meets its restrictions.
    pub fn contradicts_constraints(self) -> bool {
        // SAFETY: the entry and the relation belong to the planner.
        unsafe { pg_sys::relation_excluded_by_constraints(self.planner.0, self.rel, self.entry()) }
    }

    /// Not in a `LATERAL` subquery, where the planner cannot take an Append with no members so late.
    pub fn can_become_empty(self) -> bool {
        self.parent().is_none() || self.info().lateral_relids.is_null()
    }

    pub fn set_empty(self) {
        self.change_ancestors(-self.info().rows);
        // SAFETY: the planner checks for this after the hook for paths.
        unsafe { pg_sys::mark_dummy_rel(self.rel) };
    }

    fn change_ancestors(self, rows: f64) {
        for ancestor in self.ancestors() {
            // SAFETY: it is only an estimate, which nothing has read yet.
            unsafe { (*ancestor.rel).rows = (ancestor.info().rows + rows).max(1.0) };
        }
    }
}
