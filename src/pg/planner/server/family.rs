//! Partitioned tables, inheritance and UNION ALL: what the planner calls appendrels.

use super::index::SortColumn;
use super::{List, Node, Relation};
use crate::pg::server::check_stack_depth;
use pgrx::pg_sys::{self, AppendRelInfo, JoinType, RelOptInfo};
use std::iter::successors;

// The bindings lack it, so it is guarded where it is called.
unsafe extern "C-unwind" {
    fn get_partition_qual_relid(table: pg_sys::Oid) -> *mut pg_sys::Expr;
}

impl<'p> Relation<'p> {
    fn link(self) -> Option<*mut AppendRelInfo> {
        // SAFETY: where the array exists, it has a slot for every relation.
        let link = unsafe {
            let links =
                Some((*self.planner.0).append_rel_array).filter(|links| !links.is_null())?;
            *links.add(self.position() as usize)
        };
        (!link.is_null()).then_some(link)
    }

    /// What it is a partition, a child or a member of.
    pub fn parent(self) -> Option<Self> {
        // SAFETY: the link belongs to the planner.
        self.planner.relation(unsafe { (*self.link()?).parent_relid })
    }

    /// The nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |ancestor| ancestor.parent())
    }

    /// All that have been opened of the table or UNION ALL that it is a part of, at any depth.
    pub fn fellow_members(self) -> impl Iterator<Item = Self> {
        let top = |member: Self| member.ancestors().last().map(Self::position);
        let own = top(self);
        let relations = self.planner.relations().take_while(move |_| own.is_some());
        relations.filter(move |&other| top(other) == own)
    }

    /// Whether it has a default partition beside ranges, or a partition that has been opened has.
    pub fn has_default_range(self) -> bool {
        check_stack_depth();
        let RelOptInfo { boundinfo, part_rels, nparts, .. } = self.info();
        // SAFETY: the bounds belong to the planner.
        let Some(bounds) = (unsafe { boundinfo.as_ref() }) else { return false };
        let count = if part_rels.is_null() { 0 } else { nparts as usize };
        // SAFETY: the array has a slot for each partition, which is null for one that is pruned.
        let mut opened =
            (0..count).map(|n| unsafe { *part_rels.add(n) }).filter(|rel| !rel.is_null());
        (bounds.strategy as u8 == b'r' && bounds.default_index >= 0)
            || opened.any(|rel| Self::new(self.planner, rel).has_default_range())
    }

    /// For a partition that is read through its parent, ANDed conditions that its rows meet.
    pub fn partition_conditions(self) -> List<'p> {
        if !self.parent().is_some_and(Self::is_partitioned) {
            return List::of(&[]);
        }
        // SAFETY: the planner holds a lock on the partition. The result is a copy or null, and is
        // written as if the partition were the query's first table.
        unsafe {
            let table = (*self.entry()).relid;
            let all = pg_sys::ffi::pg_guard_ffi_boundary(|| get_partition_qual_relid(table));
            pg_sys::ChangeVarNodes(all.cast(), 1, self.position() as i32, 0);
            List::new(pg_sys::make_ands_implicit(all))
        }
    }

    pub fn is_partitioned(self) -> bool {
        !self.info().part_scheme.is_null()
    }

    /// Empty unless it is partitioned.
    pub fn partition_keys(self) -> Vec<SortColumn<'p>> {
        // SAFETY: a partitioned table has these arrays, with an item for each key.
        unsafe {
            let Some(scheme) = self.info().part_scheme.as_ref() else { return Vec::new() };
            let key = |position| {
                let expression = List::new(*self.info().partexprs.add(position)).get(0)?;
                let (family, sql_type) =
                    (scheme.partopfamily.add(position), scheme.partopcintype.add(position));
                Some(SortColumn::ascending(expression, *family, *sql_type))
            };
            (0..scheme.partnatts as usize).map_while(key).collect()
        }
    }

    /// A condition on `ancestor`, written in this relation's columns.
    pub fn inherit(self, condition: Node<'p>, ancestor: Self) -> Node<'p> {
        match self.link().zip(self.parent()) {
            Some((mut link, parent)) if self.rel != ancestor.rel => {
                let condition = parent.inherit(condition, ancestor);
                // SAFETY: the condition is in the parent's columns, and the link says what they are.
                Node::new(unsafe {
                    pg_sys::adjust_appendrel_attrs(self.planner.0, condition.0, 1, &mut link)
                })
            }
            _ => condition,
        }
    }

    /// While the table is being set up: the conditions that no row of it can do without. Some may
    /// read other tables too.
    pub fn coming_conditions(self) -> Vec<Node<'p>> {
        // SAFETY: the planner has made a list of each policy and of each condition in the join tree.
        let (policies, join_tree) =
            unsafe { ((*self.entry()).securityQuals, (*(*self.planner.0).parse).jointree) };
        let mut found: Vec<_> =
            List::new(policies).iter().flat_map(|all| all.list().iter()).collect();
        match self.parent() {
            Some(parent) => {
                let inherited = parent.restrictions().iter();
                found.extend(inherited.map(|item| self.inherit(item.clause(), parent)));
            }
            None => _ = self.collect(Node::new(join_tree), &mut found),
        }
        found
    }

    /// Adds the conditions in a join tree that can remove this table's rows at its scan. Returns
    /// whether those above the tree can too: the table is in it, and no outer join pads it.
    fn collect(self, tree: Node<'p>, found: &mut Vec<Node<'p>>) -> bool {
        check_stack_depth();
        let (conditions, applies_here, applies_above) = if let Some(from) =
            tree.read::<pg_sys::FromExpr>()
        {
            let is_inside = List::new(from.fromlist).iter().any(|item| self.collect(item, found));
            (from.quals, is_inside, is_inside)
        } else if let Some(join) = tree.read::<pg_sys::JoinExpr>() {
            let [left, right] =
                [join.larg, join.rarg].map(|side| self.collect(Node::new(side), found));
            match join.jointype {
                JoinType::JOIN_INNER => (join.quals, left || right, left || right),
                JoinType::JOIN_SEMI => (join.quals, left || right, left),
                JoinType::JOIN_LEFT | JoinType::JOIN_ANTI => (join.quals, right, left),
                _ => return false,
            }
        } else {
            return tree
                .read::<pg_sys::RangeTblRef>()
                .is_some_and(|t| t.rtindex as u32 == self.position());
        };
        if applies_here {
            found.extend(Node::new(conditions).list().iter());
        }
        applies_above
    }

    /// Adds conditions that only the pruning of partitions will read: an Append checks none itself.
    pub fn add_restrictions(self, conditions: &[Node<'p>]) {
        let all: List = self.restrictions().iter().chain(self.for_pruning(conditions)).collect();
        // SAFETY: all are `RestrictInfo`s.
        unsafe { (*self.rel).baserestrictinfo = all.0 };
    }

    /// The same for each set of conditions that a nested loop can pass to the relation.
    pub fn add_join_conditions(self, more: impl Fn(List<'p>) -> Vec<Node<'p>>) {
        for parameters in
            List::new(self.info().ppilist).iter().filter_map(Node::pointer::<pg_sys::ParamPathInfo>)
        {
            // SAFETY: all are `RestrictInfo`s.
            unsafe {
                let own = List::new((*parameters).ppi_clauses);
                (*parameters).ppi_clauses =
                    own.iter().chain(self.for_pruning(&more(own))).collect::<List>().0;
            }
        }
    }

    fn for_pruning(self, conditions: &[Node<'p>]) -> impl Iterator<Item = Node<'p>> {
        conditions.iter().map(move |&condition| {
            let restriction = condition.restriction_like(self.planner, None);
            restriction.cache_selectivity(1.0);
            restriction
        })
    }
}
