//! Index paths that the planner makes a second time, for conditions or an order that it would not try.

use super::expr::Expr;
use super::index::Index;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::pathkeys::PathKey;
use super::rel::Rel;
use super::restrictinfo::RestrictInfo;
use super::scan_rel::ScanRel;
use crate::pg::compat;
use crate::pg::memory::{PgVec, palloc};
use crate::pg::server::check_stack_depth;
use core::iter::successors;
use core::mem::replace;
use core::ptr::null_mut;
use pgrx::pg_sys::{self, IndexClause, IndexOptInfo, IndexPath, ScanDirection};

/// A way to read a table that the planner does not know of yet. `add_path` may free it, so that takes
/// the handle, and the handle cannot be copied.
pub struct Path<'p> {
    rel: Rel<'p>,
    path: Node<'p>,
    is_partial: bool,
}

/// A copy of an index, for `create_index_paths`. It differs only in fields that the planner itself sets
/// for each query, so whatever reads a real index can read it.
pub struct IndexCopy<'p>(Index<'p>);

/// What is known of an `IndexPath` that the planner holds.
pub struct IndexScan<'p> {
    pub index: Index<'p>,
    pub is_parameterized: bool,
    /// In all its loops.
    pub selectivity: f64,
    pub first_pathkey: Option<PathKey<'p>>,
}

impl<'p> Index<'p> {
    pub fn with_indrestrictinfo(self, restrictions: List<RestrictInfo<'p>>) -> IndexCopy<'p> {
        // SAFETY: it is an `IndexOptInfo`.
        IndexCopy(unsafe {
            Self::from_raw(palloc(IndexOptInfo {
                indrestrictinfo: restrictions.0,
                ..self.fields()
            }))
        })
    }
}

impl IndexCopy<'_> {
    /// Gives no bitmap, but a plain scan even where no condition uses the index, as a partial index
    /// would. `None` for a partial index that the query cannot use.
    pub fn for_plain_scan(self) -> Option<Self> {
        if !self.0.is_usable() {
            return None;
        }
        // SAFETY: the copy is ours.
        unsafe { ((*self.0.0).predOK, (*self.0.0).amhasgetbitmap) = (true, false) };
        Some(self)
    }
}

impl<'p> ScanRel<'p> {
    /// The best paths through those indexes, if the table had those conditions. Its own are left as
    /// they are.
    ///
    /// `equalities` pairs each of `joins` that stands for an implied equality with that equality. They
    /// share its `parent_ec` meanwhile, or the planner would try them in every combination. They must
    /// not keep it: a scan takes any index clause of the class as a reason to skip the equality.
    pub fn create_index_paths(
        self,
        indexes: PgVec<IndexCopy<'p>>,
        restrictions: List<RestrictInfo<'p>>,
        joins: List<RestrictInfo<'p>>,
        equalities: &[(RestrictInfo<'p>, RestrictInfo<'p>)],
    ) -> impl Iterator<Item = Path<'p>> + use<'p> {
        let rel = self.0;
        let indexes: List<_> = indexes.into_iter().map(|IndexCopy(index)| index).collect();
        assert!(indexes.iter().all(|index| index.fields().rel == rel.rel));
        // SAFETY: it exchanges lists of the same kinds, and the planner has just called
        // `create_index_paths` for this relation, in the same state.
        let [paths, partial_paths, ..] = unsafe {
            let swap = |[paths, partial_paths, parameters, indexes, restrictions, joins]: [_;
                            6]| {
                let rel = &mut *rel.rel;
                [
                    replace(&mut rel.pathlist, paths),
                    replace(&mut rel.partial_pathlist, partial_paths),
                    replace(&mut rel.ppilist, parameters),
                    replace(&mut rel.indexlist, indexes),
                    replace(&mut rel.baserestrictinfo, restrictions),
                    replace(&mut rel.joininfo, joins),
                ]
            };
            for (join, equality) in equalities {
                (*join.0).parent_ec = equality.fields().parent_ec;
            }
            let own =
                swap([null_mut(), null_mut(), null_mut(), indexes.0, restrictions.0, joins.0]);
            pg!(create_index_paths(rel.root().0, rel.rel));
            equalities.iter().for_each(|(join, _)| (*join.0).parent_ec = null_mut());
            swap(own).map(|list| List::from_raw(list))
        };
        let of = move |paths: List<Node<'p>>, is_partial| {
            paths.iter().map(move |path| Path { rel, path, is_partial })
        };
        of(paths, false).chain(of(partial_paths, true))
    }

    /// Those in the paths that it has so far, but for the partial ones.
    pub fn index_scans(self) -> PgVec<IndexScan<'p>> {
        let mut scans = PgVec::new();
        for path in self.0.pathlist().iter() {
            // SAFETY: the path, its index, its pathkeys and its parameters belong to the planner.
            for_each_scan(path, &mut |scan| unsafe {
                let loops = (*scan)
                    .path
                    .param_info
                    .as_ref()
                    .and_then(|info| self.loop_count(info.ppi_req_outer));
                scans.push(IndexScan {
                    index: Index::from_raw((*scan).indexinfo),
                    is_parameterized: loops.is_some(),
                    selectivity: (*scan).indexselectivity * loops.unwrap_or(1.0),
                    first_pathkey: List::from_raw((*scan).path.pathkeys).get(0),
                });
            });
        }
        scans
    }

    /// As `get_loop_count`: one for each row of the smallest of the outer tables.
    ///
    /// # Safety
    /// `outer` is a set of the planner's.
    unsafe fn loop_count(self, outer: pg_sys::Relids) -> Option<f64> {
        // SAFETY: as the caller promises. It gives a negative number after the last member.
        let after = |last| Some(unsafe { pg!(bms_next_member(outer, last)) });
        let relids = successors(after(-1), |&last| after(last)).take_while(|&next| next >= 0);
        relids
            .filter_map(|relid| Rel::find(self.0.root(), relid as u32))
            .map(Rel::rows)
            .reduce(f64::min)
    }
}

impl<'p> Path<'p> {
    pub fn is_bitmap(&self) -> bool {
        self.path.is::<pg_sys::BitmapHeapPath>()
    }

    /// Passes on each index that it reads, with each condition that it searches that for, or with none.
    pub fn for_each_search(&self, mut each: impl FnMut(Index<'p>, Option<Expr<'p>>)) {
        // SAFETY: the scan, its index and its clauses belong to the planner.
        for_each_scan(self.path, &mut |scan| unsafe {
            let index = Index::from_raw((*scan).indexinfo);
            each(index, None);
            index_clauses(scan).for_each(|clause| {
                each(index, Some(RestrictInfo::from_raw(clause.rinfo).clause()))
            });
        });
    }

    /// Where an index scan searches for all the bounds that together equal a written condition, makes
    /// them one `IndexClause` for that condition. The scan then does not check it again. For a bound,
    /// `source` gives that condition and how many bounds it has.
    pub fn mark_clauses_redundant(
        &mut self,
        source: impl Fn(RestrictInfo<'p>) -> Option<(RestrictInfo<'p>, usize)>,
    ) {
        let Some(scan) = self.path.cast::<IndexPath>() else { return };
        // SAFETY: the tag has been checked, and the clauses keep the order of the index's columns. A
        // bound has the index's column on its left, so it can stand among the `indexquals`.
        unsafe {
            let bound = |clause: &IndexClause| RestrictInfo::from_raw(clause.rinfo);
            let with_source =
                |clause: IndexClause| (clause, source(bound(&clause)).filter(|_| !clause.lossy));
            let (clauses, mut marked) =
                (index_clauses(scan).map(with_source).collect::<PgVec<_>>(), PgVec::new());
            for run in clauses.chunk_by(|a, b| a.1 == b.1 && a.0.indexcol == b.0.indexcol) {
                match run[0] {
                    (first, Some((written, count))) if count == run.len() => {
                        let bounds: List<_> = run.iter().map(|(clause, _)| bound(clause)).collect();
                        marked.push(IndexClause {
                            rinfo: written.0,
                            indexquals: bounds.0,
                            ..first
                        });
                    }
                    _ => marked.extend(run.iter().map(|(clause, _)| *clause)),
                }
            }
            set_index_clauses(scan, &marked);
        }
    }

    /// Gives a bitmap scan something else to check on a lossy page, in place of some of its index
    /// conditions. A plain scan that shares those is not affected: it reads only their `indexquals`.
    pub fn replace_rechecks(&mut self, instead: impl Fn(Expr<'p>) -> Option<Expr<'p>>) {
        // SAFETY: the scan and its clauses belong to the planner, and keep the order of the columns.
        for_each_scan(self.path, &mut |scan| unsafe {
            let checked = |clause: &IndexClause| RestrictInfo::from_raw(clause.rinfo).clause();
            let mut changed = PgVec::<IndexClause>::new();
            for clause in index_clauses(scan) {
                match (instead(checked(&clause)), changed.last_mut()) {
                    (None, _) => changed.push(clause),
                    // The two ends of a range share one check.
                    (Some(check), Some(last))
                        if last.lossy
                            && last.indexcol == clause.indexcol
                            && checked(last).equal(check) =>
                    {
                        last.indexquals = pg!(list_concat_copy(last.indexquals, clause.indexquals));
                    }
                    // Lossy, so that it never stands for a condition of the filter.
                    (Some(check), _) => {
                        let rinfo = RestrictInfo::new(self.rel.root(), check, None).0;
                        changed.push(IndexClause { rinfo, lossy: true, ..clause });
                    }
                }
            }
            set_index_clauses(scan, &changed);
        });
    }

    /// A copy that promises an order. `None` unless it is a plain scan that keeps the index's.
    pub fn with_pathkeys(&self, pathkeys: List<PathKey<'p>>, is_backward: bool) -> Option<Self> {
        let original = self.path.cast::<IndexPath>()?;
        // SAFETY: the tag has been checked, and the copy is a path too.
        unsafe {
            let mut scan = Some(*original).filter(|scan| scan.path.param_info.is_null())?;
            let is_later_list = |clause: IndexClause| {
                clause.indexcol > 0
                    && RestrictInfo::from_raw(clause.rinfo)
                        .clause()
                        .is::<pg_sys::ScalarArrayOpExpr>()
            };
            let keeps_order =
                compat::LISTS_KEEP_INDEX_ORDER || !index_clauses(original).any(is_later_list);
            if !keeps_order || !Index::from_raw(scan.indexinfo).is_ordered() {
                return None;
            }
            scan.path.pathkeys = pathkeys.0;
            scan.indexscandir = match is_backward {
                true => ScanDirection::BackwardScanDirection,
                false => ScanDirection::ForwardScanDirection,
            };
            Some(Self { path: Node::from_raw(palloc(scan)), ..*self })
        }
    }

    /// `add_path` or `add_partial_path`. From here on it reads the real indexes, and so checks the
    /// conditions as written, with those of the joins that it is parameterized by.
    pub fn add(self) {
        let (root, rel) = (self.rel.root().0, self.rel.rel);
        // SAFETY: all are paths of this relation, which has its own conditions back. No other handle
        // has the path, and of those below it `add_path` frees none.
        unsafe {
            for_each_path(self.path, &mut |node| {
                let path = node.0.cast::<pg_sys::Path>();
                if let Some(info) = (*path).param_info.as_ref() {
                    let real = pg!(get_baserel_parampathinfo(root, rel, info.ppi_req_outer));
                    ((*path).param_info, (*path).rows) = (real, (*real).ppi_rows);
                }
                if let Some(scan) = node.cast::<IndexPath>() {
                    let copy = Index::from_raw((*scan).indexinfo);
                    let real = self.rel.indexes().find(|index| index.is_same(copy));
                    (*scan).indexinfo = real.expect("it is a copy of a real index").0;
                }
            });
            match self.is_partial {
                true => pg!(add_partial_path(rel, self.path.0.cast())),
                false => pg!(add_path(rel, self.path.0.cast())),
            }
        }
    }
}

/// # Safety
/// `scan` belongs to the planner.
unsafe fn index_clauses(scan: *mut IndexPath) -> impl Iterator<Item = IndexClause> {
    // SAFETY: as the caller promises.
    unsafe { List::<Node>::from_raw((*scan).indexclauses) }.iter().filter_map(Cast::read)
}

/// As new nodes, because other paths share the old ones.
///
/// # Safety
/// `scan` belongs to the planner, and the clauses are in the order of its index's columns.
unsafe fn set_index_clauses(scan: *mut IndexPath, clauses: &[IndexClause]) {
    // SAFETY: as the caller promises.
    unsafe {
        (*scan).indexclauses =
            clauses.iter().map(|&one| Node::from_raw(palloc(one))).collect::<List<_>>().0
    };
}

/// Passes on the path, and those that make its bitmap.
fn for_each_path<'p>(path: Node<'p>, each: &mut dyn FnMut(Node<'p>)) {
    each(path);
    let all = path.read::<pg_sys::BitmapAndPath>().map(|all| all.bitmapquals);
    // SAFETY: a path is a node.
    unsafe {
        if let Some(heap) = path.read::<pg_sys::BitmapHeapPath>() {
            for_each_path(Node::from_raw(heap.bitmapqual), each);
        } else if let Some(parts) =
            all.or(path.read::<pg_sys::BitmapOrPath>().map(|any| any.bitmapquals))
        {
            check_stack_depth();
            List::from_raw(parts).iter().for_each(|part| for_each_path(part, each));
        }
    }
}

fn for_each_scan(path: Node, each: &mut dyn FnMut(*mut IndexPath)) {
    for_each_path(path, &mut |part| part.cast().into_iter().for_each(&mut *each));
}
