//! Catalog look-ups. They ignore `search_path` and USAGE, and keep no OID beyond the call.

use crate::id::range::Comparison;
use crate::pg::fmgr::{Code, Function};
use crate::pg::{compat, index};
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid};
use std::ffi::CStr;

/// From pg_opfamily.dat; pgrx's bindings lack it.
const DATETIME_BTREE_FAMILY: Oid = Oid::from_u32(434);

/// What a built-in operator between dates and timestamps compares.
pub fn time_comparison(operator: Oid) -> Option<Comparison> {
    // SAFETY: it takes no pointer.
    let strategy = unsafe { pg_sys::get_op_opfamily_strategy(operator, DATETIME_BTREE_FAMILY) };
    index::comparison(strategy as u32).filter(|_| operator.to_u32() < pg_sys::FirstNormalObjectId)
}

/// Invalid if there is none.
pub fn commutator(operator: Oid) -> Oid {
    // SAFETY: it takes no pointer.
    unsafe { pg_sys::get_commutator(operator) }
}

pub fn operator_code(operator: Oid) -> Code {
    // SAFETY: it takes no pointer.
    Code::of(unsafe { pg_sys::get_opcode(operator) })
}

/// An operator of the type's default btree class, if the user may run it.
pub fn btree_operator(sql_type: Oid, strategy: u32) -> Option<Oid> {
    // SAFETY: a type cache entry lasts as long as the process.
    unsafe {
        let family =
            (*pg_sys::lookup_type_cache(sql_type, pg_sys::TYPECACHE_BTREE_OPFAMILY as i32))
                .btree_opf;
        let operator = pg_sys::get_opfamily_member(family, sql_type, sql_type, strategy as i16);
        (operator != InvalidOid && compat::may_execute(pg_sys::get_opcode(operator)))
            .then_some(operator)
    }
}

/// Our function of that name in `neighbour`'s schema, if the user may run both.
pub fn function_beside(neighbour: Oid, name: &CStr, types: &[Oid], code: Function) -> Option<Oid> {
    // SAFETY: the keys are this cache's: a name, an `oidvector` and a schema.
    let function = unsafe {
        pg_sys::GetSysCacheOid(
            pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
            pg_sys::Anum_pg_proc_oid as i16,
            name.as_ptr().into(),
            pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
            pg_sys::get_func_namespace(neighbour).into(),
            Datum::null(),
        )
    };
    let is_ours = function != InvalidOid && Code::of(function).is(code);
    (is_ours && compat::may_execute(function) && compat::may_execute(neighbour)).then_some(function)
}
