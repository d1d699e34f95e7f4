//! Catalog look-ups. They ignore `search_path` and USAGE, and keep no OID beyond the call.

use crate::id::range::Comparison;
use crate::pg::fmgr::{Code, Function};
use crate::pg::{compat, index};
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid, ffi::pg_guard_ffi_boundary};
use std::ffi::CStr;
use std::ptr::null_mut;

// What pgrx's bindings lack, from pg_opfamily.dat, pg_depend.h and pg_inherits.h.
const DATETIME_BTREE_FAMILY: Oid = Oid::from_u32(434);
const PG_DEPEND: Oid = Oid::from_u32(2608);
const PG_DEPEND_REFERENCE_INDEX: Oid = Oid::from_u32(2674);
const REFCLASSID_COLUMN: i16 = 4;
const REFOBJID_COLUMN: i16 = 5;

/// How a row of `pg_depend` starts.
#[repr(C)]
struct Dependent {
    catalog: Oid,
    object: Oid,
}

unsafe extern "C-unwind" {
    fn typeInheritsFrom(descendant: Oid, ancestor: Oid) -> bool;
}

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

/// What a user has built on an expression, the more demanding last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Structure {
    Index,
    PartitionKey,
}

/// The most demanding structure that calls `function`, of these tables or of any below them.
pub fn structure_calling(function: Oid, tables: &[Oid]) -> Option<Structure> {
    let lock = pg_sys::AccessShareLock as i32;
    let mut keys = [pg_sys::ScanKeyData::default(); 2];
    let wanted = [(REFCLASSID_COLUMN, pg_sys::ProcedureRelationId), (REFOBJID_COLUMN, function)];
    // SAFETY: the keys are the index's first columns and outlive the scan; a row is read before the
    // next is fetched. After an error the transaction closes both.
    unsafe {
        for (key, (column, value)) in keys.iter_mut().zip(wanted) {
            let equal = pg_sys::BTEqualStrategyNumber as u16;
            pg_sys::ScanKeyInit(key, column, equal, pg_sys::F_OIDEQ.into(), value.into());
        }
        let depend = pg_sys::table_open(PG_DEPEND, lock);
        let scan = pg_sys::systable_beginscan(
            depend,
            PG_DEPEND_REFERENCE_INDEX,
            true,
            null_mut(),
            2,
            keys.as_mut_ptr(),
        );
        let rows = std::iter::from_fn(|| {
            pg_sys::heap_tuple_get_struct::<Dependent>(pg_sys::systable_getnext(scan)).as_ref()
        });
        let mut found = None;
        for row in rows.filter(|row| row.catalog == pg_sys::RelationRelationId) {
            let structure = match pg_sys::get_rel_relkind(row.object) as u8 {
                pg_sys::RELKIND_PARTITIONED_TABLE => Some(Structure::PartitionKey),
                _ => Some(Structure::Index),
            };
            if structure > found && belongs_to(row.object, tables) {
                found = structure;
            }
        }
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(depend, lock);
        found
    }
}

/// Whether a table or index is, or is on, one of `tables` or a descendant.
fn belongs_to(relation: Oid, tables: &[Oid]) -> bool {
    // SAFETY: these take no pointers, and all accept a relation that has just been dropped.
    unsafe {
        let indexed = pg_sys::IndexGetRelation(relation, true);
        let row_type =
            pg_sys::get_rel_type_id(if indexed == InvalidOid { relation } else { indexed });
        row_type != InvalidOid
            && tables.iter().any(|&table| {
                let ancestor = pg_sys::get_rel_type_id(table);
                row_type == ancestor
                    || pg_guard_ffi_boundary(|| typeInheritsFrom(row_type, ancestor))
            })
    }
}
