//! The orders in which rows come, and in which the query wants them.

use super::catalog::TIME_FAMILY;
use super::index::SortColumn;
use super::list::List;
use super::node::{Handle, Node};
use super::planner_info::PlannerInfo;
use super::rel::Rel;
use core::ptr::null_mut;
use pgrx::pg_sys::{self, InvalidOid, ScanDirection};

/// An index's keys, and the time that is put among them.
const MOST_COLUMNS: usize = pg_sys::INDEX_MAX_KEYS as usize + 1;

handle! {
    /// Equal pathkeys are the same one.
    PathKey(pg_sys::PathKey)
}

impl<'p> List<PathKey<'p>> {
    /// Whether rows in the other order are in this one too.
    pub fn is_prefix_of(self, other: Self) -> bool {
        self.iter().enumerate().all(|(position, key)| other.get(position) == Some(key))
    }

    pub fn has_a_time(self) -> bool {
        // SAFETY: it belongs to the planner.
        self.iter().any(|key| unsafe { (*key.0).pk_opfamily } == TIME_FAMILY)
    }
}

impl<'p> PlannerInfo<'p> {
    /// The first pathkey of an order whose rows the query may stop reading, as `ORDER BY … LIMIT`
    /// does. Groups that are sorted by something else must all be read first.
    pub fn limited_pathkey(self) -> Option<PathKey<'p>> {
        let pg_sys::PlannerInfo { tuple_fraction, query_pathkeys, sort_pathkeys, .. } =
            self.fields();
        // SAFETY: both are lists of pathkeys.
        let [of_scan, of_result] =
            [query_pathkeys, sort_pathkeys].map(|keys| unsafe { List::from_raw(keys) }.get(0));
        of_scan.filter(|&key| tuple_fraction > 0.0 && of_result.is_none_or(|last| last == key))
    }
}

impl<'p> Rel<'p> {
    /// Whether a sort, a grouping or a merge join could gain from any order.
    pub fn has_useful_pathkeys(self) -> bool {
        // SAFETY: the relation belongs to the planner.
        unsafe { pg!(has_useful_pathkeys(self.root().0, self.rel)) }
    }

    pub fn truncate_useless_pathkeys(self, pathkeys: List<PathKey<'p>>) -> List<PathKey<'p>> {
        // SAFETY: it takes a list of pathkeys, and gives one.
        unsafe {
            List::from_raw(pg!(truncate_useless_pathkeys(self.root().0, self.rel, pathkeys.0)))
        }
    }

    /// Those of an index with these columns, as far as the query mentions them.
    pub fn build_index_pathkeys(
        self,
        columns: &[SortColumn<'p>],
        is_backward: bool,
    ) -> List<PathKey<'p>> {
        let [mut families, mut types, mut collations] = [[InvalidOid; MOST_COLUMNS]; 3];
        let [mut reverse_sort, mut nulls_first] = [[false; MOST_COLUMNS]; 2];
        for (n, column) in columns.iter().enumerate() {
            (families[n], types[n], collations[n]) =
                (column.opfamily, column.opcintype, column.collation);
            (reverse_sort[n], nulls_first[n]) = (column.reverse_sort, column.nulls_first);
        }
        let (exprs, mut all_expressions) =
            (columns.iter().map(|column| column.expr), [0; MOST_COLUMNS]);
        let direction = match is_backward {
            true => ScanDirection::BackwardScanDirection,
            false => ScanDirection::ForwardScanDirection,
        };
        // SAFETY: the server reads only these fields of the index, and keeps none of it.
        unsafe {
            let entry = |key: *mut pg_sys::Node| {
                Node::from_raw(pg!(makeTargetEntry(key.cast(), 0, null_mut(), false)))
            };
            let mut index = pg_sys::IndexOptInfo {
                type_: pg_sys::NodeTag::T_IndexOptInfo,
                rel: self.rel,
                ncolumns: columns.len() as i32,
                nkeycolumns: columns.len() as i32,
                indexkeys: all_expressions.as_mut_ptr(),
                indexprs: exprs.clone().collect::<List<_>>().0,
                indextlist: exprs.map(|key| entry(key.0)).collect::<List<_>>().0,
                opfamily: families.as_mut_ptr(),
                sortopfamily: families.as_mut_ptr(),
                opcintype: types.as_mut_ptr(),
                indexcollations: collations.as_mut_ptr(),
                reverse_sort: reverse_sort.as_mut_ptr(),
                nulls_first: nulls_first.as_mut_ptr(),
                ..Default::default()
            };
            List::from_raw(pg!(build_index_pathkeys(self.root().0, &raw mut index, direction)))
        }
    }
}
