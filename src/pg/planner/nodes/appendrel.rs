//! Partitioned tables, inheritance and `UNION ALL`.

use super::expr::Expr;
use super::index::SortColumn;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::rel::Rel;
use super::restrictinfo::RestrictInfo;
use crate::id::ObjectId;
use crate::pg::compat::server_bugs::Partitioning;
use crate::pg::server::check_stack_depth;
use core::iter::successors;
use pgrx::pg_sys;

// The bindings lack it.
unsafe extern "C-unwind" {
    fn get_partition_qual_relid(table: pg_sys::Oid) -> *mut pg_sys::Expr;
}

impl<'p> Rel<'p> {
    fn append_rel_info(self) -> Option<*mut pg_sys::AppendRelInfo> {
        let all = Some(self.root().fields().append_rel_array).filter(|all| !all.is_null())?;
        // SAFETY: where the array exists, it has a slot for every relation.
        Some(unsafe { *all.add(self.relid() as usize) }).filter(|info| !info.is_null())
    }

    /// What it is a partition, a child or a member of.
    pub fn parent(self) -> Option<Self> {
        // SAFETY: it belongs to the planner.
        Self::find(self.root(), unsafe { (*self.append_rel_info()?).parent_relid })
    }

    /// The nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |ancestor| ancestor.parent())
    }

    pub fn is_partitioned(self) -> bool {
        !self.fields().part_scheme.is_null()
    }

    /// None unless it is partitioned.
    pub fn partition_keys(self) -> impl Iterator<Item = SortColumn<'p>> {
        // SAFETY: a partitioned table has these arrays, with an item for each key.
        (0..).map_while(move |key| unsafe {
            let scheme =
                self.fields().part_scheme.as_ref().filter(|s| key < s.partnatts as usize)?;
            let expr = List::from_raw(*self.fields().partexprs.add(key)).get(0)?;
            Some(SortColumn::ascending(
                expr,
                *scheme.partopfamily.add(key),
                *scheme.partopcintype.add(key),
            ))
        })
    }

    /// Whether `test` holds for its own partitioning, and for that of each partition that has been opened.
    pub fn all_partition_levels(self, test: &dyn Fn(Partitioning) -> bool) -> bool {
        check_stack_depth();
        let pg_sys::RelOptInfo { part_scheme, boundinfo, part_rels, nparts, .. } = self.fields();
        // SAFETY: all belong to the planner. There is a length for each key, and once any partition has
        // been opened a slot for each, which is null for one that is pruned.
        unsafe {
            let (Some(scheme), Some(bounds)) = (part_scheme.as_ref(), boundinfo.as_ref()) else {
                return true;
            };
            let slots = 0..if part_rels.is_null() { 0 } else { nparts as usize };
            let mut opened =
                slots.filter_map(|slot| Self::from_raw(self.root(), *part_rels.add(slot)));
            let keys = scheme.partnatts as usize;
            test(Partitioning {
                is_range: scheme.strategy as u8 == b'r',
                keys,
                has_id_before_last_key: (0..keys - 1)
                    .any(|key| *scheme.parttyplen.add(key) == ObjectId::LEN as i16),
                has_default: bounds.default_index >= 0,
                has_foreign: opened
                    .clone()
                    .any(|partition| !partition.fields().fdwroutine.is_null()),
            }) && opened.all(|partition| partition.all_partition_levels(test))
        }
    }

    /// For a partition that is read through its parent, ANDed conditions that its rows meet.
    pub fn partition_qual(self) -> List<Expr<'p>> {
        if !self.parent().is_some_and(Self::is_partitioned) {
            return List::NIL;
        }
        // SAFETY: the planner holds a lock on the partition. The result is a copy or null, and is
        // written as if the partition were the query's first table.
        unsafe {
            let all = get_partition_qual_relid((*self.rte()).relid);
            pg!(ChangeVarNodes(all.cast(), 1, self.relid() as i32, 0));
            List::from_raw(pg!(make_ands_implicit(all)))
        }
    }

    /// A condition on `ancestor`, written in this relation's columns.
    pub fn adjust_appendrel_attrs(self, condition: Expr<'p>, ancestor: Self) -> Expr<'p> {
        match self.append_rel_info().zip(self.parent()) {
            Some((mut info, parent)) if self.rel != ancestor.rel => {
                let root = self.root().0;
                let condition = parent.adjust_appendrel_attrs(condition, ancestor).0;
                // SAFETY: the condition is in the parent's columns, and `info` says what they are.
                unsafe {
                    Expr::from_raw(pg!(adjust_appendrel_attrs(root, condition, 1, &mut info)))
                }
            }
            _ => condition,
        }
    }

    /// Adds conditions that only the pruning of partitions will read: an Append checks none itself.
    pub fn add_restrictions_for_pruning(self, conditions: List<Expr<'p>>) {
        self.set_baserestrictinfo(self.with_pruning(self.baserestrictinfo(), conditions));
    }

    /// The same for each set of conditions that a nested loop can pass to the relation.
    pub fn add_ppi_clauses_for_pruning(
        self,
        more: impl Fn(List<RestrictInfo<'p>>) -> List<Expr<'p>>,
    ) {
        // SAFETY: `ppi_clauses` holds `RestrictInfo`s, before and after.
        unsafe {
            let all = List::<Node>::from_raw(self.fields().ppilist).iter();
            for info in all.filter_map(Cast::cast::<pg_sys::ParamPathInfo>) {
                let own = List::from_raw((*info).ppi_clauses);
                (*info).ppi_clauses = self.with_pruning(own, more(own)).0;
            }
        }
    }

    fn with_pruning(
        self,
        own: List<RestrictInfo<'p>>,
        more: List<Expr<'p>>,
    ) -> List<RestrictInfo<'p>> {
        let uncounted = |clause| RestrictInfo::new(self.root(), clause, None).with_selectivity(1.0);
        own.iter().chain(more.iter().map(uncounted)).collect()
    }
}
