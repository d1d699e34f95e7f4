//! The query level being planned.

use super::{List, Node, Relation};
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, JoinType, Oid, PlannerInfo};
use std::marker::PhantomData;
use std::ptr::null_mut;

#[derive(Clone, Copy)]
pub struct Planner<'p>(pub(super) *mut PlannerInfo, PhantomData<&'p ()>);

impl Arg for Planner<'_> {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self::new(datum.cast_mut_ptr())
    }
}

impl<'p> Planner<'p> {
    pub(super) fn new(root: *mut PlannerInfo) -> Self {
        Self(root, PhantomData)
    }

    /// The tables, subqueries and the like that have been set up so far.
    pub fn relations(self) -> impl Iterator<Item = Relation<'p>> {
        // SAFETY: the array has that many slots; it is absent, and empty, for a query without FROM.
        let count = unsafe { (*self.0).simple_rel_array_size };
        (1..count as u32).filter_map(move |position| self.relation(position))
    }

    pub(super) fn relation(self, position: u32) -> Option<Relation<'p>> {
        // SAFETY: the position is checked against the array's size.
        let rel = unsafe {
            let is_inside = position < (*self.0).simple_rel_array_size as u32;
            is_inside.then(|| *(*self.0).simple_rel_array.add(position as usize))?
        };
        (!rel.is_null()).then(|| Relation::new(self, rel))
    }

    pub fn having(self) -> List<'p> {
        // SAFETY: every query level has its parse tree.
        Node::new(unsafe { (*(*self.0).parse).havingQual }).list()
    }

    /// The expression with its immutable parts computed.
    pub fn fold(self, expression: Node<'p>) -> Node<'p> {
        // SAFETY: the expression belongs to this query level.
        Node::new(unsafe { pg_sys::eval_const_expressions(self.0, expression.0) })
    }

    /// As `fold`, but with stable parts too: fit for an estimate, not for a plan.
    pub fn estimate(self, expression: Node<'p>) -> Node<'p> {
        if expression.is_constant() {
            return expression;
        }
        // SAFETY: the expression belongs to this query level.
        Node::new(unsafe { pg_sys::estimate_expression_value(self.0, expression.0) })
    }

    /// The share of rows that meet all the conditions. Other tables than the one at `table` count
    /// as parameters, unless that is 0.
    pub(super) fn selectivity(self, conditions: List<'p>, table: u32) -> f64 {
        let (table, inner) = (table as i32, JoinType::JOIN_INNER);
        // SAFETY: the conditions belong to this query level.
        unsafe { pg_sys::clauselist_selectivity(self.0, conditions.0, table, inner, null_mut()) }
    }

    /// Has a cached plan made again if the function changes, even though the plan does not call it.
    pub fn depend_on(self, function: Oid) {
        // SAFETY: every query level has the state that all levels share.
        unsafe { pg_sys::record_plan_function_dependency(self.0, function) };
    }

    /// Whether the query level joins any tables.
    pub fn has_joins(self) -> bool {
        // SAFETY: it reads a set of the planner's.
        unsafe { pg_sys::bms_num_members((*self.0).all_baserels) > 1 }
    }
}
