//! What the catalogs say of types, functions, operators and collations.

use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::pg::memory::joined;
use crate::pg::{compat, index};
use core::ffi::{CStr, c_int};
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid, SysCacheIdentifier};

/// The btree family of dates and times, from pg_opfamily.dat; the bindings lack it.
pub(super) const TIME_FAMILY: Oid = Oid::from_u32(434);
/// That one, and those of integers, floats, `numeric` and intervals.
const ORDERED_FAMILIES: [u32; 5] = [TIME_FAMILY.to_u32(), 1976, 1970, 1988, 1982];

/// A function with its signature, so that a call can be checked.
#[derive(Clone, Copy)]
pub struct Function {
    pub(super) oid: Oid,
    pub(super) result: Oid,
    /// Any that are left over are `InvalidOid`.
    pub(super) arguments: [Oid; 2],
}

/// A btree comparison between two values of one type.
#[derive(Clone, Copy)]
pub struct Operator {
    pub(super) oid: Oid,
    pub(super) function: Oid,
    pub(super) operands: Oid,
}

/// `objectid`, or any other type that is stored as it is.
#[derive(Clone, Copy)]
pub struct IdType(pub(super) Oid);

impl Function {
    pub fn lookup(schema: Oid, name: &CStr, types: &[Oid]) -> Option<Self> {
        let mut arguments = [InvalidOid; 2];
        arguments[..types.len()].copy_from_slice(types);
        // SAFETY: the keys are this cache's: a name, an `oidvector` and a schema.
        unsafe {
            let oid = pg!(GetSysCacheOid(
                compat::cache(SysCacheIdentifier::PROCNAMEARGSNSP),
                pg_sys::Anum_pg_proc_oid as i16,
                name.as_ptr().into(),
                pg!(buildoidvector(types.as_ptr(), types.len() as i32)).into(),
                schema.into(),
                Datum::null(),
            ));
            (oid != InvalidOid).then(|| Self { oid, result: pg!(get_func_rettype(oid)), arguments })
        }
    }

    pub fn oid(self) -> Oid {
        self.oid
    }
}

impl Operator {
    /// Of the type's default btree class.
    pub fn lookup(operands: Oid, comparison: Comparison) -> Option<Self> {
        let (_, strategy) =
            index::STRATEGIES.into_iter().find(|&(known, _)| known == comparison)?;
        let (family, strategy) = (btree_family(operands), strategy as i16);
        // SAFETY: it takes no pointer.
        let oid = unsafe { pg!(get_opfamily_member(family, operands, operands, strategy)) };
        (oid != InvalidOid).then(|| Self { oid, function: get_opcode(oid), operands })
    }

    pub fn oid(self) -> Oid {
        self.oid
    }

    pub fn function(self) -> Oid {
        self.function
    }
}

impl IdType {
    /// The type, or the base of its domain, with its output function and that function's schema.
    pub fn lookup(sql_type: Oid) -> Option<(Self, Oid, Oid)> {
        let mut output = InvalidOid;
        // SAFETY: the two results are writable.
        unsafe {
            if pg!(get_typlen(sql_type)) != ObjectId::LEN as i16 {
                return None;
            }
            pg!(getTypeOutputInfo(sql_type, &raw mut output, &mut false));
            Some((Self(pg!(getBaseType(sql_type))), output, pg!(get_func_namespace(output))))
        }
    }

    pub fn oid(self) -> Oid {
        self.0
    }
}

/// What a built-in operator between times, intervals or numbers compares.
pub fn built_in_comparison(operator: Oid) -> Option<Comparison> {
    // SAFETY: it takes no pointer.
    let strategy =
        |family| unsafe { pg!(get_op_opfamily_strategy(operator, Oid::from_u32(family))) };
    let in_family = |family| index::comparison(strategy(family) as u32);
    is_built_in(operator).then(|| ORDERED_FAMILIES.into_iter().find_map(in_family))?
}

pub fn is_built_in(object: Oid) -> bool {
    object.to_u32() < pg_sys::FirstNormalObjectId
}

pub fn get_opcode(operator: Oid) -> Oid {
    // SAFETY: it takes no pointer.
    unsafe { pg!(get_opcode(operator)) }
}

/// Whether only equal bytes are equal text.
pub fn is_deterministic(collation: Oid) -> bool {
    // SAFETY: it takes no pointer.
    collation != InvalidOid && unsafe { pg!(get_collation_isdeterministic(collation)) }
}

pub fn is_leakproof(function: Oid) -> bool {
    // SAFETY: it takes no pointer.
    unsafe { pg!(get_func_leakproof(function)) }
}

/// Whether `current_setting` would give any user an answer. No setting goes away once it exists.
pub fn is_readable_setting(name: &[u8], missing_ok: bool) -> bool {
    let name = joined(&[name, b"\0"]).as_ptr().cast();
    // SAFETY: the name is terminated, and lasts as long as the memory context.
    unsafe {
        (missing_ok || !pg!(GetConfigOption(name, true, false)).is_null())
            && pg!(GetConfigOptionFlags(name, true)) as u32 & pg_sys::GUC_SUPERUSER_ONLY == 0
    }
}

/// The family of the type's default btree class.
pub(super) fn btree_family(sql_type: Oid) -> Oid {
    let wanted = pg_sys::TYPECACHE_BTREE_OPFAMILY as i32;
    // SAFETY: a type cache entry lasts as long as the process.
    unsafe { (*pg!(lookup_type_cache(sql_type, wanted))).btree_opf }
}

pub fn everybody_may_execute(function: Oid) -> bool {
    // No role stands for PUBLIC.
    compat::may_execute(function, InvalidOid)
}

pub fn user_may_execute(function: Oid) -> bool {
    // SAFETY: it takes no argument.
    compat::may_execute(function, unsafe { pg!(GetUserId()) })
}

/// Calls `notify` whenever a function or a type may have changed.
pub fn watch_functions_and_types(notify: fn()) {
    unsafe extern "C-unwind" fn changed(notify: Datum, _cache: c_int, _hash: u32) {
        // SAFETY: the argument is the function that was registered with it.
        unsafe { core::mem::transmute::<*mut (), fn()>(notify.cast_mut_ptr())() }
    }
    for cache in [SysCacheIdentifier::PROCOID, SysCacheIdentifier::TYPEOID].map(compat::cache) {
        // SAFETY: a library is never unloaded.
        unsafe {
            pg!(CacheRegisterSyscacheCallback(cache, Some(changed), (notify as *mut ()).into()))
        };
    }
}
