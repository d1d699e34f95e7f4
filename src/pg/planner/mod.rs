//! Makes `objectid_timestamp(id)` plan like an indexed `timestamptz` column, and `id::text` like the
//! id. `README.md` follows a query through these files.
//!
//! Each file uses only those that are named before it here.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod nodes;

mod map;

mod catalog_cache;

mod extension;

mod arguments;

mod clauses;

mod lists;

mod statistics;

mod derive;

mod substitutes;

mod unknown_width;

mod pathkeys;

mod index_paths;

mod pruning;

mod estimates;

mod timescaledb;

use super::fmgr::Call;
use super::server::PerBackend;
use core::cell::Cell;
use nodes::hooks::{self, Hooks, SupportRequest};
use pgrx::pg_sys::Datum;

static ENABLED: PerBackend<Cell<bool>> = PerBackend::new(Cell::new(true));

static HOOKS: Hooks = Hooks {
    rel_opened: |opened| {
        pruning::end_pruning_of_parent(opened.rel());
        statistics::add_hypothetical_index(opened);
        pruning::while_planning(opened);
    },
    needs_statistics: statistics::are_needed,
    statistics: statistics::of_expr,
    scan_paths_made: index_paths::add,
    append_paths_made: |partitioned| {
        pruning::at_startup(partitioned.rel());
        partitioned.add_ordered_appends(pathkeys::of_partitions);
    },
    final_paths_made: |result| {
        result.replace_merge_appends(pathkeys::of_partitions);
        pruning::in_nested_loops(result.root());
    },
    before_hypertables_expand: timescaledb::hide_comparisons,
    before_child_inherits: timescaledb::remove_copies,
};

sql_functions! {
    /// Answers no request. Being asked loads the library in time, and shows that the query has
    /// work for the hooks.
    fn objectid_timestamp_support(request: SupportRequest, call: Call) -> Datum {
        if ENABLED.get() {
            request.mark_query(&call);
        }
        Datum::null()
    }
}

pub fn install() {
    hooks::define_setting(
        c"objectid",
        c"objectid.enable_time_bounds",
        c"Enables the planner's use of the id for conditions on its time or text, and for time order.",
        &ENABLED,
    );
    catalog_cache::watch_catalogs();
    hooks::install(&HOOKS);
}
