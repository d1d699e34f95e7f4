//! A row of `pg_statistic` that is in no catalog.

use crate::id::time::Instant;
use crate::pg::memory::PgVec;
use pgrx::pg_sys::{self, Datum, HeapTuple, Oid};

/// What `ANALYZE` would say of an expression.
#[derive(Default)]
pub struct Statistics {
    pub null_fraction: f64,
    pub distinct: f64,
    /// These two are for a `timestamptz` only.
    pub common: PgVec<(Instant, f64)>,
    pub histogram: PgVec<Instant>,
    pub acl_ok: bool,
}

impl Statistics {
    /// As a row of `pg_statistic`.
    ///
    /// # Safety
    /// `context` is a live memory context.
    pub(super) unsafe fn row(&self, context: pg_sys::MemoryContext) -> HeapTuple {
        const TIME_EQUALS: u32 = 1320;
        const TIME_IS_LESS: u32 = 1322;
        let float = |value: f64| Datum::from((value as f32).to_bits());
        let times = |times: &mut dyn Iterator<Item = &Instant>| {
            array(pg_sys::TIMESTAMPTZOID, times.map(|time| time.0.into()).collect())
        };
        let mut values = [Datum::null(); pg_sys::Natts_pg_statistic as usize];
        let mut nulls = [false; pg_sys::Natts_pg_statistic as usize];
        nulls[pg_sys::Anum_pg_statistic_stanumbers1 as usize - 1..].fill(true);
        let mut set = |column: u32, value: Datum| {
            (values[column as usize - 1], nulls[column as usize - 1]) = (value, false);
        };
        set(pg_sys::Anum_pg_statistic_stanullfrac, float(self.null_fraction));
        set(pg_sys::Anum_pg_statistic_stadistinct, float(self.distinct));
        if !self.common.is_empty() {
            let shares = self.common.iter().map(|&(_, share)| float(share)).collect();
            set(pg_sys::Anum_pg_statistic_stakind1, pg_sys::STATISTIC_KIND_MCV.into());
            set(pg_sys::Anum_pg_statistic_staop1, TIME_EQUALS.into());
            set(pg_sys::Anum_pg_statistic_stanumbers1, array(pg_sys::FLOAT4OID, shares));
            set(
                pg_sys::Anum_pg_statistic_stavalues1,
                times(&mut self.common.iter().map(|(time, _)| time)),
            );
        }
        if self.histogram.len() > 1 {
            set(pg_sys::Anum_pg_statistic_stakind2, pg_sys::STATISTIC_KIND_HISTOGRAM.into());
            set(pg_sys::Anum_pg_statistic_staop2, TIME_IS_LESS.into());
            set(pg_sys::Anum_pg_statistic_stavalues2, times(&mut self.histogram.iter()));
        }
        // SAFETY: each value has its column's type, and all fixed columns are passed by value.
        unsafe {
            let lock = pg_sys::AccessShareLock as pg_sys::LOCKMODE;
            let catalog = pg!(relation_open(pg_sys::StatisticRelationId, lock));
            let previous = pg_sys::MemoryContextSwitchTo(context);
            let row =
                pg!(heap_form_tuple((*catalog).rd_att, values.as_mut_ptr(), nulls.as_mut_ptr()));
            pg_sys::MemoryContextSwitchTo(previous);
            pg!(relation_close(catalog, lock));
            row
        }
    }
}

/// Of `timestamptz` or `real`.
fn array(sql_type: Oid, mut values: PgVec<Datum>) -> Datum {
    let (length, alignment) = match sql_type {
        pg_sys::FLOAT4OID => (4, pg_sys::TYPALIGN_INT),
        _ => (8, pg_sys::TYPALIGN_DOUBLE),
    };
    let count = values.len() as i32;
    // SAFETY: there are that many values, and both types are passed by value.
    unsafe {
        pg!(construct_array(values.as_mut_ptr(), count, sql_type, length, true, alignment as _))
    }
    .into()
}
