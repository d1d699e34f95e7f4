//! What `ANALYZE` and the indexes know about a column of ids.

use super::{Node, Planner, Relation, catalog};
use crate::id::ObjectId;
use crate::id::distribution::Distribution;
use crate::id::range::Comparison;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, InvalidOid, VariableStatData};
use std::slice::from_raw_parts;

/// A column or an expression, holding its statistics until dropped.
pub struct Variable<'p> {
    planner: Planner<'p>,
    data: VariableStatData,
}

impl<'p> Variable<'p> {
    pub fn examine(planner: Planner<'p>, expression: Node<'p>, table: i32) -> Self {
        let mut data = VariableStatData::default();
        // SAFETY: the expression belongs to the planner, and `data` is writable.
        unsafe { pg_sys::examine_variable(planner.0, expression.0, table, &mut data) };
        Self { planner, data }
    }

    pub fn relation(&self) -> Option<Relation<'p>> {
        (!self.data.rel.is_null()).then(|| Relation::new(self.planner, self.data.rel))
    }

    /// Whether the user may read all the rows behind the statistics.
    pub fn is_readable(&self) -> bool {
        self.data.acl_ok
    }

    /// `None` without statistics. Where one of `limits` is near an end of the histogram, that end
    /// is brought up to date: new ids are always above it.
    pub fn distribution(&mut self, limits: &[ObjectId]) -> Option<Distribution> {
        // SAFETY: the tuple is null or a row of `pg_statistic`, and `data` has been examined.
        let (null_fraction, distinct) = unsafe {
            let row = pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_statistic>(
                self.data.statsTuple,
            );
            (
                row.as_ref()?.stanullfrac.into(),
                pg_sys::get_variable_numdistinct(&mut self.data, &mut false),
            )
        };
        let (values, shares) = self.slot(pg_sys::STATISTIC_KIND_MCV, pg_sys::ATTSTATSSLOT_NUMBERS);
        let common = values.into_iter().zip(shares).collect();
        let (mut histogram, _) = self.slot(pg_sys::STATISTIC_KIND_HISTOGRAM, 0);
        let mut least_open_share: f64 = 0.0;
        if let Some(last) = histogram.len().checked_sub(1).filter(|&last| last > 0) {
            if limits.iter().any(|&limit| limit >= histogram[last - 1])
                && let Some((highest, margin)) = self.current_end(true)
            {
                histogram[last] = highest.max(histogram[last - 1]);
                least_open_share = margin;
            }
            if limits.iter().any(|&limit| limit <= histogram[1])
                && let Some((lowest, margin)) = self.current_end(false)
            {
                histogram[0] = lowest.min(histogram[1]);
                least_open_share = margin;
            }
        }
        Some(Distribution { null_fraction, distinct, common, histogram, least_open_share })
    }

    /// The values and numbers of one kind of statistic; empty if there is none.
    fn slot(&self, kind: u32, flags: u32) -> (Vec<ObjectId>, Vec<f64>) {
        let mut slot = pg_sys::AttStatsSlot::default();
        let flags = (flags | pg_sys::ATTSTATSSLOT_VALUES) as i32;
        let (mut ids, mut numbers) = (Vec::new(), Vec::new());
        // SAFETY: the tuple exists. Each array has its stated length, and the values are checked
        // to be twelve bytes long. All is copied before the slot is freed.
        unsafe {
            if pg_sys::get_attstatsslot(
                &mut slot,
                self.data.statsTuple,
                kind as i32,
                InvalidOid,
                flags,
            ) {
                if slot.nvalues > 0 && pg_sys::get_typlen(slot.valuetype) == ObjectId::LEN as i16 {
                    let values = from_raw_parts(slot.values, slot.nvalues as usize);
                    ids.extend(values.iter().map(|&value| ObjectId::from_datum(value)));
                }
                if slot.nnumbers > 0 {
                    numbers.extend(
                        from_raw_parts(slot.numbers, slot.nnumbers as usize)
                            .iter()
                            .map(|&n| f64::from(n)),
                    );
                }
                pg_sys::free_attstatsslot(&mut slot);
            }
        }
        (ids, numbers)
    }

    /// The highest or lowest id now in the column, and the share of rows that may lie beyond it.
    ///
    /// PostgreSQL's careful index probe is private, but its histogram search calls it on reaching
    /// an end. So that search is run with a comparison that steers it to the end and notes the last
    /// value that it sees. Without an index, that is the histogram's own end, with a margin.
    fn current_end(&mut self, highest: bool) -> Option<(ObjectId, f64)> {
        let sql_type = self.data.vartype;
        let less = catalog::btree_operator(sql_type, Comparison::Less)?;
        let limit = if highest { ObjectId::MAX } else { ObjectId::MIN };
        let mut search = Search { upwards: highest, last_seen: None };
        // SAFETY: `search` and `limit` outlive the call, and the histogram holds ids.
        let below = unsafe {
            let mut comparison = pg_sys::FmgrInfo {
                fn_addr: Some(steer),
                fn_oid: pg_sys::get_opcode(less),
                fn_extra: (&raw mut search).cast(),
                ..Default::default()
            };
            let limit = limit.0.as_ptr().into();
            pg_sys::ineq_histogram_selectivity(
                self.planner.0,
                &mut self.data,
                less,
                &mut comparison,
                false,
                false,
                InvalidOid,
                limit,
                sql_type,
            )
        };
        Some((search.last_seen?, below.min(1.0 - below)))
    }
}

impl Drop for Variable<'_> {
    fn drop(&mut self) {
        if let Some(free) = self.data.freefunc.filter(|_| !self.data.statsTuple.is_null()) {
            // SAFETY: this is `ReleaseVariableStats`, done once.
            unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| free(self.data.statsTuple)) };
        }
    }
}

struct Search {
    upwards: bool,
    last_seen: Option<ObjectId>,
}

unsafe extern "C-unwind" fn steer(fcinfo: FunctionCallInfo) -> Datum {
    // SAFETY: `current_end` has set up the call, and the first argument is the column's value.
    unsafe {
        let search = &mut *(*(*fcinfo).flinfo).fn_extra.cast::<Search>();
        search.last_seen = Some(ObjectId::read(fcinfo, 0));
        search.upwards.into()
    }
}
