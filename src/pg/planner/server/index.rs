//! A table's indexes, and the order that they or its partitions give.

use super::{List, Node, Relation, catalog, stand_in};
use pgrx::pg_sys::{self, IndexOptInfo, InvalidOid, Oid, ScanDirection};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Index<'p>(pub(super) *mut IndexOptInfo, PhantomData<&'p ()>);

/// One of the columns by which rows come sorted.
#[derive(Clone, Copy)]
pub struct SortColumn<'p> {
    pub expression: Node<'p>,
    family: Oid,
    sql_type: Oid,
    collation: Oid,
    is_descending: bool,
    has_nulls_first: bool,
}

impl<'p> Index<'p> {
    pub(super) fn new(index: *mut IndexOptInfo) -> Self {
        Self(index, PhantomData)
    }

    #[inline(always)]
    pub(super) fn info(self) -> IndexOptInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.0 }
    }

    pub fn is(self, other: Self) -> bool {
        self.info().indexoid == other.info().indexoid
    }

    /// False for a partial index that the query's conditions are not known to imply.
    pub fn is_usable(self) -> bool {
        self.info().indpred.is_null() || self.info().predOK
    }

    pub fn set_usable(self) {
        // SAFETY: the planner sets the same flag whenever it has found a proof.
        unsafe { (*self.0).predOK = true };
    }

    pub fn predicate(self) -> List<'p> {
        List::new(self.info().indpred)
    }

    /// The table's restrictions, but for those that the predicate implies.
    pub fn restrictions(self) -> List<'p> {
        List::new(self.info().indrestrictinfo)
    }

    pub fn keys(self) -> impl Iterator<Item = Node<'p>> {
        self.columns().take(self.info().nkeycolumns as usize)
    }

    /// The keys, and then those of `INCLUDE`.
    pub fn columns(self) -> impl Iterator<Item = Node<'p>> {
        let entries = List::new(self.info().indextlist).iter();
        entries.filter_map(Node::read::<pg_sys::TargetEntry>).map(|entry| Node::new(entry.expr))
    }

    pub fn is_ordered(self) -> bool {
        !self.info().sortopfamily.is_null()
    }

    /// Empty if the index has no order.
    pub fn sort_columns(self) -> Vec<SortColumn<'p>> {
        let index = self.info();
        // SAFETY: an ordered index has these arrays, with an item for each key.
        let column = |(position, expression)| unsafe {
            SortColumn {
                expression,
                family: *index.sortopfamily.add(position),
                sql_type: *index.opcintype.add(position),
                collation: *index.indexcollations.add(position),
                is_descending: *index.reverse_sort.add(position),
                has_nulls_first: *index.nulls_first.add(position),
            }
        };
        if self.is_ordered() { self.keys().enumerate().map(column).collect() } else { Vec::new() }
    }
}

impl<'p> SortColumn<'p> {
    pub(super) fn ascending(expression: Node<'p>, family: Oid, sql_type: Oid) -> Self {
        let (is_descending, has_nulls_first) = (false, false);
        Self { expression, family, sql_type, collation: InvalidOid, is_descending, has_nulls_first }
    }

    /// Whether it is in the order of its type's own `<`.
    pub fn has_default_order(self) -> bool {
        self.family == catalog::btree_family(self.sql_type)
    }

    /// A time, sorted in the same direction as this column.
    pub fn of_time(self, expression: Node<'p>) -> Self {
        let sql_type = pg_sys::TIMESTAMPTZOID;
        Self { expression, family: catalog::TIME_FAMILY, sql_type, ..self }
    }
}

impl<'p> Relation<'p> {
    pub fn indexes(self) -> impl Iterator<Item = Index<'p>> {
        let indexes = List::new(self.info().indexlist).iter().filter_map(Node::pointer);
        indexes.map(Index::new).filter(|index| !stand_in::is_one(*index))
    }

    /// Whether a sort, a grouping or a merge join could gain from any order.
    pub fn could_use_order(self) -> bool {
        // SAFETY: the relation belongs to the planner.
        unsafe { pg_sys::has_useful_pathkeys(self.planner.0, self.rel) }
    }

    /// As many of the pathkeys as the query can use.
    pub fn useful(self, pathkeys: List<'p>) -> List<'p> {
        // SAFETY: it reads a list of pathkeys.
        List::new(unsafe {
            pg_sys::truncate_useless_pathkeys(self.planner.0, self.rel, pathkeys.0)
        })
    }

    /// The pathkeys of rows that are sorted by those columns, as far as the query mentions them.
    pub fn pathkeys(self, columns: &[SortColumn<'p>], is_backward: bool) -> List<'p> {
        fn each<'p, T>(columns: &[SortColumn<'p>], field: fn(&SortColumn<'p>) -> T) -> Vec<T> {
            columns.iter().map(field).collect()
        }
        let (mut families, mut types) =
            (each(columns, |c| c.family), each(columns, |c| c.sql_type));
        let mut collations = each(columns, |column| column.collation);
        let mut descending = each(columns, |column| column.is_descending);
        let mut nulls_first = each(columns, |column| column.has_nulls_first);
        let mut column_numbers = vec![0; columns.len()];
        let expressions: List = columns.iter().map(|column| column.expression).collect();
        let direction = match is_backward {
            true => ScanDirection::BackwardScanDirection,
            false => ScanDirection::ForwardScanDirection,
        };
        // SAFETY: the server reads this imagined index of expressions, and keeps none of it.
        unsafe {
            let entry = |key: Node| {
                Node::new(pg_sys::makeTargetEntry(key.0.cast(), 0, std::ptr::null_mut(), false))
            };
            let mut index = IndexOptInfo {
                type_: pg_sys::NodeTag::T_IndexOptInfo,
                rel: self.rel,
                ncolumns: columns.len() as i32,
                nkeycolumns: columns.len() as i32,
                indexkeys: column_numbers.as_mut_ptr(),
                indexprs: expressions.0,
                indextlist: expressions.iter().map(entry).collect::<List>().0,
                opfamily: families.as_mut_ptr(),
                sortopfamily: families.as_mut_ptr(),
                opcintype: types.as_mut_ptr(),
                indexcollations: collations.as_mut_ptr(),
                reverse_sort: descending.as_mut_ptr(),
                nulls_first: nulls_first.as_mut_ptr(),
                ..Default::default()
            };
            List::new(pg_sys::build_index_pathkeys(self.planner.0, &mut index, direction))
        }
    }
}

impl<'p> List<'p> {
    /// For pathkeys: whether rows in the other order are in this one too.
    pub fn is_prefix_of(self, other: Self) -> bool {
        self.iter().enumerate().all(|(position, key)| other.get(position) == Some(key))
    }

    /// For pathkeys: whether one of them is a time.
    pub fn sorts_by_a_time(self) -> bool {
        let mut keys = self.iter().filter_map(Node::read::<pg_sys::PathKey>);
        keys.any(|key| key.pk_opfamily == catalog::TIME_FAMILY)
    }

    /// For conditions: whether every row that meets the others is proved to meet these.
    pub fn follows_from(self, others: Self) -> bool {
        // SAFETY: it reads two lists of conditions.
        unsafe { pg_sys::predicate_implied_by(self.0, others.0, false) }
    }
}
