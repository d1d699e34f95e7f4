//! All that differs between PostgreSQL versions.

use pgrx::pg_sys::{self, Expr, Node, Oid, PlannerInfo, RestrictInfo};
use std::ffi::{CStr, c_char, c_int};
use std::ptr::{null, null_mut};

// Unguarded, because their purpose is to jump.
unsafe extern "C-unwind" {
    #[cfg(feature = "pg15")]
    fn errstart(level: c_int, domain: *const c_char) -> bool;
    #[cfg(feature = "pg15")]
    fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    #[cfg(not(feature = "pg15"))]
    fn errsave_start(context: *mut Node, domain: *const c_char) -> bool;
    #[cfg(not(feature = "pg15"))]
    fn errsave_finish(
        context: *mut Node,
        file: *const c_char,
        line: c_int,
        function: *const c_char,
    );
}

/// Opens an error, soft from 16 if `context` asks. False if nobody wants its texts.
///
/// # Safety
/// `context` is null or a node, and the server may jump out of the caller's frame.
pub unsafe fn begin_error(_context: *mut Node) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "pg15")]
        return errstart(pgrx::PgLogLevel::ERROR as c_int, null());
        #[cfg(not(feature = "pg15"))]
        return errsave_start(_context, null());
    }
}

/// # Safety
/// As `begin_error`, which has returned true.
pub unsafe fn finish_error(_context: *mut Node, file: &'static CStr, line: c_int) {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "pg15")]
        errfinish(file.as_ptr(), line, null());
        #[cfg(not(feature = "pg15"))]
        errsave_finish(_context, file.as_ptr(), line, null());
    }
}

/// Before 17, a list for a later column of a btree makes one scan for each item.
pub const LISTS_KEEP_INDEX_ORDER: bool = cfg!(not(any(feature = "pg15", feature = "pg16")));

/// The role that everybody is a member of.
pub const PUBLIC: Oid = pg_sys::InvalidOid;

pub fn may_execute(function: Oid, user: Oid) -> bool {
    let mode = pg_sys::ACL_EXECUTE as pg_sys::AclMode;
    // SAFETY: these take no pointers, and an unknown OID raises an error.
    let result = unsafe {
        #[cfg(feature = "pg15")]
        let result = pg_sys::pg_proc_aclcheck(function, user, mode);
        #[cfg(not(feature = "pg15"))]
        let result = pg_sys::object_aclcheck(pg_sys::ProcedureRelationId, function, user, mode);
        result
    };
    result == pg_sys::AclResult::ACLCHECK_OK
}

/// A restriction with another clause, in the place and at the security level of `model`.
///
/// # Safety
/// All three belong to the query being planned.
pub unsafe fn restriction_like(
    root: *mut PlannerInfo,
    model: &RestrictInfo,
    clause: *mut Expr,
) -> *mut RestrictInfo {
    let RestrictInfo { is_pushed_down, security_level, required_relids, outer_relids, .. } = *model;
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "pg15")]
        return pg_sys::make_restrictinfo(
            root,
            clause,
            is_pushed_down,
            model.outerjoin_delayed,
            false,
            security_level,
            required_relids,
            outer_relids,
            model.nullable_relids,
        );
        #[cfg(not(feature = "pg15"))]
        return pg_sys::make_restrictinfo(
            root,
            clause,
            is_pushed_down,
            model.has_clone,
            model.is_clone,
            false,
            security_level,
            required_relids,
            model.incompatible_relids,
            outer_relids,
        );
    }
}

/// The kind of a time zone abbreviation, and its offset in seconds if that is fixed.
///
/// # Safety
/// `name` is terminated, and in lower case.
pub unsafe fn zone_abbreviation(name: *mut c_char) -> (u32, c_int) {
    let (mut offset, mut zone) = (0, null_mut());
    // SAFETY: as the caller promises, and the results are writable.
    unsafe {
        #[cfg(feature = "pg15")]
        let kind = pg_sys::DecodeTimezoneAbbrev(0, name, &mut offset, &mut zone);
        #[cfg(not(feature = "pg15"))]
        let kind = {
            let (mut kind, mut error) = (0, pg_sys::DateTimeErrorExtra::default());
            pg_sys::DecodeTimezoneAbbrev(0, name, &mut kind, &mut offset, &mut zone, &mut error);
            kind
        };
        (kind as u32, offset)
    }
}
