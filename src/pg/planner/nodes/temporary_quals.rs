//! Conditions that a partitioned table has only until its partitions are chosen.

use super::expr::Expr;
use super::hypothetical::OpenedRel;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::rel::Rel;
use super::restrictinfo::RestrictInfo;
use crate::pg::memory::PgVec;
use crate::pg::server::check_stack_depth;
use core::mem::take;
use pgrx::pg_sys::{self, JoinType};

impl<'p> OpenedRel<'p> {
    /// The conditions that it is going to get, which no row of it can do without. Some may read other
    /// tables too.
    pub fn pending_quals(self) -> PgVec<Expr<'p>> {
        let rel = self.0;
        // SAFETY: the planner has made a list of each policy, and of each condition in the join tree.
        unsafe {
            let policies = List::<Node>::from_raw((*rel.rte()).securityQuals).iter();
            let mut quals: PgVec<_> =
                policies.flat_map(|policy| as_quals(policy.0).iter()).collect();
            if let Some(parent) = rel.parent() {
                let inherited = parent.baserestrictinfo().iter();
                quals.extend(
                    inherited.map(|info| rel.adjust_appendrel_attrs(info.clause(), parent)),
                );
            } else if let Some(query) = rel.root().parse() {
                self.collect_quals(Node::from_raw(query.jointree), &mut quals);
            }
            quals
        }
    }

    /// Adds the conditions in a join tree that can remove this table's rows at its scan. Returns
    /// whether those above the tree can too: the table is in it, and no outer join pads it.
    fn collect_quals(self, tree: Node<'p>, found: &mut PgVec<Expr<'p>>) -> bool {
        check_stack_depth();
        // SAFETY: the parts of a join tree are nodes, and its conditions are lists by now.
        unsafe {
            let (quals, applies_here, applies_above) =
                if let Some(from) = tree.read::<pg_sys::FromExpr>() {
                    let is_inside = List::from_raw(from.fromlist)
                        .iter()
                        .any(|item| self.collect_quals(item, found));
                    (from.quals, is_inside, is_inside)
                } else if let Some(join) = tree.read::<pg_sys::JoinExpr>() {
                    let left = self.collect_quals(Node::from_raw(join.larg), found);
                    let right = self.collect_quals(Node::from_raw(join.rarg), found);
                    match join.jointype {
                        JoinType::JOIN_INNER => (join.quals, left || right, left || right),
                        JoinType::JOIN_SEMI => (join.quals, left || right, left),
                        JoinType::JOIN_LEFT | JoinType::JOIN_ANTI => (join.quals, right, left),
                        _ => return false,
                    }
                } else {
                    return tree
                        .read::<pg_sys::RangeTblRef>()
                        .is_some_and(|t| t.rtindex as u32 == self.0.relid());
                };
            found.extend(as_quals(quals).iter().filter(|_| applies_here));
            applies_above
        }
    }

    /// Gives the table more conditions until `remove_temporary_quals`, if it has the hypothetical index.
    ///
    /// A top table gets them in `baserestrictinfo`. That of a member of an appendrel is about to be
    /// replaced, by `apply_child_basequals`. So the conditions are appended to its `securityQuals`, as
    /// if they were a row policy, which that function adds. It asserts that `qual_security_level` counts
    /// every policy, so that is raised too.
    pub fn add_temporary_quals(self, conditions: List<Expr<'p>>) {
        let rel = self.0;
        let Some(entry) = rel.hypothetical_entry().filter(|_| !conditions.is_empty()) else {
            return;
        };
        // SAFETY: all belong to the planner, and each policy is a list of conditions.
        unsafe {
            let (policies, level) =
                (&raw mut (*rel.rte()).securityQuals, &raw mut (*rel.root().0).qual_security_level);
            ((*entry).security_quals, (*entry).qual_security_level) = (*policies, *level);
            if rel.parent().is_none() {
                let own = rel.baserestrictinfo().len();
                rel.add_restrictions_for_pruning(conditions);
                // Known by their `RestrictInfo`s, because removing a join can replace the clause in one.
                (*entry).temporary_quals =
                    rel.baserestrictinfo().iter().skip(own).collect::<List<_>>().0;
            } else {
                *policies = pg!(lappend(pg!(list_copy(*policies)), conditions.0.cast()));
                *level = (*level).max((**policies).length as u32);
                (*entry).temporary_quals = conditions.0;
            }
        }
    }
}

impl Rel<'_> {
    /// Undoes `OpenedRel::add_temporary_quals`, if that is still to be done.
    pub fn remove_temporary_quals(self) {
        let Some(entry) = self.hypothetical_entry() else { return };
        // SAFETY: `add_temporary_quals` has filled in the entry, or else `temporary_quals` is null.
        unsafe {
            let added = take(&mut (*entry).temporary_quals);
            if !added.is_null() {
                let has = |node| pg!(list_member_ptr(added, node));
                let is_own = |one: &RestrictInfo| !has(one.as_ptr()) && !has(one.clause().as_ptr());
                self.set_baserestrictinfo(self.baserestrictinfo().iter().filter(is_own).collect());
                (*self.rte()).securityQuals = (*entry).security_quals;
                let level = &raw mut (*self.root().0).qual_security_level;
                *level = (*level).min((*entry).qual_security_level);
            }
        }
    }
}

/// # Safety
/// `quals` is null, a list of conditions, or a condition that the planner has not made a list of.
unsafe fn as_quals<'p>(quals: *mut pg_sys::Node) -> List<Expr<'p>> {
    // SAFETY: as the caller promises.
    unsafe { List::from_raw(Node::from_raw(quals).cast().unwrap_or_default()) }
}
