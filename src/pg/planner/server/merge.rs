//! A merge of sorted partitions, and the plain Append that can take its place.

use super::{List, Node, Planner, Relation};
use crate::pg::compat;
use pgrx::pg_sys::{self, MergeAppendPath, NodeTag};

/// The orders that a table's partitions have among each other, and whether each is backward.
pub type Orders<'a, 'p> = &'a dyn Fn(Relation<'p>) -> Vec<(List<'p>, bool)>;

impl<'p> Relation<'p> {
    /// Offers an Append for each merge among the relation's paths that needs no merging.
    pub fn offer_appends(self, orders: Orders<'_, 'p>) {
        let paths = List::new(self.info().pathlist).iter();
        // Offering a path can free another, so all are read first.
        let appends: Vec<_> =
            paths.filter_map(|path| append_for(self.planner, path, orders)).collect();
        // SAFETY: they are paths of this relation.
        appends.into_iter().for_each(|append| unsafe { pg_sys::add_path(self.rel, append) });
    }

    /// The same for a query level's finished paths. For a query on one table, the planner has thrown
    /// away what was offered, and made its merges again.
    pub fn replace_merges(self, orders: Orders<'_, 'p>) {
        let paths = self.info().pathlist;
        for position in 0..List::new(paths).len() {
            // SAFETY: the list holds paths. Each kind named here starts as a `ProjectionPath` does,
            // with its one input, and the Append gives the same rows in the same order.
            unsafe {
                use NodeTag::*;
                let mut slot = (&raw mut (*(*paths).elements.add(position)).ptr_value)
                    .cast::<*mut pg_sys::Path>();
                while let T_AggPath
                | T_GroupPath
                | T_IncrementalSortPath
                | T_LimitPath
                | T_LockRowsPath
                | T_ProjectionPath
                | compat::UNIQUE_PATH
                | T_WindowAggPath = (**slot).type_
                {
                    slot = &raw mut (*(*slot).cast::<pg_sys::ProjectionPath>()).subpath;
                }
                if let Some(append) = append_for(self.planner, Node::new(*slot), orders) {
                    *slot = append;
                }
            }
        }
    }
}

fn append_for<'p>(
    planner: Planner<'p>,
    path: Node<'p>,
    orders: Orders<'_, 'p>,
) -> Option<*mut pg_sys::Path> {
    let merge @ MergeAppendPath { path, subpaths, .. } = path.read()?;
    let table = Relation::new(planner, path.parent);
    let info = table.info();
    (table.position() > 0 && !info.boundinfo.is_null() && path.param_info.is_null())
        .then_some(())?;
    let mut orders = orders(table).into_iter();
    let (_, is_backward) =
        orders.find(|&(order, _)| List::new(path.pathkeys).is_prefix_of(order))?;
    let mut parts: Vec<_> = List::new(subpaths).iter().collect();
    if is_backward {
        parts.reverse();
    }
    // SAFETY: the table is partitioned, and the parts are paths that need no parameters.
    unsafe {
        // They come in the order of the bounds, unless a partition's own partitions are among them.
        let is_of_partition = |part: &Node| {
            let partition = Relation::new(planner, (*part.0.cast::<pg_sys::Path>()).parent);
            partition.parent().is_some_and(|parent| parent.rel == table.rel)
        };
        let is_ordered = pg_sys::partitions_are_ordered(info.boundinfo, info.live_parts);
        // An Append of one part would not sort it.
        (is_ordered && parts.len() > 1 && parts.iter().all(is_of_partition)).then_some(())?;
        let append = compat::append_like(planner.0, &merge, List::of(&parts).0);
        (*append).path.pathtarget = path.pathtarget;
        Some(append.cast())
    }
}
