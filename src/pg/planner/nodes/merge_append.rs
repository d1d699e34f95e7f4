//! A `MergeAppendPath` of sorted partitions, and the plain Append that can take its place.

use super::list::List;
use super::node::{Cast, Handle, Node};
use super::pathkeys::PathKey;
use super::planner_info::PlannerInfo;
use super::rel::Rel;
use crate::pg::compat;
use crate::pg::memory::PgVec;
use core::mem::offset_of;
use pgrx::pg_sys::{self, MergeAppendPath, NodeTag};

/// The orders that a table's partitions have among each other, and whether each is backward.
pub type Orders<'p> = fn(Rel<'p>) -> PgVec<(List<PathKey<'p>>, bool)>;

/// A partitioned table in `set_rel_pathlist_hook`, where paths may be added to it.
#[derive(Clone, Copy)]
pub struct PartitionedRel<'p>(pub(super) Rel<'p>);

/// A query level's `UPPERREL_FINAL`, whose paths are all made.
#[derive(Clone, Copy)]
pub struct FinalRel<'p>(pub(super) PlannerInfo<'p>, pub(super) *mut pg_sys::RelOptInfo);

impl<'p> PartitionedRel<'p> {
    pub fn rel(self) -> Rel<'p> {
        self.0
    }

    /// Adds an Append for each merge among its paths that needs no merging.
    pub fn add_ordered_appends(self, orders: Orders<'p>) {
        // Adding a path can free another, so all are read first.
        let paths = self.0.pathlist().iter();
        let appends: PgVec<_> =
            paths.filter_map(|path| append_for(self.0.root(), path, orders)).collect();
        // SAFETY: they are new paths of this relation.
        appends.into_iter().for_each(|append| unsafe { pg!(add_path(self.0.rel, append)) });
    }
}

/// The field that holds a path's one input, for the kinds that may stand above a merge and keep its order.
fn subpath_offset(kind: NodeTag) -> Option<usize> {
    Some(match kind {
        NodeTag::T_AggPath => offset_of!(pg_sys::AggPath, subpath),
        NodeTag::T_GroupPath => offset_of!(pg_sys::GroupPath, subpath),
        NodeTag::T_IncrementalSortPath => offset_of!(pg_sys::IncrementalSortPath, spath.subpath),
        NodeTag::T_LimitPath => offset_of!(pg_sys::LimitPath, subpath),
        NodeTag::T_LockRowsPath => offset_of!(pg_sys::LockRowsPath, subpath),
        NodeTag::T_ProjectionPath => offset_of!(pg_sys::ProjectionPath, subpath),
        NodeTag::T_WindowAggPath => offset_of!(pg_sys::WindowAggPath, subpath),
        compat::T_UPPER_UNIQUE_PATH => offset_of!(compat::UpperUniquePath, subpath),
        _ => return None,
    })
}

// Each of these is also read as a `Path`.
const _: () = assert!(
    offset_of!(pg_sys::AppendPath, path) == 0
        && offset_of!(pg_sys::BitmapAndPath, path) == 0
        && offset_of!(pg_sys::BitmapHeapPath, path) == 0
        && offset_of!(pg_sys::BitmapOrPath, path) == 0
        && offset_of!(pg_sys::IndexPath, path) == 0
        && offset_of!(MergeAppendPath, path) == 0
);

impl<'p> FinalRel<'p> {
    pub fn root(self) -> PlannerInfo<'p> {
        self.0
    }

    /// Puts such an Append in the place of each merge, whatever it costs. For a query on one table,
    /// `apply_scanjoin_target_to_paths` has thrown away what was added, and made its merges again.
    pub fn replace_merge_appends(self, orders: Orders<'p>) {
        // SAFETY: the list holds paths, each slot is a field of the struct that its tag names, and the
        // Append gives the same rows in the same order.
        unsafe {
            let paths = (*self.1).pathlist;
            for position in 0..List::<Node>::from_raw(paths).len() {
                let mut slot = (&raw mut (*(*paths).elements.add(position)).ptr_value)
                    .cast::<*mut pg_sys::Path>();
                while let Some(offset) = subpath_offset((**slot).type_) {
                    slot = (*slot).byte_add(offset).cast();
                }
                if let Some(append) = append_for(self.0, Node::from_raw(*slot), orders) {
                    *slot = append;
                }
            }
        }
    }
}

fn append_for<'p>(
    root: PlannerInfo<'p>,
    path: Node<'p>,
    orders: Orders<'p>,
) -> Option<*mut pg_sys::Path> {
    let merge @ MergeAppendPath { path, subpaths, .. } = path.read()?;
    // SAFETY: the merge and its parts are paths of this query level, and its table is checked to be
    // partitioned.
    unsafe {
        let table = Rel::from_raw(root, path.parent)?;
        let pg_sys::RelOptInfo { boundinfo, live_parts, .. } = table.fields();
        if boundinfo.is_null() || !path.param_info.is_null() {
            return None;
        }
        let pathkeys = List::<PathKey>::from_raw(path.pathkeys);
        let (_, is_backward) =
            orders(table).into_iter().find(|&(order, _)| pathkeys.is_prefix_of(order))?;
        let mut parts: PgVec<Node> = List::from_raw(subpaths).iter().collect();
        if is_backward {
            parts.reverse();
        }
        // They come in the order of the bounds, unless a partition's own partitions are among them.
        let is_of_partition = |part: &Node| {
            let partition = Rel::from_raw(root, (*part.0.cast::<pg_sys::Path>()).parent);
            partition.and_then(Rel::parent).is_some_and(|parent| parent.rel == table.rel)
        };
        // An Append of one part would not sort it.
        let is_ordered = parts.len() > 1 && pg!(partitions_are_ordered(boundinfo, live_parts));
        if !is_ordered || !parts.iter().all(is_of_partition) {
            return None;
        }
        let append = compat::create_append_path(root.0, &merge, List::of(&parts).0);
        (*append).path.pathtarget = path.pathtarget;
        Some(append.cast())
    }
}
