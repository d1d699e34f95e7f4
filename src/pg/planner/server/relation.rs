//! A table or a UNION ALL in the query, with its conditions and indexes.

use super::{List, Node, Planner, Structure};
use pgrx::pg_sys::{self, IndexOptInfo, Oid, RangeTblEntry, RelOptInfo, RelOptKind};

#[derive(Clone, Copy)]
pub struct Relation {
    pub(super) planner: Planner,
    pub(super) rel: *mut RelOptInfo,
}

/// What replaces a list of ANDed conditions, if anything does.
type Edit<'a> = &'a dyn Fn(List) -> Option<Vec<Node>>;

impl Relation {
    /// # Safety
    /// `rel` belongs to the planner.
    pub unsafe fn new(planner: Planner, rel: *mut RelOptInfo) -> Self {
        Self { planner, rel }
    }

    pub(super) fn info(&self) -> &RelOptInfo {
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

    /// Every list of ANDed conditions that the planner estimates for this relation.
    pub fn condition_lists(self) -> impl Iterator<Item = List> {
        let predicates = self.indexes().map(|index| List(index.indpred));
        [List(self.info().baserestrictinfo), List(self.info().joininfo)]
            .into_iter()
            .chain(predicates)
    }

    /// Lists a partial index a second time if `edit` has another way to write its predicate, so
    /// that conditions of either form can imply it.
    pub fn add_index_predicates(self, edit: Edit) {
        let indexes = List(self.info().indexlist).iter();
        let twins: Vec<IndexOptInfo> = indexes
            .filter_map(|index| {
                let index = index.get::<IndexOptInfo>()?;
                Some(IndexOptInfo { indpred: List::of(&edit(List(index.indpred))?).0, ..*index })
            })
            .collect();
        for twin in twins {
            // SAFETY: the copy is allocated like the original, and shares with it only what the
            // planner does not change.
            unsafe {
                let copy = pg_sys::palloc(size_of::<IndexOptInfo>());
                copy.cast::<IndexOptInfo>().write(twin);
                (*self.rel).indexlist = pg_sys::lappend((*self.rel).indexlist, copy);
            }
        }
    }

    /// What of the user's may need conditions on `call` as they are written.
    pub fn structure_on(self, call: Node, function: Oid) -> Option<Structure> {
        // SAFETY: a relation whose conditions are edited has an entry.
        if unsafe { (*self.entry(self.index())).inh } {
            // Its members are not open yet, and opening them all would undo the gain of pruning.
            return Structure::calling(function, &self.tables(self.index()));
        }
        let mut keys = self.indexes().flat_map(|index| List(index.indexprs).iter());
        keys.any(|key| key.equals(call)).then_some(Structure::Index)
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

    /// # Safety
    /// `index` is a place in the range table.
    pub(super) unsafe fn entry(self, index: u32) -> *mut RangeTblEntry {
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
