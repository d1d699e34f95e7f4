//! The query level being planned.

use super::expr::Expr;
use super::list::List;
use super::node::{Cast, Handle, Node};
use pgrx::pg_sys::{self, Oid, UpperRelationKind};

handle! {
    /// An estimator can be given one that another extension has made, without a query.
    PlannerInfo(pg_sys::PlannerInfo)
}

arguments! { PlannerInfo<'a> = |datum| Self::from_raw(datum.cast_mut_ptr::<pg_sys::PlannerInfo>()); }

impl<'p> PlannerInfo<'p> {
    /// Of a copy of the struct, only the fields that are used are read.
    #[inline(always)]
    pub(super) fn fields(self) -> pg_sys::PlannerInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.0 }
    }

    #[inline(always)]
    pub(super) fn parse(self) -> Option<pg_sys::Query> {
        // SAFETY: it is null, or belongs to the planner.
        unsafe { self.fields().parse.as_ref().copied() }
    }

    pub fn having_qual(self) -> List<Expr<'p>> {
        // SAFETY: it is null or an expression, until the planner makes it a list of them.
        let list = |query: pg_sys::Query| unsafe {
            Some(List::from_raw(Node::from_raw(query.havingQual).cast()?))
        };
        self.parse().and_then(list).unwrap_or(List::NIL)
    }

    /// A copy with its immutable parts computed.
    pub fn eval_const_expressions(self, expr: Expr<'p>) -> Expr<'p> {
        // SAFETY: it takes an expression, and gives one.
        unsafe { Expr::from_raw(pg!(eval_const_expressions(self.0, expr.0))) }
    }

    /// The same with its stable parts too: fit for an estimate, not for a plan.
    pub fn estimate_expression_value(self, expr: Expr<'p>) -> Expr<'p> {
        if expr.is_const() {
            return expr;
        }
        // SAFETY: it takes an expression, and gives one.
        unsafe { Expr::from_raw(pg!(estimate_expression_value(self.0, expr.0))) }
    }

    /// Has a cached plan made again if the function changes, even though the plan does not call it.
    pub fn record_function_dependency(self, function: Oid) {
        assert!(!self.fields().glob.is_null());
        // SAFETY: it has the state that all levels share.
        unsafe { pg!(record_plan_function_dependency(self.0, function)) };
    }

    /// Has a cached plan made again for another user.
    pub fn record_role_dependency(self) {
        // SAFETY: it is null, or belongs to the planner.
        unsafe { self.fields().glob.as_mut() }.expect("a plan is being made").dependsOnRole = true;
    }

    pub fn has_joins(self) -> bool {
        // SAFETY: it reads a set of the planner's.
        unsafe { pg!(bms_num_members(self.fields().all_baserels)) > 1 }
    }

    /// Whether a `LIMIT` ends the scans, in whatever order their rows come.
    pub fn has_unordered_limit(self) -> bool {
        self.fields().limit_tuples > 0.0 && self.fields().query_pathkeys.is_null()
    }

    /// Whether it has already planned each `min` and `max` as the first row of an index. Only that
    /// plan makes this relation before the scans are planned.
    pub fn has_minmax_agg_path(self) -> bool {
        // SAFETY: it belongs to the planner.
        unsafe { !(*self.0).upper_rels[UpperRelationKind::UPPERREL_GROUP_AGG as usize].is_null() }
    }
}
