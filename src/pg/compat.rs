//! All that differs between PostgreSQL versions.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::{null, null_mut};
use pgrx::pg_sys::{self, Expr, Node, Oid, PlannedStmt, PlannerInfo, RelOptInfo, RestrictInfo};

// The bindings lack these.
unsafe extern "C-unwind" {
    #[cfg(feature = "pg15")]
    fn errstart(level: c_int, domain: *const c_char) -> bool;
    #[cfg(feature = "pg15")]
    fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    #[cfg(not(feature = "pg15"))]
    #[link_name = "errsave_start"]
    fn start_saving(context: *mut Node, domain: *const c_char) -> bool;
    #[cfg(not(feature = "pg15"))]
    #[link_name = "errsave_finish"]
    fn finish_saving(context: *mut Node, file: *const c_char, line: c_int, function: *const c_char);
}

/// Opens an error, soft from 16 if `context` asks. False if nobody wants its texts.
///
/// # Safety
/// `context` is null or a node.
pub unsafe fn errsave_start(_context: *mut Node) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "pg15")]
        return errstart(pgrx::PgLogLevel::ERROR as c_int, null());
        #[cfg(not(feature = "pg15"))]
        return start_saving(_context, null());
    }
}

/// # Safety
/// As `errsave_start`, which has returned true.
pub unsafe fn errsave_finish(_context: *mut Node, file: &'static CStr, line: c_int) {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(feature = "pg15")]
        errfinish(file.as_ptr(), line, null());
        #[cfg(not(feature = "pg15"))]
        finish_saving(_context, file.as_ptr(), line, null());
    }
}

/// Before 17, a list for a later column of a btree makes one scan for each item.
pub const LISTS_KEEP_INDEX_ORDER: bool = cfg!(not(any(feature = "pg15", feature = "pg16")));

/// For `AT LOCAL`, `date_add` and `date_subtract`, the function of 15 that does the same, but for
/// a time zone as the third argument. Any other function is returned as it is.
pub fn older_spelling(function: Oid) -> u32 {
    match function.to_u32() {
        #[cfg(not(feature = "pg15"))]
        pg_sys::F_DATE_ADD_TIMESTAMPTZ_INTERVAL | pg_sys::F_DATE_ADD_TIMESTAMPTZ_INTERVAL_TEXT => {
            pg_sys::F_TIMESTAMPTZ_PL_INTERVAL
        }
        #[cfg(not(feature = "pg15"))]
        pg_sys::F_DATE_SUBTRACT_TIMESTAMPTZ_INTERVAL
        | pg_sys::F_DATE_SUBTRACT_TIMESTAMPTZ_INTERVAL_TEXT => pg_sys::F_TIMESTAMPTZ_MI_INTERVAL,
        #[cfg(not(any(feature = "pg15", feature = "pg16")))]
        pg_sys::F_TIMEZONE_TIMESTAMPTZ => pg_sys::F_TIMESTAMP_TIMESTAMPTZ,
        #[cfg(not(any(feature = "pg15", feature = "pg16")))]
        pg_sys::F_TIMEZONE_TIMESTAMP => pg_sys::F_TIMESTAMPTZ_TIMESTAMP,
        other => other,
    }
}

/// Whether this server may prune a default partition that has rows for the query, as in
/// `a IS NOT NULL AND (a > 9 OR a = 1)`. The releases of August 2026 mended that. It is asked at run
/// time, because the library may have been built for another minor version.
pub fn can_lose_default_partition() -> bool {
    // SAFETY: the setting exists, and its value is a terminated string.
    let version = unsafe {
        CStr::from_ptr(pg_sys::GetConfigOption(c"server_version_num".as_ptr(), false, false))
    };
    let version = version.to_string_lossy().parse();
    matches!(version, Ok(150000..150019 | 160000..160015 | 170000..170011 | 180000..180006))
}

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

/// In the session's zone; infinite where `timestamptz` ends.
pub fn timestamp_as_instant(timestamp: pg_sys::Timestamp) -> pg_sys::TimestampTz {
    // SAFETY: the place for noting an overflow is writable.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        return pg_sys::timestamp2timestamptz_opt_overflow(timestamp, &mut 0);
        #[cfg(feature = "pg19")]
        return ignoring_errors(|context| pg_sys::timestamp2timestamptz_safe(timestamp, context));
    }
}

/// Its start in the session's zone; infinite where `timestamptz` ends.
pub fn date_as_instant(date: pg_sys::DateADT) -> pg_sys::TimestampTz {
    // SAFETY: the place for noting an overflow is writable.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        return pg_sys::date2timestamptz_opt_overflow(date, &mut 0);
        #[cfg(feature = "pg19")]
        return ignoring_errors(|context| pg_sys::date2timestamptz_safe(date, context));
    }
}

#[cfg(feature = "pg19")]
fn ignoring_errors<T>(run: impl FnOnce(*mut Node) -> T) -> T {
    let type_ = pg_sys::NodeTag::T_ErrorSaveContext;
    let mut context = pg_sys::ErrorSaveContext { type_, ..Default::default() };
    run((&raw mut context).cast())
}

/// The path that drops the duplicates of sorted rows. Before 19, `T_UniquePath` is another.
#[cfg(not(feature = "pg19"))]
pub const UNIQUE_PATH: pg_sys::NodeTag = pg_sys::NodeTag::T_UpperUniquePath;
#[cfg(feature = "pg19")]
pub const UNIQUE_PATH: pg_sys::NodeTag = pg_sys::NodeTag::T_UniquePath;

/// An Append that reads `parts` in turn, and promises the order of `merge`.
///
/// # Safety
/// All three belong to the query being planned, and `parts` are the merge's paths.
pub unsafe fn append_like(
    root: *mut PlannerInfo,
    merge: &pg_sys::MergeAppendPath,
    parts: *mut pg_sys::List,
) -> *mut pg_sys::AppendPath {
    let pg_sys::Path { parent, pathkeys, .. } = merge.path;
    #[cfg(feature = "pg19")]
    let parts = pg_sys::AppendPathInput {
        subpaths: parts,
        partial_subpaths: null_mut(),
        child_append_relid_sets: merge.child_append_relid_sets,
    };
    // SAFETY: as the caller promises.
    unsafe {
        pg_sys::create_append_path(
            root,
            parent,
            parts,
            #[cfg(not(feature = "pg19"))]
            null_mut(),
            pathkeys,
            null_mut(),
            0,
            false,
            -1.0,
        )
    }
}

#[cfg(not(feature = "pg19"))]
pub type TableHook = pg_sys::get_relation_info_hook_type;
#[cfg(feature = "pg19")]
pub type TableHook = pg_sys::build_simple_rel_hook_type;

/// Is told of each table of a query, once the planner has read its indexes.
pub trait TableListener {
    /// What `hook_tables` returned. It runs first.
    fn previous() -> TableHook;

    /// # Safety
    /// Both belong to the query being planned.
    unsafe fn opened(root: *mut PlannerInfo, rel: *mut RelOptInfo);
}

/// Returns the hook that was there.
///
/// # Safety
/// On the server's own thread.
pub unsafe fn hook_tables<L: TableListener>() -> TableHook {
    #[cfg(not(feature = "pg19"))]
    let hook = &raw mut pg_sys::get_relation_info_hook;
    #[cfg(feature = "pg19")]
    let hook = &raw mut pg_sys::build_simple_rel_hook;
    // SAFETY: as the caller promises.
    unsafe { hook.replace(Some(on_table::<L>)) }
}

#[cfg(not(feature = "pg19"))]
unsafe extern "C-unwind" fn on_table<L: TableListener>(
    root: *mut PlannerInfo,
    table: Oid,
    is_parent: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        if let Some(previous) = L::previous() {
            previous(root, table, is_parent, rel);
        }
        L::opened(root, rel);
    }
}

/// This hook is called for subqueries, functions and the like too.
#[cfg(feature = "pg19")]
unsafe extern "C-unwind" fn on_table<L: TableListener>(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    entry: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        if let Some(previous) = L::previous() {
            previous(root, rel, entry);
        }
        if (*entry).rtekind == pg_sys::RTEKind::RTE_RELATION {
            L::opened(root, rel);
        }
    }
}

/// Runs around the planning of each statement.
pub trait PlanListener {
    /// What `hook_planner` returned. It makes the plan.
    fn previous() -> pg_sys::planner_hook_type;

    /// `is_generic` says that no values of parameters are given.
    ///
    /// # Safety
    /// `plan` runs the planner, whose errors jump through the frame; so it must hold nothing to drop.
    unsafe fn around(is_generic: bool, plan: impl Fn() -> *mut PlannedStmt) -> *mut PlannedStmt;
}

/// Returns the hook that was there.
///
/// # Safety
/// On the server's own thread.
pub unsafe fn hook_planner<L: PlanListener>() -> pg_sys::planner_hook_type {
    // SAFETY: as the caller promises.
    unsafe { (&raw mut pg_sys::planner_hook).replace(Some(on_statement::<L>)) }
}

// Unguarded, so that the errors of any query pass through unchanged.
unsafe extern "C-unwind" {
    fn standard_planner(
        query: *mut pg_sys::Query,
        text: *const c_char,
        options: c_int,
        values: pg_sys::ParamListInfo,
        #[cfg(feature = "pg19")] explain: *mut pg_sys::ExplainState,
    ) -> *mut PlannedStmt;
}

unsafe extern "C-unwind" fn on_statement<L: PlanListener>(
    query: *mut pg_sys::Query,
    text: *const c_char,
    options: c_int,
    values: pg_sys::ParamListInfo,
    #[cfg(feature = "pg19")] explain: *mut pg_sys::ExplainState,
) -> *mut PlannedStmt {
    let planner = L::previous().unwrap_or(standard_planner);
    // SAFETY: the arguments are the server's.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        let plan = || planner(query, text, options, values);
        #[cfg(feature = "pg19")]
        let plan = || planner(query, text, options, values, explain);
        L::around(values.is_null(), plan)
    }
}

/// A catalog cache's number, which is unsigned before 19, as the server's functions take it.
#[allow(clippy::unnecessary_cast)]
pub const fn cache(number: pg_sys::SysCacheIdentifier::Type) -> c_int {
    number as c_int
}
