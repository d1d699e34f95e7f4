//! What the catalogs say of operators and collations.

use crate::id::range::Comparison;
use crate::pg::index;
use pgrx::pg_sys::{self, InvalidOid, Oid};

/// The btree family of dates and times, from pg_opfamily.dat; the bindings lack it.
pub(super) const TIME_FAMILY: Oid = Oid::from_u32(434);
/// That one, and those of integers, floats and `numeric`.
const ORDERED_FAMILIES: [u32; 4] = [TIME_FAMILY.to_u32(), 1976, 1970, 1988];

/// What a built-in operator between times, or between numbers, compares.
pub fn built_in_comparison(operator: Oid) -> Option<Comparison> {
    let in_family = |family| comparison_in(operator, Oid::from_u32(family));
    is_built_in(operator).then(|| ORDERED_FAMILIES.into_iter().find_map(in_family))?
}

fn comparison_in(operator: Oid, family: Oid) -> Option<Comparison> {
    // SAFETY: it takes no pointer.
    index::comparison(unsafe { pg_sys::get_op_opfamily_strategy(operator, family) } as u32)
}

pub fn is_built_in(object: Oid) -> bool {
    object.to_u32() < pg_sys::FirstNormalObjectId
}

pub fn operator_function(operator: Oid) -> Oid {
    // SAFETY: it takes no pointer.
    unsafe { pg_sys::get_opcode(operator) }
}

/// Whether only equal bytes are equal text.
pub fn is_deterministic(collation: Oid) -> bool {
    // SAFETY: it takes no pointer.
    collation != InvalidOid && unsafe { pg_sys::get_collation_isdeterministic(collation) }
}

/// The family of the type's default btree class.
pub(super) fn btree_family(sql_type: Oid) -> Oid {
    let wanted = pg_sys::TYPECACHE_BTREE_OPFAMILY as i32;
    // SAFETY: a type cache entry lasts as long as the process.
    unsafe { (*pg_sys::lookup_type_cache(sql_type, wanted)).btree_opf }
}

pub(super) fn btree_operator(sql_type: Oid, comparison: Comparison) -> Option<Oid> {
    let (_, strategy) = index::STRATEGIES.into_iter().find(|&(known, _)| known == comparison)?;
    let (family, strategy) = (btree_family(sql_type), strategy as i16);
    // SAFETY: it takes no pointer.
    let operator = unsafe { pg_sys::get_opfamily_member(family, sql_type, sql_type, strategy) };
    (operator != InvalidOid).then_some(operator)
}
