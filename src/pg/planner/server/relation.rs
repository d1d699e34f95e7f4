//! A table or a UNION ALL in the query, with its conditions and indexes.

use super::{List, Node, Planner, Shape, catalog};
use crate::pg::compat;
use pgrx::pg_sys::{self, IndexOptInfo, Oid, RTEKind, RangeTblEntry, RelOptInfo, RelOptKind};

#[derive(Clone, Copy)]
pub struct Relation {
    planner: Planner,
    rel: *mut RelOptInfo,
}

/// What replaces a list of ANDed conditions, if anything does.
type Edit<'a> = &'a dyn Fn(List) -> Option<Vec<Node>>;

impl Relation {
    /// # Safety
    /// `rel` belongs to the planner.
    pub unsafe fn new(planner: Planner, rel: *mut RelOptInfo) -> Self {
        Self { planner, rel }
    }

    fn info(&self) -> &RelOptInfo {
        // SAFETY: it belongs to the planner.
        unsafe { &*self.rel }
    }

    /// The place in the range table; 0 for a join.
    pub fn index(self) -> u32 {
        self.info().relid
    }

    /// False for a partition, an inheritance child or a member of a UNION ALL.
    pub fn is_named_in_query(self) -> bool {
        self.info().reloptkind == RelOptKind::RELOPT_BASEREL
    }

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

    /// Edits WHERE, each ON, and this table's row security, before the planner has read them.
    pub fn edit_query_conditions(self, edit: Edit) {
        // SAFETY: the planner owns the parse tree, and has made a list of each of its conditions.
        unsafe {
            edit_join_tree(Node((*(*self.planner.0).parse).jointree.cast()), edit);
            let policies = (*self.entry(self.index())).securityQuals;
            for (position, policy) in List(policies).iter().enumerate() {
                if let Some(conditions) = edit(policy.list()) {
                    (*(*policies).elements.add(position)).ptr_value =
                        List::of(&conditions).0.cast();
                }
            }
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

    /// Every list of ANDed conditions that the planner estimates for this relation.
    pub fn condition_lists(self) -> impl Iterator<Item = List> {
        let predicates = self.indexes().map(|index| List(index.indpred));
        [List(self.info().baserestrictinfo), List(self.info().joininfo)]
            .into_iter()
            .chain(predicates)
    }

    /// Whether an index or a partition key may need conditions on `call` to stay as written.
    pub fn has_own_use_for(self, call: Node, function: Oid) -> bool {
        // SAFETY: a relation whose conditions are edited has an entry.
        if unsafe { (*self.entry(self.index())).inh } {
            // Its members are not open yet, and opening them all would undo the gain of pruning.
            return catalog::is_indexed_or_partitioned_by(function, &self.tables(self.index()));
        }
        self.indexes().any(|index| {
            List(index.indexprs).iter().any(|key| key.equals(call))
                || List(index.indpred).iter().any(|condition| compares(condition, call))
        })
    }

    /// Whether an ordered index of all rows has `expression` as its first column.
    pub fn has_index_led_by(self, expression: Node) -> bool {
        self.indexes().any(|index| {
            // SAFETY: an index has at least one column.
            let starts_with_expression = unsafe { *index.indexkeys } == 0;
            starts_with_expression
                && index.indpred.is_null()
                && !index.sortopfamily.is_null()
                && List(index.indexprs).iter().next().is_some_and(|key| key.equals(expression))
        })
    }

    fn indexes(self) -> impl Iterator<Item = IndexOptInfo> {
        List(self.info().indexlist).iter().filter_map(|index| index.get().copied())
    }

    /// The table at that place in the range table, or the tables of the UNION ALL there.
    fn tables(self, index: u32) -> Vec<Oid> {
        // SAFETY: the index is a relation's, and the list is the planner's.
        let (entry, links) =
            unsafe { (&*self.entry(index), List((*self.planner.0).append_rel_list)) };
        if entry.rtekind == RTEKind::RTE_RELATION {
            return vec![entry.relid];
        }
        let links = links.iter().filter_map(|link| link.get::<pg_sys::AppendRelInfo>().copied());
        links
            .filter(|link| link.parent_relid == index)
            .flat_map(|link| self.tables(link.child_relid))
            .collect()
    }

    /// # Safety
    /// `index` is a place in the range table.
    unsafe fn entry(self, index: u32) -> *mut RangeTblEntry {
        // SAFETY: the array is filled before any relation is built.
        unsafe { *(*self.planner.0).simple_rte_array.add(index as usize) }
    }
}

fn edit_join_tree(tree: Node, edit: Edit) {
    // SAFETY: the tags say what the nodes are. The tree is no deeper than the planner's own
    // recursion over it has been.
    unsafe {
        let conditions = if let Some(from) = tree.pointer::<pg_sys::FromExpr>() {
            List((*from).fromlist).iter().for_each(|item| edit_join_tree(item, edit));
            &raw mut (*from).quals
        } else if let Some(join) = tree.pointer::<pg_sys::JoinExpr>() {
            edit_join_tree(Node((*join).larg), edit);
            edit_join_tree(Node((*join).rarg), edit);
            &raw mut (*join).quals
        } else {
            return;
        };
        if let Some(edited) = edit(Node(*conditions).list()) {
            *conditions = List::of(&edited).0.cast();
        }
    }
}

fn compares(condition: Node, operand: Node) -> bool {
    match condition.shape() {
        Shape::And(parts) | Shape::Or(parts) => parts.iter().any(|part| compares(part, operand)),
        Shape::Operator { left, right, .. } => left.equals(operand) || right.equals(operand),
        _ => false,
    }
}
