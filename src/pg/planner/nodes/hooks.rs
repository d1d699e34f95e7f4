//! Where the planner calls us.
//!
//! `planner_hook` would miss a connection's first query, which loads the library only once planning
//! has begun. These hooks all run after the query's functions have been looked up.

use super::expr::Expr;
use super::hypertable;
use super::hypothetical::{self, OpenedRel};
use super::list::List;
use super::merge_append::{FinalRel, PartitionedRel};
use super::node::{Cast, Handle, Node};
use super::pg_statistic::Statistics;
use super::planner_info::PlannerInfo;
use super::rel::Rel;
use super::scan_rel::ScanRel;
use crate::pg::compat;
use crate::pg::fmgr::{Call, catch_panic};
use crate::pg::server::PerBackend;
use core::cell::{Cell, OnceCell};
use core::ffi::{CStr, c_void};
use core::ptr::null;
use pgrx::pg_sys::{self, Datum, Oid, RelOptInfo, SysCacheIdentifier, UpperRelationKind};

/// In the order in which they run. Each handle is good for one call.
pub struct Hooks {
    // Only for a query that `SupportRequest::mark_query` has marked:
    pub rel_opened: fn(OpenedRel),
    /// Whether the statistics of a table's hypothetical index are worth making yet.
    pub needs_statistics: fn(Rel) -> bool,
    /// For an expression of that index, the first time that they are.
    pub statistics: for<'p> fn(Rel<'p>, Expr<'p>) -> Option<Statistics>,
    /// For a table that has that index.
    pub scan_paths_made: fn(ScanRel),
    pub append_paths_made: fn(PartitionedRel),
    /// For a query level that has an appendrel.
    pub final_paths_made: fn(FinalRel),

    // For any query, where TimescaleDB is loaded:
    pub before_hypertables_expand: fn(PlannerInfo),
    /// With the parent of each member of an appendrel, before the member has conditions.
    pub before_child_inherits: fn(Rel),
}

/// Ours, and those of the libraries that were loaded before us.
struct Installed {
    hooks: &'static Hooks,
    #[cfg(feature = "before_pg19")]
    table: pg_sys::get_relation_info_hook_type,
    #[cfg(not(feature = "before_pg19"))]
    table: pg_sys::build_simple_rel_hook_type,
    statistics: pg_sys::get_index_stats_hook_type,
    paths: pg_sys::set_rel_pathlist_hook_type,
    upper: pg_sys::create_upper_paths_hook_type,
}

static INSTALLED: PerBackend<OnceCell<Installed>> = PerBackend::new(OnceCell::new());
/// The hook that `hypertable_pathlist_hook` has replaced, which leads to TimescaleDB's.
static TIMESCALEDB: PerBackend<OnceCell<pg_sys::set_rel_pathlist_hook_type>> =
    PerBackend::new(OnceCell::new());
/// How a plan's list of dependencies names our support function.
static SUPPORT_HASH: PerBackend<Cell<Option<u32>>> = PerBackend::new(Cell::new(None));

pub fn install(hooks: &'static Hooks) {
    // SAFETY: libraries are loaded on the one thread that reads the hooks.
    INSTALLED.get_or_init(|| unsafe {
        Installed {
            hooks,
            #[cfg(feature = "before_pg19")]
            table: (&raw mut pg_sys::get_relation_info_hook).replace(Some(get_relation_info_hook)),
            #[cfg(not(feature = "before_pg19"))]
            table: (&raw mut pg_sys::build_simple_rel_hook).replace(Some(build_simple_rel_hook)),
            statistics: (&raw mut pg_sys::get_index_stats_hook).replace(Some(get_index_stats_hook)),
            paths: (&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(set_rel_pathlist_hook)),
            upper: (&raw mut pg_sys::create_upper_paths_hook)
                .replace(Some(create_upper_paths_hook)),
        }
    });
    hook_before_timescaledb();
}

fn installed() -> &'static Installed {
    INSTALLED.get().expect("the hooks are set only by `install`")
}

/// TimescaleDB expands hypertables before it calls the hook that it has replaced. So this one must be
/// set after its own, whichever library is loaded first.
fn hook_before_timescaledb() {
    if TIMESCALEDB.get().is_none() && hypertable::is_timescaledb_loaded() {
        // SAFETY: this is the one thread that reads the hooks.
        TIMESCALEDB.get_or_init(|| unsafe {
            (&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(hypertable_pathlist_hook))
        });
    }
}

/// Defines a setting that any user may change, and makes any other name with that prefix an error.
pub fn define_setting(
    prefix: &CStr,
    name: &'static CStr,
    description: &'static CStr,
    value: &'static Cell<bool>,
) {
    // The library may first be loaded in a parallel query, and must take over the user's value there too.
    let flags = (pg_sys::GUC_EXPLAIN | pg_sys::GUC_ALLOW_IN_PARALLEL) as i32;
    let (name, short, long) = (name.as_ptr(), description.as_ptr(), null());
    let (at, boot, user) = (value.as_ptr(), value.get(), pg_sys::GucContext::PGC_USERSET);
    // SAFETY: the texts and the variable last for ever, and the server copies the prefix.
    unsafe {
        pg!(DefineCustomBoolVariable(name, short, long, at, boot, user, flags, None, None, None));
        pg!(MarkGUCPrefixReserved(prefix.as_ptr()));
    }
}

/// The argument of a support function.
pub struct SupportRequest<'p>(Node<'p>);

arguments! { SupportRequest<'a> = |datum| Self(Node::from_raw(datum.cast_mut_ptr::<pg_sys::Node>())); }

impl SupportRequest<'_> {
    /// Notes that a query has work for the hooks, if this is the planner's offer to simplify a call.
    ///
    /// The mark is a dependency of the plan on the support function. Unlike a flag of ours, that is
    /// shared by the levels of one query, and is gone with it however it ends.
    pub fn mark_query(self, support: &Call) {
        let Some(request) = self.0.read::<pg_sys::SupportRequestSimplify>() else { return };
        // SAFETY: an estimate may have no query behind it, and a plan for a lone expression only `glob`.
        unsafe {
            if request.root.as_ref().is_none_or(|root| root.glob.is_null()) {
                return;
            }
            let (root, function) =
                (PlannerInfo::from_raw(request.root), (*(*support.info()).flinfo).fn_oid);
            let (cache, none) = (compat::cache(SysCacheIdentifier::PROCOID), Datum::null());
            let hash = pg!(GetSysCacheHashValue(cache, function.into(), none, none, none));
            SUPPORT_HASH.set(Some(hash));
            if !is_marked(root) {
                root.record_function_dependency(function);
            }
        }
    }
}

#[inline(always)]
fn is_marked(root: PlannerInfo) -> bool {
    // SAFETY: the state that all levels share is null or the planner's, and the dependencies are nodes.
    let items = unsafe {
        root.fields()
            .glob
            .as_ref()
            .map_or(List::NIL, |glob| List::<Node>::from_raw(glob.invalItems))
    };
    !items.is_empty()
        && items.iter().filter_map(Cast::read::<pg_sys::PlanInvalItem>).any(|item| {
            item.cacheId == compat::cache(SysCacheIdentifier::PROCOID)
                && Some(item.hashValue) == SUPPORT_HASH.get()
        })
}

#[cfg(feature = "before_pg19")]
unsafe extern "C-unwind" fn get_relation_info_hook(
    root: *mut pg_sys::PlannerInfo,
    table: Oid,
    inh: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        installed().table.inspect(|previous| previous(root, table, inh, rel));
        table_opened(PlannerInfo::from_raw(root), rel);
    }
}

/// This is called for subqueries, functions and the like too.
#[cfg(not(feature = "before_pg19"))]
unsafe extern "C-unwind" fn build_simple_rel_hook(
    root: *mut pg_sys::PlannerInfo,
    rel: *mut RelOptInfo,
    rte: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        installed().table.inspect(|previous| previous(root, rel, rte));
        if (*rte).rtekind == pg_sys::RTEKind::RTE_RELATION {
            table_opened(PlannerInfo::from_raw(root), rel);
        }
    }
}

/// # Safety
/// `rel` is a table that the planner has just opened.
unsafe fn table_opened(root: PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: as the caller promises.
    let Some((rel, rte)) = (unsafe { Rel::from_raw(root, rel).map(|rel| (rel, *rel.rte())) })
    else {
        return;
    };
    catch_panic(|| {
        // If TimescaleDB was loaded after us, it has not cleared a hypertable's `inh` yet.
        if rte.inh && rte.relkind as u8 == pg_sys::RELKIND_RELATION {
            hook_before_timescaledb();
        }
        if let Some(parent) = TIMESCALEDB.get().and_then(|_| rel.parent()) {
            (installed().hooks.before_child_inherits)(parent);
        }
        if is_marked(root) {
            (installed().hooks.rel_opened)(OpenedRel(rel));
        }
    });
}

unsafe extern "C-unwind" fn get_index_stats_hook(
    root: *mut pg_sys::PlannerInfo,
    index: Oid,
    column: pg_sys::AttrNumber,
    answer: *mut pg_sys::VariableStatData,
) -> bool {
    let Installed { hooks, statistics: previous, .. } = installed();
    // SAFETY: the arguments are the planner's. Some callers pass `answer` uninitialised, so it is read
    // only for our index: just `examine_variable` asks about that, and it names the table.
    unsafe {
        if index == hypothetical::OID
            && let Some(rel) = Rel::from_raw(PlannerInfo::from_raw(root), (*answer).rel)
        {
            catch_panic(|| {
                let make =
                    (hooks.needs_statistics)(rel).then_some(|expr| (hooks.statistics)(rel, expr));
                rel.answer_statistics(column as usize - 1, &mut *answer, make);
            });
            return true;
        }
        previous.is_some_and(|previous| previous(root, index, column, answer))
    }
}

unsafe extern "C-unwind" fn set_rel_pathlist_hook(
    root: *mut pg_sys::PlannerInfo,
    rel: *mut RelOptInfo,
    relid: pg_sys::Index,
    rte: *mut pg_sys::RangeTblEntry,
) {
    let Installed { hooks, paths: previous, .. } = installed();
    // SAFETY: the arguments are the planner's.
    unsafe {
        // Ours first, so that an extension that wraps or removes paths sees them all.
        if is_marked(PlannerInfo::from_raw(root))
            && let Some(rel) = Rel::from_raw(PlannerInfo::from_raw(root), rel)
                .filter(|rel| rel.has_hypothetical_index())
        {
            catch_panic(|| match rel.is_partitioned() {
                true => (hooks.append_paths_made)(PartitionedRel(rel)),
                false if rel.is_scanned() => (hooks.scan_paths_made)(ScanRel(rel)),
                false => {}
            });
        }
        previous.inspect(|previous| previous(root, rel, relid, rte));
    }
}

unsafe extern "C-unwind" fn hypertable_pathlist_hook(
    root: *mut pg_sys::PlannerInfo,
    rel: *mut RelOptInfo,
    relid: pg_sys::Index,
    rte: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        let level = PlannerInfo::from_raw(root);
        if Rel::from_raw(level, rel).is_some_and(hypertable::is_unexpanded) {
            catch_panic(|| (installed().hooks.before_hypertables_expand)(level));
        }
        TIMESCALEDB.get().copied().flatten().inspect(|previous| previous(root, rel, relid, rte));
    }
}

unsafe extern "C-unwind" fn create_upper_paths_hook(
    root: *mut pg_sys::PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    let Installed { hooks, upper: previous, .. } = installed();
    // SAFETY: the arguments are the planner's.
    unsafe {
        previous.inspect(|previous| previous(root, stage, input, output, extra));
        let level = PlannerInfo::from_raw(root);
        if stage == UpperRelationKind::UPPERREL_FINAL
            && !(*root).append_rel_list.is_null()
            && is_marked(level)
        {
            catch_panic(|| (hooks.final_paths_made)(FinalRel(level, output)));
        }
    }
}
