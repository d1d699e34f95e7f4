//! Sort support. The per-row callbacks cannot panic.

use crate::id::ObjectId;
use crate::id::abbreviation::Abbreviator;
use crate::id::range::Comparison;
use crate::pg::fmgr::{Arg, log};
use core::ffi::c_int;
use pgrx::pg_sys::{self, Datum, SortSupport, SortSupportData};

unsafe extern "C-unwind" {
    static mut trace_sort: bool;
    // The sort recognises this comparator by its address, which pgrx's guarded wrapper would hide.
    fn ssup_datum_unsigned_cmp(a: Datum, b: Datum, sort: SortSupport) -> c_int;
}

sql_functions! {
    fn objectid_sortsupport(sort: &mut SortSupportData) {
        sort.comparator = Some(compare);
        if sort.abbreviate {
            // SAFETY: the memory fits the state, and the sort's context outlives its callbacks.
            unsafe {
                sort.ssup_extra = pg!(MemoryContextAlloc(sort.ssup_cxt, size_of::<Abbreviator>()));
                sort.ssup_extra.cast::<Abbreviator>().write(Abbreviator::default());
            }
            sort.comparator = Some(ssup_datum_unsigned_cmp);
            sort.abbrev_converter = Some(abbreviate);
            sort.abbrev_abort = Some(should_abort);
            sort.abbrev_full_comparator = Some(compare);
        }
    }
}

/// Each comparison, with the number by which a btree knows it.
pub const STRATEGIES: [(Comparison, u32); 5] = [
    (Comparison::Less, pg_sys::BTLessStrategyNumber),
    (Comparison::LessOrEqual, pg_sys::BTLessEqualStrategyNumber),
    (Comparison::Equal, pg_sys::BTEqualStrategyNumber),
    (Comparison::GreaterOrEqual, pg_sys::BTGreaterEqualStrategyNumber),
    (Comparison::Greater, pg_sys::BTGreaterStrategyNumber),
];

pub fn comparison(strategy: u32) -> Option<Comparison> {
    STRATEGIES.into_iter().find(|&(_, number)| number == strategy).map(|(found, _)| found)
}

unsafe extern "C-unwind" fn compare(a: Datum, b: Datum, _sort: SortSupport) -> c_int {
    // SAFETY: the sort passes two ids that are not null.
    unsafe { <&ObjectId>::from_datum(a).cmp(Arg::from_datum(b)) as c_int }
}

unsafe extern "C-unwind" fn abbreviate(id: Datum, sort: SortSupport) -> Datum {
    // SAFETY: the sort passes an id, and the state that `objectid_sortsupport` filled in.
    unsafe { (*(*sort).ssup_extra.cast::<Abbreviator>()).key(Arg::from_datum(id)).into() }
}

unsafe extern "C-unwind" fn should_abort(rows: c_int, sort: SortSupport) -> bool {
    // SAFETY: the sort passes the state that `objectid_sortsupport` filled in, and settings change
    // only on this thread.
    let (state, tracing) = unsafe { (&*(*sort).ssup_extra.cast::<Abbreviator>(), trace_sort) };
    let abort = state.should_abort(rows.cast_unsigned());
    if abort && tracing {
        log(&text!("objectid: aborting abbreviation after {rows} rows"));
    }
    abort
}
