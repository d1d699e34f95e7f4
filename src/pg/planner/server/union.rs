//! A UNION ALL that the planner has flattened, and its members.

use super::{List, Node, Relation};
use crate::pg::compat;
use pgrx::pg_sys::{self, AppendRelInfo, Oid, RTEKind};

impl Relation {
    pub fn enclosing_union(self) -> Option<Self> {
        // SAFETY: where the array exists it has a slot for every relation, and the planner builds a
        // parent before its members.
        unsafe {
            let root = self.planner.0;
            let links = Some((*root).append_rel_array).filter(|links| !links.is_null())?;
            let link = (*links.add(self.index() as usize)).as_ref()?;
            let parent = *(*root).simple_rel_array.add(link.parent_relid as usize);
            ((*parent).rtekind == RTEKind::RTE_SUBQUERY).then_some(Self { rel: parent, ..self })
        }
    }

    /// Edits the conditions that the planner has already given to this relation.
    pub fn edit_restrictions(self, edit: impl Fn(Node, List) -> Option<Vec<Node>>) {
        let restrictions = List(self.info().baserestrictinfo);
        let mut edited = Vec::new();
        for item in restrictions.iter() {
            match item.get::<pg_sys::RestrictInfo>().zip(edit(item.clause(), restrictions)) {
                // SAFETY: the model and the clauses belong to this query level.
                Some((model, clauses)) => edited.extend(clauses.iter().map(|clause| unsafe {
                    Node(compat::restriction_like(self.planner.0, model, clause.0.cast()).cast())
                })),
                None => edited.push(item),
            }
        }
        // SAFETY: the planner reads this field afresh for each member of the union.
        unsafe { (*self.rel).baserestrictinfo = List::of(&edited).0 };
    }

    /// For each member, what it gives for the union's columns; nothing where that is not plain.
    pub fn member_columns(self) -> impl Iterator<Item = Vec<Node>> {
        self.members(self.index()).map(move |member| {
            let columns = List(member.translated_vars).iter();
            // SAFETY: a member has an entry, and the planner works on a copy of its subquery.
            let Some(subquery) = (unsafe { (*self.entry(member.child_relid)).subquery.as_ref() })
            else {
                return columns.collect();
            };
            let output = |column: Node| {
                (column.column_table()? == member.child_relid).then_some(())?;
                let target = List(subquery.targetList).iter().nth(column.column_position()?)?;
                Some(Node(target.get::<pg_sys::TargetEntry>()?.expr.cast()))
            };
            // A grouping set can make one column NULL, and keep another that is computed from it.
            let outputs: Option<Vec<Node>> = columns.map(output).collect();
            outputs.filter(|_| subquery.groupingSets.is_null()).unwrap_or_default()
        })
    }

    /// The table at that place in the range table, or the tables of the UNION ALL there.
    pub(super) fn tables(self, index: u32) -> Vec<Oid> {
        // SAFETY: the index is a relation's.
        let entry = unsafe { &*self.entry(index) };
        if entry.rtekind == RTEKind::RTE_RELATION {
            return vec![entry.relid];
        }
        self.members(index).flat_map(|member| self.tables(member.child_relid)).collect()
    }

    fn members(self, parent: u32) -> impl Iterator<Item = AppendRelInfo> {
        // SAFETY: the list is the planner's.
        let links = List(unsafe { (*self.planner.0).append_rel_list }).iter();
        links
            .filter_map(|link| link.get::<AppendRelInfo>().copied())
            .filter(move |link| link.parent_relid == parent)
    }
}
