//! Where the planner calls us.
//!
//! `planner_hook` would miss a connection's first query, which loads the library only once planning
//! has begun. These hooks all run after the query's functions have been looked up.

use super::{List, Node, Planner, Relation, Summary, stand_in};
use crate::pg::compat;
use crate::pg::fmgr::Call;
use pgrx::pg_sys::{self, Oid, PlannerInfo, RelOptInfo, UpperRelationKind};
use pgrx::pgrx_extern_c_guard as guarded;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::sync::OnceLock;

/// In the order in which they run. Each handle is good for one call.
pub trait Hooks {
    /// For each table of a query that asks for an id's time or text, before it has conditions.
    fn table_opened(table: Relation);
    /// Whether the statistics of a table's stand-in are worth making yet.
    fn needs_statistics(table: Relation) -> bool;
    /// For an expression of a table's stand-in, the first time that its statistics are wanted.
    fn summarize<'p>(table: Relation<'p>, expression: Node<'p>) -> Option<Summary>;
    /// For each relation that has indexes or a stand-in, once the planner has made its paths.
    fn paths_made(relation: Relation);
    /// For each level of a query as in `table_opened`, once all its paths are made.
    fn level_finished(result: Relation);
}

/// The hooks of the libraries that were loaded before us.
struct Previous {
    table: compat::TableHook,
    statistics: pg_sys::get_index_stats_hook_type,
    paths: pg_sys::set_rel_pathlist_hook_type,
    level: pg_sys::create_upper_paths_hook_type,
}

static PREVIOUS: OnceLock<Previous> = OnceLock::new();

thread_local! {
    /// How a plan's list of dependencies names our support function.
    static SUPPORT_HASH: Cell<Option<u32>> = const { Cell::new(None) };
}

pub fn install<H: Hooks>() {
    super::memo::watch_catalogs();
    // SAFETY: libraries are loaded on the one thread that reads the hooks.
    PREVIOUS.get_or_init(|| unsafe {
        Previous {
            table: compat::hook_tables::<OnTable<H>>(),
            statistics: (&raw mut pg_sys::get_index_stats_hook).replace(Some(on_statistics::<H>)),
            paths: (&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(on_paths::<H>)),
            level: (&raw mut pg_sys::create_upper_paths_hook).replace(Some(on_level::<H>)),
        }
    });
}

/// Makes a misspelt setting of ours an error.
pub fn reserve_settings(prefix: &CStr) {
    // SAFETY: the server copies the string.
    unsafe { pg_sys::MarkGUCPrefixReserved(prefix.as_ptr()) };
}

/// Notes that a query has work for the hooks, if `request` is the planner's offer to simplify a call.
///
/// The note is a dependency of the plan on the support function. Unlike a flag of ours, that is
/// shared by the levels of one query, and is gone with it however it ends.
pub fn note_use(request: Node, support: &Call) {
    let request = request.read::<pg_sys::SupportRequestSimplify>();
    // SAFETY: an estimate may have no query behind it; the planner itself records dependencies so.
    unsafe {
        let is_planned =
            |root: &*mut PlannerInfo| root.as_ref().is_some_and(|root| !root.glob.is_null());
        let Some(root) = request.map(|request| request.root).filter(is_planned) else { return };
        let function = (*(*support.info()).flinfo).fn_oid;
        let (cache, none) =
            (compat::cache(pg_sys::SysCacheIdentifier::PROCOID), pg_sys::Datum::null());
        SUPPORT_HASH.set(Some(pg_sys::GetSysCacheHashValue(
            cache,
            function.into(),
            none,
            none,
            none,
        )));
        if !has_work(Planner::new(root)) {
            super::plan_cache::watch_plans();
            pg_sys::record_plan_function_dependency(root, function);
        }
    }
}

fn has_work(planner: Planner) -> bool {
    // SAFETY: every query level has the state that all levels share.
    let dependencies = List::new(unsafe { (*(*planner.0).glob).invalItems });
    dependencies.iter().filter_map(Node::read::<pg_sys::PlanInvalItem>).any(|item| {
        item.cacheId == compat::cache(pg_sys::SysCacheIdentifier::PROCOID)
            && Some(item.hashValue) == SUPPORT_HASH.get()
    })
}

// Each previous hook runs while our frame has nothing to drop, so its errors pass through unchanged.

struct OnTable<H>(PhantomData<H>);

impl<H: Hooks> compat::TableListener for OnTable<H> {
    fn previous() -> compat::TableHook {
        PREVIOUS.get().and_then(|hooks| hooks.table)
    }

    unsafe fn opened(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
        // SAFETY: the arguments are the planner's.
        unsafe {
            guarded(|| {
                let planner = Planner::new(root);
                if has_work(planner) {
                    H::table_opened(Relation::new(planner, rel));
                }
            });
        }
    }
}

unsafe extern "C-unwind" fn on_statistics<H: Hooks>(
    root: *mut PlannerInfo,
    index: Oid,
    column: pg_sys::AttrNumber,
    answer: *mut pg_sys::VariableStatData,
) -> bool {
    // SAFETY: the arguments are the planner's. Some callers pass `answer` uninitialised, so it is
    // read only for a stand-in: just `examine_variable` asks about those, and it names the table.
    unsafe {
        let is_answered = index == stand_in::OID
            && guarded(|| {
                let table = Relation::new(Planner::new(root), (*answer).rel);
                let summarize = |expression| H::summarize(table, expression);
                let summarize = H::needs_statistics(table).then_some(summarize);
                let column = column as usize - 1;
                table.stand_in().is_some_and(|ours| ours.answer(column, &mut *answer, summarize))
            });
        let previous = PREVIOUS.get().and_then(|hooks| hooks.statistics);
        is_answered || previous.is_some_and(|previous| previous(root, index, column, answer))
    }
}

unsafe extern "C-unwind" fn on_paths<H: Hooks>(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    position: pg_sys::Index,
    entry: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        // Ours first, so that an extension that wraps or removes paths sees them all.
        if !(*rel).indexlist.is_null() {
            guarded(|| H::paths_made(Relation::new(Planner::new(root), rel)));
        }
        if let Some(previous) = PREVIOUS.get().and_then(|hooks| hooks.paths) {
            previous(root, rel, position, entry);
        }
    }
}

unsafe extern "C-unwind" fn on_level<H: Hooks>(
    root: *mut PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    // SAFETY: the arguments are the planner's.
    unsafe {
        if let Some(previous) = PREVIOUS.get().and_then(|hooks| hooks.level) {
            previous(root, stage, input, output, extra);
        }
        if stage == UpperRelationKind::UPPERREL_FINAL && !(*root).append_rel_list.is_null() {
            guarded(|| {
                let planner = Planner::new(root);
                if has_work(planner) {
                    H::level_finished(Relation::new(planner, output));
                }
            });
        }
    }
}
