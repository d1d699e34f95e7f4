//! An `IndexOptInfo`, and the order that an index or a table's partitions give.

use super::catalog;
use super::expr::Expr;
use super::list::List;
use super::node::{Cast, Handle, Node};
use super::restrictinfo::RestrictInfo;
use pgrx::pg_sys::{self, InvalidOid, Oid};

/// Its address marks our hypothetical index, in a field that only an ordered index uses.
pub(super) static MARK: bool = false;

handle! {
    Index(pg_sys::IndexOptInfo)
}

/// One of the columns by which rows come sorted.
#[derive(Clone, Copy)]
pub struct SortColumn<'p> {
    pub(super) expr: Expr<'p>,
    pub(super) opfamily: Oid,
    pub(super) opcintype: Oid,
    pub(super) collation: Oid,
    pub(super) reverse_sort: bool,
    pub(super) nulls_first: bool,
}

impl<'p> Index<'p> {
    #[inline(always)]
    pub(super) fn fields(self) -> pg_sys::IndexOptInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.0 }
    }

    pub(super) fn is_our_hypothetical(self) -> bool {
        core::ptr::eq(self.fields().reverse_sort, &MARK)
    }

    /// Also for a copy.
    pub fn is_same(self, other: Self) -> bool {
        self.fields().indexoid == other.fields().indexoid
    }

    /// False for a partial index that the query's conditions are not known to imply.
    pub fn is_usable(self) -> bool {
        self.fields().indpred.is_null() || self.fields().predOK
    }

    pub fn set_pred_ok(self) {
        // SAFETY: the planner sets the same flag whenever it has found a proof.
        unsafe { (*self.0).predOK = true };
    }

    pub fn indpred(self) -> List<Expr<'p>> {
        // SAFETY: a predicate is a list of bare conditions.
        unsafe { List::from_raw(self.fields().indpred) }
    }

    /// The table's restrictions, but for those that the predicate implies.
    pub fn indrestrictinfo(self) -> List<RestrictInfo<'p>> {
        // SAFETY: as its name says.
        unsafe { List::from_raw(self.fields().indrestrictinfo) }
    }

    pub fn keys(self) -> impl Iterator<Item = Expr<'p>> {
        self.columns().take(self.fields().nkeycolumns as usize)
    }

    /// The keys, and then those of `INCLUDE`.
    pub fn columns(self) -> impl Iterator<Item = Expr<'p>> {
        // SAFETY: the list has a `TargetEntry` with each column's expression.
        unsafe {
            let entries = List::<Node>::from_raw(self.fields().indextlist).iter();
            entries
                .filter_map(Cast::read::<pg_sys::TargetEntry>)
                .map(|entry| Expr::from_raw(entry.expr))
        }
    }

    pub fn is_ordered(self) -> bool {
        !self.fields().sortopfamily.is_null()
    }

    /// None if the index has no order.
    pub fn sort_columns(self) -> impl Iterator<Item = SortColumn<'p>> {
        // SAFETY: an ordered index has these arrays, with an item for each key.
        let column = move |(position, expr)| unsafe {
            let index = self.fields();
            SortColumn {
                expr,
                opfamily: *index.sortopfamily.add(position),
                opcintype: *index.opcintype.add(position),
                collation: *index.indexcollations.add(position),
                reverse_sort: *index.reverse_sort.add(position),
                nulls_first: *index.nulls_first.add(position),
            }
        };
        self.keys().take_while(move |_| self.is_ordered()).enumerate().map(column)
    }
}

impl<'p> SortColumn<'p> {
    pub(super) fn ascending(expr: Expr<'p>, opfamily: Oid, opcintype: Oid) -> Self {
        Self {
            expr,
            opfamily,
            opcintype,
            collation: InvalidOid,
            reverse_sort: false,
            nulls_first: false,
        }
    }

    pub fn expr(self) -> Expr<'p> {
        self.expr
    }

    /// Whether it is in the order of its type's own `<`.
    pub fn has_default_order(self) -> bool {
        self.opfamily == catalog::btree_family(self.opcintype)
    }

    /// A `timestamptz`, sorted in the same direction as this column.
    pub fn of_time(self, expr: Expr<'p>) -> Self {
        assert!(expr.expr_type() == pg_sys::TIMESTAMPTZOID);
        Self { expr, opfamily: catalog::TIME_FAMILY, opcintype: pg_sys::TIMESTAMPTZOID, ..self }
    }
}
