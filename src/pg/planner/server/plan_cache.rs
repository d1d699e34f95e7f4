//! Has a prepared statement planned for each value of its parameters.
//!
//! From its sixth run, the server uses one *generic* plan for all values if that costs less. So the
//! cost is raised, but only once planning is over: any sooner, it would change the plan and start JIT.

use super::{Node, Planner};
use crate::pg::compat;
use crate::pg::server::check_stack_depth;
use pgrx::pg_sys::{self, PlannedStmt};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

/// More than any plan that anybody would wait for.
const PENALTY: f64 = 1e12;

static PREVIOUS: OnceLock<pg_sys::planner_hook_type> = OnceLock::new();

thread_local! {
    /// A count, not a flag that each statement clears: planning can run another statement, whose
    /// error would skip setting the flag back.
    static OBJECTIONS: Cell<u64> = const { Cell::new(0) };
}

/// Called by the first query that has work for us, which is before any sixth run. Not when the library
/// is loaded, because Citus refuses to start after a library that has set this hook.
pub(super) fn watch_plans() {
    // SAFETY: planning runs on the one thread that reads the hook.
    PREVIOUS.get_or_init(|| unsafe { compat::hook_planner::<Penalty>() });
}

impl<'p> Planner<'p> {
    /// Objects to a generic plan, if the expression has a parameter of the statement.
    pub fn prefer_to_know(self, unknown: Node<'p>) {
        let auto = pg_sys::PlanCacheMode::PLAN_CACHE_MODE_AUTO as i32;
        // SAFETY: it reads a setting, and a live expression.
        if unsafe { pg_sys::plan_cache_mode == auto && has_parameter(unknown.0, null_mut()) } {
            OBJECTIONS.set(OBJECTIONS.get() + 1);
        }
    }
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn has_parameter(node: *mut pg_sys::Node, context: *mut c_void) -> bool {
    check_stack_depth();
    match Node::new(node).read::<pg_sys::Param>() {
        Some(parameter) => parameter.paramkind == pg_sys::ParamKind::PARAM_EXTERN,
        // SAFETY: it is null, or a part of a live expression.
        None => unsafe { pg_sys::expression_tree_walker(node, Some(has_parameter), context) },
    }
}

struct Penalty;

impl compat::PlanListener for Penalty {
    fn previous() -> pg_sys::planner_hook_type {
        PREVIOUS.get().copied().flatten()
    }

    unsafe fn around(is_generic: bool, plan: impl Fn() -> *mut PlannedStmt) -> *mut PlannedStmt {
        let before = OBJECTIONS.get();
        let statement = plan();
        if OBJECTIONS.replace(before) != before && is_generic {
            // SAFETY: a statement that has been planned has a plan.
            unsafe { (*(*statement).planTree).total_cost += PENALTY };
        }
        statement
    }
}
