//! Index paths that the planner makes on trial, for conditions or an order that it would not try.

use super::{Index, List, Node, Relation};
use crate::pg::compat;
use crate::pg::memory::palloc;
use pgrx::pg_sys::{self, IndexClause, IndexOptInfo, IndexPath, ScanDirection};
use std::collections::HashMap;
use std::mem::replace;
use std::ptr::null_mut;

/// A way to read a table that the planner does not know of yet.
#[derive(Clone, Copy)]
pub struct Path<'p> {
    relation: Relation<'p>,
    path: Node<'p>,
    is_parallel: bool,
}

/// A copy of an index, to be tried with other restrictions.
pub struct Trial<'p>(Node<'p>);

impl<'p> Index<'p> {
    pub fn trial(self, restrictions: List<'p>) -> Trial<'p> {
        Trial(Node::new(palloc(IndexOptInfo { indrestrictinfo: restrictions.0, ..self.info() })))
    }

    /// Gives a plain scan even where no condition uses the index, as a partial index would.
    pub fn trial_for_order(self, restrictions: List<'p>) -> Trial<'p> {
        Trial(Node::new(palloc(IndexOptInfo {
            indrestrictinfo: restrictions.0,
            predOK: true,
            amhasgetbitmap: false,
            sortopfamily: null_mut(),
            // Before 18, an estimate that probes a btree reads its `sortopfamily` unchecked.
            hypothetical: true,
            ..self.info()
        })))
    }
}

impl<'p> Relation<'p> {
    /// The best paths through those indexes. The relation's own are left as they are.
    pub fn try_indexes(self, indexes: impl Iterator<Item = Trial<'p>>) -> Vec<Path<'p>> {
        // SAFETY: it exchanges lists of the same kinds.
        let swap = |[indexes, paths, parallel_paths, parameters]: [_; 4]| unsafe {
            let rel = &mut *self.rel;
            [
                replace(&mut rel.indexlist, indexes),
                replace(&mut rel.pathlist, paths),
                replace(&mut rel.partial_pathlist, parallel_paths),
                replace(&mut rel.ppilist, parameters),
            ]
        };
        let indexes: List = indexes.map(|Trial(index)| index).collect();
        let own = swap([indexes.0, null_mut(), null_mut(), null_mut()]);
        // SAFETY: the planner has just called it for this relation, in the same state.
        unsafe { pg_sys::create_index_paths(self.planner.0, self.rel) };
        let [_, paths, parallel_paths, _] = swap(own);
        let of = |paths, is_parallel| {
            List::new(paths).iter().map(move |path| Path { relation: self, path, is_parallel })
        };
        of(paths, false).chain(of(parallel_paths, true)).collect()
    }
}

impl<'p> Path<'p> {
    /// The indexes that it reads, each with the conditions that it searches for.
    pub fn searches(self) -> impl Iterator<Item = (Index<'p>, impl Iterator<Item = Node<'p>>)> {
        tree(self.path).into_iter().filter_map(Node::read::<IndexPath>).map(move |scan| {
            let index = Index::new(scan.indexinfo);
            (index, clauses(scan).map(|clause| Node::new(clause.rinfo).clause()))
        })
    }

    /// Where an index scan searches for all the bounds that together equal a written condition,
    /// tells it so, and it will not check that condition again. `source` gives, for a bound, that
    /// condition and how many bounds it has.
    pub fn credit(self, source: impl Fn(Node<'p>) -> Option<(Node<'p>, usize)>) {
        let Some(scan) = self.path.read::<IndexPath>() else { return };
        let source =
            |clause: &IndexClause| source(Node::new(clause.rinfo)).filter(|_| !clause.lossy);
        let mut searched: HashMap<Node, Vec<Node>> = HashMap::new();
        for clause in clauses(scan) {
            if let Some((written, _)) = source(&clause) {
                searched.entry(written).or_default().push(Node::new(clause.rinfo));
            }
        }
        // Other paths share the `IndexClause`s, so these are new.
        let credited = clauses(scan).filter_map(|clause| match source(&clause) {
            Some((written, count)) if searched[&written].len() == count => {
                let bounds = &searched[&written];
                let merged = || IndexClause {
                    rinfo: written.0.cast(),
                    indexquals: List::of(bounds).0,
                    ..clause
                };
                (bounds[0] == Node::new(clause.rinfo)).then(merged)
            }
            _ => Some(clause),
        });
        let credited: List = credited.map(|clause| Node::new(palloc(clause))).collect();
        // SAFETY: the tag has been checked, and the clauses keep the order of the index's columns.
        unsafe { (*self.path.0.cast::<IndexPath>()).indexclauses = credited.0 };
    }

    /// Gives a bitmap scan something else to check on a lossy page, in place of some of its index
    /// conditions. A plain scan that shares those is not affected: it reads only their `indexquals`.
    pub fn replace_rechecks(self, instead: impl Fn(Node<'p>) -> Option<Node<'p>>) {
        let checked = |clause: &IndexClause| Node::new(clause.rinfo).clause();
        for scan in tree(self.path).into_iter().filter_map(Node::pointer::<IndexPath>) {
            // Other paths share the `IndexClause`s, so these are new.
            let mut changed: Vec<IndexClause> = Vec::new();
            // SAFETY: the tag has been checked.
            for clause in clauses(unsafe { *scan }) {
                match (instead(checked(&clause)), changed.last_mut()) {
                    (None, _) => changed.push(clause),
                    // The two ends of a range share one check.
                    (Some(check), Some(last))
                        if last.indexcol == clause.indexcol && checked(last).equals(check) =>
                    {
                        let both = [last.indexquals, clause.indexquals].map(List::new);
                        last.indexquals = both.into_iter().flat_map(List::iter).collect::<List>().0;
                    }
                    // Lossy, so that it never stands for a condition of the filter.
                    (Some(check), _) => {
                        let rinfo = check.restriction_like(self.relation.planner, None).0.cast();
                        changed.push(IndexClause { rinfo, lossy: true, ..clause });
                    }
                }
            }
            let changed: List = changed.into_iter().map(|one| Node::new(palloc(one))).collect();
            // SAFETY: the clauses keep the order of the index's columns.
            unsafe { (*scan).indexclauses = changed.0 };
        }
    }

    pub fn is_bitmap(self) -> bool {
        self.path.pointer::<pg_sys::BitmapHeapPath>().is_some()
    }

    /// A copy that promises an order. `None` unless it is a plain scan that keeps the index's.
    pub fn ordered(self, pathkeys: List<'p>, is_backward: bool) -> Option<Self> {
        let mut scan =
            self.path.read::<IndexPath>().filter(|scan| scan.path.param_info.is_null())?;
        let is_later_list = |clause: IndexClause| {
            let condition = Node::new(clause.rinfo).clause();
            clause.indexcol > 0 && condition.pointer::<pg_sys::ScalarArrayOpExpr>().is_some()
        };
        if !compat::LISTS_KEEP_INDEX_ORDER && clauses(scan).any(is_later_list) {
            return None;
        }
        scan.path.pathkeys = pathkeys.0;
        scan.indexscandir = match is_backward {
            true => ScanDirection::BackwardScanDirection,
            false => ScanDirection::ForwardScanDirection,
        };
        Some(Self { path: Node::new(palloc(scan)), ..self })
    }

    /// Offers it to the planner. From here on it reads the real indexes, and so checks the
    /// conditions as written, with those of the joins that feed it.
    pub fn offer(self) {
        let (root, rel) = (self.relation.planner.0, self.relation.rel);
        // SAFETY: all are paths of this relation, which has its own conditions back.
        unsafe {
            for node in tree(self.path) {
                let path = node.0.cast::<pg_sys::Path>();
                if let Some(parameters) = (*path).param_info.as_ref() {
                    let real =
                        pg_sys::get_baserel_parampathinfo(root, rel, parameters.ppi_req_outer);
                    ((*path).param_info, (*path).rows) = (real, (*real).ppi_rows);
                }
                if let Some(scan) = node.pointer::<IndexPath>() {
                    let tried = Index::new((*scan).indexinfo);
                    let real = self.relation.indexes().find(|index| index.is(tried));
                    (*scan).indexinfo = real.expect("a trial is a copy of a real index").0;
                }
            }
            match self.is_parallel {
                true => pg_sys::add_partial_path(rel, self.path.0.cast()),
                false => pg_sys::add_path(rel, self.path.0.cast()),
            }
        }
    }
}

pub(super) fn clauses(scan: IndexPath) -> impl Iterator<Item = IndexClause> {
    List::new(scan.indexclauses).iter().filter_map(Node::read)
}

/// The path, and those that make its bitmap.
pub(super) fn tree(path: Node) -> Vec<Node> {
    let (mut paths, mut next) = (vec![path], 0);
    while let Some(&path) = paths.get(next) {
        paths.extend(path.read::<pg_sys::BitmapHeapPath>().map(|heap| Node::new(heap.bitmapqual)));
        let all = path.read::<pg_sys::BitmapAndPath>().map(|all| all.bitmapquals);
        let any = path.read::<pg_sys::BitmapOrPath>().map(|any| any.bitmapquals);
        paths.extend(List::new(all.or(any).unwrap_or_default()).iter());
        next += 1;
    }
    paths
}
