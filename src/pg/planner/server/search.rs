//! The index scans that the planner holds for a table, and how much of them a query would read.

use super::path::{clauses, tree};
use super::{Index, List, Node, Planner, Relation};
use pgrx::pg_sys::{self, IndexPath, UpperRelationKind};
use std::iter::successors;

pub struct Search<'p> {
    pub index: Index<'p>,
    /// Whether it runs in a nested loop, for the rows of another table.
    pub is_fed: bool,
    /// Of the table's rows, in all its loops.
    pub share: f64,
    /// The pathkey that its rows are first sorted by.
    pub order: Option<Node<'p>>,
    scan: IndexPath,
}

impl<'p> Search<'p> {
    /// What the index is given, which is not always what a bitmap scan checks again.
    pub fn conditions(&self) -> impl Iterator<Item = Node<'p>> + use<'p> {
        clauses(self.scan).flat_map(|clause| List::new(clause.indexquals).iter()).map(Node::clause)
    }
}

impl<'p> Relation<'p> {
    /// Those in the paths that it has so far, but for the parallel ones.
    pub fn searches(self) -> impl Iterator<Item = Search<'p>> {
        let paths = List::new(self.info().pathlist).iter().flat_map(tree);
        paths.filter_map(Node::read::<IndexPath>).map(move |scan| {
            let loops = self.planner.loops(scan);
            Search {
                index: Index::new(scan.indexinfo),
                is_fed: loops.is_some(),
                share: scan.indexselectivity * loops.unwrap_or(1.0),
                order: List::new(scan.path.pathkeys).get(0),
                scan,
            }
        })
    }
}

impl<'p> Planner<'p> {
    /// One for each row of the smallest table that feeds the scan. `None` if none does.
    fn loops(self, scan: IndexPath) -> Option<f64> {
        // SAFETY: the parameters and their set of tables belong to the planner.
        let feeding = unsafe { scan.path.param_info.as_ref() }?.ppi_req_outer;
        // SAFETY: as above. It gives a negative number after the last member.
        let after = |last| Some(unsafe { pg_sys::bms_next_member(feeding, last) });
        let positions = successors(after(-1), |&last| after(last)).take_while(|&next| next >= 0);
        let tables = positions.filter_map(|position| self.relation(position as u32));
        tables.map(|table| table.info().rows).reduce(f64::min)
    }

    /// The first pathkey of an order whose rows the query may stop reading, as `ORDER BY … LIMIT`
    /// does. Groups that are sorted by something else must all be read first.
    pub fn limited_order(self) -> Option<Node<'p>> {
        // SAFETY: it reads fields of the planner's, which are set before any table has paths.
        let (wanted, orders) = unsafe {
            ((*self.0).tuple_fraction, [(*self.0).query_pathkeys, (*self.0).sort_pathkeys])
        };
        let [of_scan, of_result] = orders.map(|pathkeys| List::new(pathkeys).get(0));
        of_scan.filter(|&key| wanted > 0.0 && of_result.is_none_or(|last| last == key))
    }

    /// Whether it has already planned each `min` and `max` as the first row of an index.
    pub fn has_min_max_plan(self) -> bool {
        // SAFETY: it reads a field of the planner's. Only that plan fills it before the scans.
        unsafe { !(*self.0).upper_rels[UpperRelationKind::UPPERREL_GROUP_AGG as usize].is_null() }
    }
}
