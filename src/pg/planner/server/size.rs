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

    pub fn estimate_rows(self) -> f64 {
        let share = self.planner.selectivity(self.restrictions(), 0);
        // SAFETY: it takes no pointer.
        unsafe { pg_sys::clamp_row_est(self.info().tuples * share) }
    }

    /// Corrects the estimate, and those of its paths and of what it is a member of. Paths that a
    /// join feeds are estimated again, from the restrictions that the planner now sees.
    pub fn set_rows(self, rows: f64) {
        let RelOptInfo { rows: before, pathlist, partial_pathlist, ppilist, .. } = self.info();
        // SAFETY: the first two lists hold paths, and the third their parameters.
        unsafe {
            (*self.rel).rows = rows;
            for feed in List::new(ppilist).iter().filter_map(Node::pointer::<pg_sys::ParamPathInfo>)
            {
                (*feed).ppi_rows = pg_sys::get_parameterized_baserel_size(
                    self.planner.0,
                    self.rel,
                    (*feed).ppi_clauses,
                );
            }
            for path in [pathlist, partial_pathlist].into_iter().flat_map(|l| List::new(l).iter()) {
                let path = &mut *path.0.cast::<pg_sys::Path>();
                // A parallel path has one worker's share.
                let scaled = pg_sys::clamp_row_est(path.rows * rows / before);
                path.rows = path.param_info.as_ref().map_or(scaled, |feed| feed.ppi_rows);
            }
        }
        self.change_ancestors(rows - before);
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
