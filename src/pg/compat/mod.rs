//! The server's functions and types that differ between its versions, each behind one name.

pub mod server_bugs;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use pgrx::pg_sys::{self, Expr, Node, Oid, PlannerInfo, RestrictInfo};

// The bindings lack these.
unsafe extern "C-unwind" {
    pub fn errstart(level: c_int, domain: *const c_char) -> bool;
    pub fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    #[cfg(not(feature = "before_pg16"))]
    pub fn errsave_start(context: *mut Node, domain: *const c_char) -> bool;
    #[cfg(not(feature = "before_pg16"))]
    pub fn errsave_finish(context: *mut Node, file: *const c_char, line: c_int, at: *const c_char);
}

/// Before 16, no error is soft.
#[cfg(feature = "before_pg16")]
pub unsafe fn errsave_start(_context: *mut Node, domain: *const c_char) -> bool {
    // SAFETY: the caller keeps the server's rules for reporting an error.
    unsafe { errstart(pgrx::PgLogLevel::ERROR as c_int, domain) }
}

#[cfg(feature = "before_pg16")]
pub unsafe fn errsave_finish(_: *mut Node, file: *const c_char, line: c_int, at: *const c_char) {
    // SAFETY: the caller keeps the server's rules for reporting an error.
    unsafe { errfinish(file, line, at) }
}

/// Before 17, a list for a later column of a btree makes one scan for each item.
pub const LISTS_KEEP_INDEX_ORDER: bool = cfg!(not(feature = "before_pg17"));

/// For `AT LOCAL`, `date_add` and `date_subtract`, the function of 15 that does the same, but for
/// a time zone as the third argument. Any other function is returned as it is.
pub fn equivalent_in_pg15(function: Oid) -> u32 {
    match function.to_u32() {
        #[cfg(not(feature = "before_pg16"))]
        pg_sys::F_DATE_ADD_TIMESTAMPTZ_INTERVAL | pg_sys::F_DATE_ADD_TIMESTAMPTZ_INTERVAL_TEXT => {
            pg_sys::F_TIMESTAMPTZ_PL_INTERVAL
        }
        #[cfg(not(feature = "before_pg16"))]
        pg_sys::F_DATE_SUBTRACT_TIMESTAMPTZ_INTERVAL
        | pg_sys::F_DATE_SUBTRACT_TIMESTAMPTZ_INTERVAL_TEXT => pg_sys::F_TIMESTAMPTZ_MI_INTERVAL,
        #[cfg(not(feature = "before_pg17"))]
        pg_sys::F_TIMEZONE_TIMESTAMPTZ => pg_sys::F_TIMESTAMP_TIMESTAMPTZ,
        #[cfg(not(feature = "before_pg17"))]
        pg_sys::F_TIMEZONE_TIMESTAMP => pg_sys::F_TIMESTAMPTZ_TIMESTAMP,
        other => other,
    }
}

pub fn may_execute(function: Oid, user: Oid) -> bool {
    let mode = pg_sys::ACL_EXECUTE as pg_sys::AclMode;
    // SAFETY: these take no pointers, and an unknown OID raises an error.
    let result = unsafe {
        #[cfg(feature = "before_pg16")]
        let result = pg!(pg_proc_aclcheck(function, user, mode));
        #[cfg(not(feature = "before_pg16"))]
        let result = pg!(object_aclcheck(pg_sys::ProcedureRelationId, function, user, mode));
        result
    };
    result == pg_sys::AclResult::ACLCHECK_OK
}

/// A restriction with another clause, in the place and at the security level of `model`.
///
/// # Safety
/// All three belong to the query being planned.
pub unsafe fn make_restrictinfo(
    root: *mut PlannerInfo,
    clause: *mut Expr,
    model: &RestrictInfo,
) -> *mut RestrictInfo {
    let RestrictInfo { is_pushed_down, security_level, required_relids, outer_relids, .. } = *model;
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "before_pg16")]
        return pg!(make_restrictinfo(
            root,
            clause,
            is_pushed_down,
            model.outerjoin_delayed,
            false,
            security_level,
            required_relids,
            outer_relids,
            model.nullable_relids,
        ));
        #[cfg(not(feature = "before_pg16"))]
        return pg!(make_restrictinfo(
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
        ));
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
        #[cfg(feature = "before_pg16")]
        let kind = pg!(DecodeTimezoneAbbrev(0, name, &mut offset, &mut zone));
        #[cfg(not(feature = "before_pg16"))]
        let kind = {
            let (mut kind, mut error) = (0, pg_sys::DateTimeErrorExtra::default());
            pg!(DecodeTimezoneAbbrev(0, name, &mut kind, &mut offset, &mut zone, &mut error));
            kind
        };
        (kind as u32, offset)
    }
}

/// In the session's zone; infinite where `timestamptz` ends.
pub fn timestamp_as_instant(timestamp: pg_sys::Timestamp) -> pg_sys::TimestampTz {
    // SAFETY: the place for noting an overflow is writable.
    unsafe {
        #[cfg(feature = "before_pg19")]
        return pg!(timestamp2timestamptz_opt_overflow(timestamp, &mut 0));
        #[cfg(not(feature = "before_pg19"))]
        return ignoring_errors(|context| pg!(timestamp2timestamptz_safe(timestamp, context)));
    }
}

/// Its start in the session's zone; infinite where `timestamptz` ends.
pub fn date_as_instant(date: pg_sys::DateADT) -> pg_sys::TimestampTz {
    // SAFETY: the place for noting an overflow is writable.
    unsafe {
        #[cfg(feature = "before_pg19")]
        return pg!(date2timestamptz_opt_overflow(date, &mut 0));
        #[cfg(not(feature = "before_pg19"))]
        return ignoring_errors(|context| pg!(date2timestamptz_safe(date, context)));
    }
}

#[cfg(not(feature = "before_pg19"))]
fn ignoring_errors<T>(run: impl FnOnce(*mut Node) -> T) -> T {
    let type_ = pg_sys::NodeTag::T_ErrorSaveContext;
    let mut context = pg_sys::ErrorSaveContext { type_, ..Default::default() };
    run((&raw mut context).cast())
}

#[cfg(not(feature = "before_pg19"))]
pub use pg_sys::{NodeTag::T_UniquePath as T_UPPER_UNIQUE_PATH, UniquePath as UpperUniquePath};
/// The path that drops the duplicates of sorted rows. Before 19, `UniquePath` is another.
#[cfg(feature = "before_pg19")]
pub use pg_sys::{NodeTag::T_UpperUniquePath as T_UPPER_UNIQUE_PATH, UpperUniquePath};

/// An Append that reads `parts` in turn, and promises the order of `merge`.
///
/// # Safety
/// All three belong to the query being planned, and `parts` are the merge's paths.
pub unsafe fn create_append_path(
    root: *mut PlannerInfo,
    merge: &pg_sys::MergeAppendPath,
    parts: *mut pg_sys::List,
) -> *mut pg_sys::AppendPath {
    let pg_sys::Path { parent: rel, pathkeys: order, .. } = merge.path;
    let (partial, outer) = (null_mut(), null_mut());
    #[cfg(not(feature = "before_pg19"))]
    let parts = pg_sys::AppendPathInput {
        subpaths: parts,
        partial_subpaths: partial,
        child_append_relid_sets: merge.child_append_relid_sets,
    };
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "before_pg19")]
        return pg!(create_append_path(root, rel, parts, partial, order, outer, 0, false, -1.0));
        #[cfg(not(feature = "before_pg19"))]
        return pg!(create_append_path(root, rel, parts, order, outer, 0, false, -1.0));
    }
}

/// # Safety
/// `node` is null or an expression, and `context` is what `walker` expects.
pub unsafe fn expression_tree_walker(
    node: *mut Node,
    walker: unsafe extern "C-unwind" fn(*mut Node, *mut c_void) -> bool,
    context: *mut c_void,
) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "before_pg16")]
        return pg!(expression_tree_walker(node, Some(walker), context));
        #[cfg(not(feature = "before_pg16"))]
        return pg!(expression_tree_walker_impl(node, Some(walker), context));
    }
}

/// `GetMemoryChunkContext`, which is inline in 15.
///
/// # Safety
/// `chunk` came from `palloc`.
pub unsafe fn memory_chunk_context(chunk: *mut c_void) -> pg_sys::MemoryContext {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "before_pg16")]
        return pg_sys::GetMemoryChunkContext(chunk);
        #[cfg(not(feature = "before_pg16"))]
        return pg!(GetMemoryChunkContext(chunk));
    }
}

/// A catalog cache's number, which is unsigned before 19, as the server's functions take it.
#[allow(clippy::unnecessary_cast)]
pub const fn cache(number: pg_sys::SysCacheIdentifier::Type) -> c_int {
    number as c_int
}
