//! BRIN's own functions do the work.
//!
//! They look their operators up by the type of the index's column, which for a domain finds none.
//! The built-in classes avoid that by storing their base type, but `CREATE OPERATOR CLASS` discards
//! such a `STORAGE`, and so would `pg_upgrade`. So ours wrap each function that looks one up.

use crate::id::ObjectId;
use crate::pg::fmgr::{Arg, Call};
use pgrx::pg_sys::{self, AttrNumber, Datum, FunctionCallInfo};

sql_functions! {
    fn objectid_brin_distance(a: &ObjectId, b: &ObjectId) -> f64 {
        a.number().abs_diff(b.number()) as f64
    }

    fn objectid_brin_minmax_add_value(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_add_value(with_base_type(call))) }
    }

    fn objectid_brin_minmax_consistent(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_consistent(with_base_type(call))) }
    }

    fn objectid_brin_minmax_union(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_union(with_base_type(call))) }
    }

    fn objectid_brin_minmax_multi_add_value(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_multi_add_value(with_base_type(call))) }
    }

    fn objectid_brin_minmax_multi_consistent(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_multi_consistent(with_base_type(call))) }
    }

    fn objectid_brin_minmax_multi_union(call: Call) -> Datum {
        // SAFETY: it is declared with the arguments of the function that it wraps.
        unsafe { pg!(brin_minmax_multi_union(with_base_type(call))) }
    }
}

/// The first fields of the struct in `brin_internal.h`, which pgrx lacks for some versions.
#[repr(C)]
struct BrinDesc {
    bd_context: pg_sys::MemoryContext,
    bd_index: pg_sys::Relation,
    bd_tupdesc: pg_sys::TupleDesc,
}

/// Makes the call's `BrinDesc` describe a domain's column as `objectid`. The bytes are the same.
///
/// # Safety
/// The call's first two arguments are a `BrinDesc` and one column's `BrinValues`.
unsafe fn with_base_type(call: Call) -> FunctionCallInfo {
    // SAFETY: as the caller promises. `BrinValues` starts with its column's number.
    unsafe {
        let brin = &mut *Datum::read(&call.info(), 0).cast_mut_ptr::<BrinDesc>();
        let column = *Datum::read(&call.info(), 1).cast_mut_ptr::<AttrNumber>();
        let base_type = *(*brin.bd_index).rd_opcintype.add(column as usize - 1);
        if pg!(SPI_gettypeid(brin.bd_tupdesc, column.into())) != base_type {
            // The original is the relation cache's. The copy lives as long as the `BrinDesc`.
            let caller_context = pg_sys::MemoryContextSwitchTo(brin.bd_context);
            let copy = pg!(CreateTupleDescCopy(brin.bd_tupdesc));
            pg_sys::MemoryContextSwitchTo(caller_context);
            pg!(TupleDescInitEntry(copy, column, core::ptr::null(), base_type, -1, 0));
            // `brin_free_desc` asserts that somebody holds it.
            (*copy).tdrefcount = 1;
            brin.bd_tupdesc = copy;
        }
    }
    call.info()
}
