//! GIN. A row has one key, its id; an inequality is a partial match over a range of keys.

use super::comparison;
use crate::id::ObjectId;
use crate::id::range::{Comparison, IdRange};
use crate::pg::memory::palloc;
use core::mem::MaybeUninit;
use pgrx::pg_sys::Datum;

sql_functions! {
    fn objectid_gin_extract_value(id: Datum, key_count: &mut MaybeUninit<i32>) -> Datum {
        key_count.write(1);
        palloc(id).into()
    }

    fn objectid_gin_extract_query(
        limit: ObjectId,
        key_count: &mut MaybeUninit<i32>,
        strategy: u16,
        partial: &mut MaybeUninit<*mut bool>,
        extra: &mut MaybeUninit<*mut *mut ObjectId>,
    ) -> Datum {
        let comparison = comparison(strategy.into()).expect("the class has only btree's strategies");
        let Some(range) = IdRange::matching(comparison, limit) else {
            // To GIN, a query without keys matches no row.
            key_count.write(0);
            return Datum::null();
        };
        key_count.write(1);
        partial.write(palloc(comparison != Comparison::Equal));
        extra.write(palloc(palloc(range.upper)));
        palloc(Datum::from(palloc(range.lower))).into()
    }

    /// Zero for a match, and positive to end the scan.
    fn objectid_gin_compare_partial(first: &ObjectId, key: &ObjectId, _strategy: u16, last: &ObjectId) -> i32 {
        if key < first { -1 } else { i32::from(key > last) }
    }

    fn objectid_gin_consistent(
        matched: &bool,
        _strategy: u16,
        _limit: Datum,
        _key_count: i32,
        _extra: Datum,
        recheck: &mut MaybeUninit<bool>,
    ) -> bool {
        recheck.write(false);
        *matched
    }
}
