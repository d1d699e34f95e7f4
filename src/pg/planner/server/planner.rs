//! The query level being planned.

use super::{List, Node};
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, PlannerInfo};

#[derive(Clone, Copy)]
pub struct Planner(pub(super) *mut PlannerInfo);

impl Arg for Planner {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum.cast_mut_ptr())
    }
}

impl Planner {
    /// # Safety
    /// `root` is being planned for as long as the handle is used.
    pub unsafe fn new(root: *mut PlannerInfo) -> Self {
        Self(root)
    }

    /// False this early for nearly every query, but not after `record_simplified_function`.
    pub fn has_recorded_dependencies(self) -> bool {
        // SAFETY: every query level has the state that all levels share.
        unsafe { !(*(*self.0).glob).invalItems.is_null() }
    }

    pub fn having(self) -> List {
        // SAFETY: every query level has its parse tree.
        Node(unsafe { (*(*self.0).parse).havingQual }).list()
    }

    pub fn reads_table(self, expression: Node, table: u32) -> bool {
        // SAFETY: the expression belongs to this query level.
        unsafe { pg_sys::bms_is_member(table as i32, pg_sys::pull_varnos(self.0, expression.0)) }
    }

    /// The expression with its immutable parts computed.
    pub fn fold(self, expression: Node) -> Node {
        // SAFETY: the expression belongs to this query level.
        Node(unsafe { pg_sys::eval_const_expressions(self.0, expression.0) })
    }

    /// As `fold`, but with stable parts too: fit for an estimate, not for a plan.
    pub fn estimate(self, expression: Node) -> Node {
        // SAFETY: the expression belongs to this query level.
        Node(unsafe { pg_sys::estimate_expression_value(self.0, expression.0) })
    }
}
