//! What `ANALYZE` and the indexes know about a column of ids.

use super::catalog::Operator;
use super::expr::Expr;
use super::planner_info::PlannerInfo;
use super::rel::Rel;
use crate::decide::distribution::Distribution;
use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::pg::fmgr::Arg;
use crate::pg::memory::PgVec;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, InvalidOid};

/// A column or an expression, with its statistics.
pub struct VariableStatData<'p> {
    root: PlannerInfo<'p>,
    data: pg_sys::VariableStatData,
}

impl<'p> VariableStatData<'p> {
    /// Runs `read` between `examine_variable` and `ReleaseVariableStats`.
    pub fn examine<T>(
        root: PlannerInfo<'p>,
        expr: Expr<'p>,
        relid: i32,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut variable = Self { root, data: Default::default() };
        // SAFETY: the expression belongs to the planner, and the data is writable.
        unsafe { pg!(examine_variable(root.0, expr.0, relid, &raw mut variable.data)) };
        let result = read(&mut variable);
        if let Some(free) = variable.data.freefunc.filter(|_| !variable.data.statsTuple.is_null()) {
            // SAFETY: it is the tuple's own function, and this is the one call.
            unsafe { free(variable.data.statsTuple) };
        }
        result
    }

    pub fn rel(&self) -> Option<Rel<'p>> {
        // SAFETY: `examine_variable` has found it in this query level.
        unsafe { Rel::from_raw(self.root, self.data.rel) }
    }

    /// Whether the user may read all the rows behind the statistics.
    pub fn acl_ok(&self) -> bool {
        self.data.acl_ok
    }

    /// `read` gets `None` without statistics. Where one of `limits` is near an end of the histogram,
    /// that end is brought up to date: new ids are always above it.
    pub fn with_distribution<T>(
        &mut self,
        limits: impl Iterator<Item = ObjectId> + Clone,
        read: impl FnOnce(Option<&Distribution>) -> T,
    ) -> T {
        // SAFETY: the tuple is null or a row of `pg_statistic`.
        let row = unsafe {
            pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_statistic>(self.data.statsTuple)
                .as_ref()
        };
        let Some(null_fraction) = row.map(|row| row.stanullfrac.into()) else { return read(None) };
        // SAFETY: the data has been examined.
        let distinct = unsafe { pg!(get_variable_numdistinct(&raw mut self.data, &mut false)) };
        let common =
            self.slot(pg_sys::STATISTIC_KIND_MCV, pg_sys::ATTSTATSSLOT_NUMBERS, |id, n| (id, n));
        let mut histogram = self.slot(pg_sys::STATISTIC_KIND_HISTOGRAM, 0, |id, _| id);
        let mut least_open_share: f64 = 0.0;
        if let Some(last) = histogram.len().checked_sub(1).filter(|&last| last > 0) {
            if limits.clone().any(|limit| limit >= histogram[last - 1])
                && let Some((highest, margin)) = self.current_end(true)
            {
                (histogram[last], least_open_share) = (highest.max(histogram[last - 1]), margin);
            }
            if limits.clone().any(|limit| limit <= histogram[1])
                && let Some((lowest, margin)) = self.current_end(false)
            {
                (histogram[0], least_open_share) = (lowest.min(histogram[1]), margin);
            }
        }
        let ids = Distribution {
            null_fraction,
            distinct,
            common: &common,
            histogram: &histogram,
            least_open_share,
        };
        let result = read(Some(&ids));
        common.free();
        histogram.free();
        result
    }

    /// An item for each id in one kind of statistic, with its number if it has one.
    fn slot<T>(&self, kind: u32, flags: u32, item: impl Fn(ObjectId, f64) -> T) -> PgVec<T> {
        let (mut slot, mut items) = (pg_sys::AttStatsSlot::default(), PgVec::new());
        let (row, flags) = (self.data.statsTuple, (flags | pg_sys::ATTSTATSSLOT_VALUES) as i32);
        // SAFETY: the tuple exists. Each array has its stated length, and the values are checked to be
        // twelve bytes long. All is copied before the slot is freed.
        unsafe {
            if pg!(get_attstatsslot(&raw mut slot, row, kind as i32, InvalidOid, flags)) {
                if pg!(get_typlen(slot.valuetype)) == ObjectId::LEN as i16 {
                    let number = |n| {
                        if n < slot.nnumbers as usize { (*slot.numbers.add(n)).into() } else { 0.0 }
                    };
                    let id = |n| ObjectId::from_datum(*slot.values.add(n));
                    items.extend((0..slot.nvalues as usize).map(|n| item(id(n), number(n))));
                }
                pg!(free_attstatsslot(&raw mut slot));
            }
        }
        items
    }

    /// The highest or lowest id now in the column, and the share of rows that may lie beyond it.
    ///
    /// `get_actual_variable_range` is private, but the histogram search calls it on reaching an end. So
    /// that search is run with a comparison that steers it to the end and notes the last value that it
    /// sees. Without an index, that is the histogram's own end, with a margin.
    fn current_end(&mut self, highest: bool) -> Option<(ObjectId, f64)> {
        let sql_type = self.data.vartype;
        let less = Operator::lookup(sql_type, Comparison::Less)?;
        let limit = if highest { ObjectId::MAX } else { ObjectId::MIN };
        let mut search = Search { upwards: highest, last_seen: None };
        let mut comparison = pg_sys::FmgrInfo {
            fn_addr: Some(compare_towards_end),
            fn_oid: less.function,
            fn_extra: (&raw mut search).cast(),
            ..Default::default()
        };
        // SAFETY: `search` and `limit` outlive the call, and the histogram holds ids.
        let below = unsafe {
            pg!(ineq_histogram_selectivity(
                self.root.0,
                &raw mut self.data,
                less.oid,
                &raw mut comparison,
                false,
                false,
                InvalidOid,
                limit.0.as_ptr().into(),
                sql_type,
            ))
        };
        Some((search.last_seen?, below.min(1.0 - below)))
    }
}

struct Search {
    upwards: bool,
    last_seen: Option<ObjectId>,
}

unsafe extern "C-unwind" fn compare_towards_end(fcinfo: FunctionCallInfo) -> Datum {
    // SAFETY: `current_end` has set up the call, and the first argument is the column's value.
    unsafe {
        let search = &mut *(*(*fcinfo).flinfo).fn_extra.cast::<Search>();
        search.last_seen = Some(ObjectId::read(&fcinfo, 0));
        search.upwards.into()
    }
}
