//! What can be told of TimescaleDB without linking to it, and the nodes that we make for it.

use super::catalog::Operator;
use super::expr::Expr;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::planner_info::PlannerInfo;
use super::rel::Rel;
use crate::pg::server::check_stack_depth;
use pgrx::pg_sys::{self, OpExpr, ScalarArrayOpExpr};

/// As a clause's `location`, which `equal` ignores, and where any negative number means "unknown".
const FOR_EXCLUSION: i32 = -0x1d;

/// Whether TimescaleDB has set its hooks. Its preloaded library is only a loader, which loads the real
/// one after a connection's first statement is parsed. That one defines this setting.
pub(super) fn is_timescaledb_loaded() -> bool {
    let name = c"timescaledb.enable_constraint_exclusion".as_ptr();
    // SAFETY: the name is terminated.
    unsafe {
        !pg!(GetConfigOption(name, true, false)).is_null()
            && pg!(GetConfigOptionFlags(name, true)) as u32 & pg_sys::GUC_CUSTOM_PLACEHOLDER == 0
    }
}

/// TimescaleDB marks one by clearing `inh` and setting `ctename`, which no table otherwise has. It does
/// the same to a chunk that a query names, but that has no children.
pub fn is_unexpanded(rel: Rel) -> bool {
    // SAFETY: the entry belongs to the planner, which holds a lock on its table.
    unsafe {
        let rte = rel.rte();
        (*rte).rtekind == pg_sys::RTEKind::RTE_RELATION
            && !(*rte).ctename.is_null()
            && !(*rte).inh
            && {
                let table = pg!(RelationIdGetRelation((*rte).relid));
                let has_children = (*(*table).rd_rel).relhassubclass;
                pg!(RelationClose(table));
                has_children
            }
    }
}

/// Replaces the conditions of each WHERE and ON. The planner has distributed them already.
pub fn map_jointree<'p>(
    root: PlannerInfo<'p>,
    map: fn(PlannerInfo<'p>, List<Expr<'p>>) -> List<Expr<'p>>,
) {
    /// # Safety
    /// `tree` is a part of a join tree, whose conditions `preprocess_qual_conditions` has made lists.
    unsafe fn walk<'p>(tree: Node<'p>, map: &dyn Fn(List<Expr<'p>>) -> List<Expr<'p>>) {
        check_stack_depth();
        // SAFETY: as the caller promises.
        unsafe {
            let quals = if let Some(from) = tree.cast::<pg_sys::FromExpr>() {
                List::from_raw((*from).fromlist).iter().for_each(|item| walk(item, map));
                &raw mut (*from).quals
            } else if let Some(join) = tree.cast::<pg_sys::JoinExpr>() {
                walk(Node::from_raw((*join).larg), map);
                walk(Node::from_raw((*join).rarg), map);
                &raw mut (*join).quals
            } else {
                return;
            };
            if let Some(list) = Node::from_raw(*quals).cast() {
                *quals = map(List::from_raw(list)).0.cast();
            }
        }
    }
    if let Some(query) = root.parse() {
        // SAFETY: it is the query's own.
        unsafe { walk(Node::from_raw(query.jointree), &|quals| map(root, quals)) };
    }
}

/// A copy of `left <operator> x`, also with `ANY` or `ALL`, that has another operator for the same types.
pub fn with_operator<'p>(clause: Expr<'p>, operator: Operator, is_for_exclusion: bool) -> Expr<'p> {
    let copy = clause.copy();
    let fields =
        (operator.oid, operator.function, if is_for_exclusion { FOR_EXCLUSION } else { -1 });
    // SAFETY: the tags are checked, and the copy is ours.
    unsafe {
        let written = if let Some(expr) = copy.cast::<OpExpr>() {
            let written = (*expr).opno;
            ((*expr).opno, (*expr).opfuncid, (*expr).location) = fields;
            written
        } else {
            let expr = copy.cast::<ScalarArrayOpExpr>().expect("it has an operator");
            let written = (*expr).opno;
            ((*expr).opno, (*expr).opfuncid, (*expr).location) = fields;
            written
        };
        let mut types = [pg_sys::InvalidOid; 2];
        pg!(op_input_types(written, &raw mut types[0], &raw mut types[1]));
        assert!(types == [operator.operands; 2]);
    }
    copy
}

pub fn is_for_exclusion(clause: Expr) -> bool {
    let plain = clause.read::<OpExpr>().map(|expr| expr.location);
    plain.or(clause.read::<ScalarArrayOpExpr>().map(|expr| expr.location)) == Some(FOR_EXCLUSION)
}
