//! The planner's question to a support function: can this call use that index column?

use super::{List, Node};
use pgrx::pg_sys::{self, Oid, SupportRequestIndexCondition};

/// The planner takes an answer to be lossy, so it also keeps the call as a filter.
#[derive(Clone, Copy)]
pub struct IndexRequest(SupportRequestIndexCondition);

impl IndexRequest {
    pub fn of(request: Node) -> Option<Self> {
        request.get().copied().map(Self)
    }

    pub fn arguments(self) -> List {
        Node(self.0.node).get::<pg_sys::FuncExpr>().map_or(List::EMPTY, |call| List(call.args))
    }

    /// The position of the argument that is the index column.
    pub fn indexed_argument(self) -> i32 {
        self.0.indexarg
    }

    /// Whether the index can search for `column <operator> operand`.
    pub fn can_search(self, operator: Oid, operand: Node) -> bool {
        // SAFETY: the operand is part of the call, and the rest is the planner's request.
        unsafe {
            pg_sys::op_in_opfamily(operator, self.0.opfamily)
                && pg_sys::is_pseudo_constant_for_index(self.0.root, operand.0, self.0.index)
        }
    }
}
