//! Where the rewrite enters the planner.
//!
//! `planner_hook` would miss a connection's first query, which loads the library only once planning
//! has begun. `get_relation_info_hook` runs later: after `objectid_timestamp`'s support function
//! has been looked up, and before conditions are handed out to tables.

use super::rewrite::{Rewrite, Source};
use super::server::{Node, Planner, Relation};
use pgrx::pg_sys::{self, Datum, Oid, PlannerInfo, RelOptInfo};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting};
use std::sync::OnceLock;

static ENABLED: GucSetting<bool> = GucSetting::<bool>::new(true);
static PREVIOUS_HOOK: OnceLock<pg_sys::get_relation_info_hook_type> = OnceLock::new();

sql_functions! {
    /// Answers no request. Being asked loads the library in time, and shows that the query has
    /// work for the hook. The plan should depend on the function anyway, as its call may vanish.
    fn objectid_timestamp_support(request: Node) -> Datum {
        request.record_simplified_function();
        Datum::null()
    }
}

pub fn install() {
    GucRegistry::define_bool_guc(
        c"objectid.enable_time_bounds",
        c"Enables the planner's use of id bounds for conditions on objectid_timestamp().",
        c"",
        &ENABLED,
        GucContext::Userset,
        GucFlags::EXPLAIN,
    );
    // SAFETY: libraries are loaded on the one thread that reads the hook.
    unsafe {
        pg_sys::MarkGUCPrefixReserved(c"objectid".as_ptr());
        PREVIOUS_HOOK
            .get_or_init(|| (&raw mut pg_sys::get_relation_info_hook).replace(Some(on_relation)));
    }
}

unsafe extern "C-unwind" fn on_relation(
    root: *mut PlannerInfo,
    table: Oid,
    is_parent: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the arguments are the planner's. The previous hook runs while this frame has nothing
    // to drop, so its errors pass through unchanged.
    unsafe {
        if let Some(Some(previous)) = PREVIOUS_HOOK.get() {
            previous(root, table, is_parent, rel);
        }
        let planner = Planner::new(root);
        if planner.has_recorded_dependencies() {
            pgrx::pgrx_extern_c_guard(|| {
                if ENABLED.get() {
                    rewrite_conditions(planner, Relation::new(planner, rel));
                }
            });
        }
    }
}

fn rewrite_conditions(planner: Planner, relation: Relation) {
    let rewrite = |relation, source| Rewrite { planner, relation, source };
    relation.add_index_predicates(&|conditions| rewrite(relation, Source::Index).all(conditions));
    if relation.is_named_in_query() {
        let rewrite = rewrite(relation, Source::Query);
        relation.edit_query_conditions(&|conditions| rewrite.all(conditions));
    } else if let Some(union) = relation.enclosing_union() {
        // The hook does not run for a UNION ALL itself, but does for each of its tables, just
        // before the table inherits the union's conditions.
        let rewrite = rewrite(union, Source::Union);
        union.edit_restrictions(|condition, siblings| rewrite.one(condition, siblings));
    }
}
