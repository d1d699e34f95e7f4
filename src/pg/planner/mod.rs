//! Makes `objectid_timestamp(id)` plan like an indexed `timestamptz` column, and `id::text` like
//! the id.
//!
//! No written condition is taken away or changed, so the planner keeps every plan that it had. It is
//! offered more, and chooses by cost. Bounds stand beside the conditions only where partitions are pruned.
//!
//! - Recognise: `recognise` and `steps` turn an expression into a plain value.
//! - Decide: `crate::decide` says which bounds on the id follow, and `derive` writes them as
//!   expressions that call `helpers`.
//! - Apply: `paths` offers index scans for the bounds and `order` for the time's order, `partitions`
//!   prunes by the bounds, and `statistics` and `estimate` count rows. `lists` and `guesses` keep
//!   the bounds from costing more than they save, and `indexes` the trials.
//! - `server` has the handles on PostgreSQL's structures.

#![deny(unsafe_code)]

mod derive;
mod estimate;
mod guesses;
mod helpers;
mod indexes;
mod lists;
mod order;
mod partitions;
mod paths;
mod recognise;
#[allow(unsafe_code)]
mod server;
mod statistics;
mod steps;
mod substitution;

use super::fmgr::Call;
use pgrx::pg_sys::Datum;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting};
use server::{Node, Relation, Summary, hooks};

static ENABLED: GucSetting<bool> = GucSetting::<bool>::new(true);

sql_functions! {
    /// Answers no request. Being asked loads the library in time, and shows that the query has
    /// work for the hooks.
    fn objectid_timestamp_support(request: Node, call: Call) -> Datum {
        if ENABLED.get() {
            hooks::note_use(request, &call);
        }
        Datum::null()
    }
}

pub fn install() {
    GucRegistry::define_bool_guc(
        c"objectid.enable_time_bounds",
        c"Enables the planner's use of the id for conditions on its time or text, and for time order.",
        c"",
        &ENABLED,
        GucContext::Userset,
        GucFlags::EXPLAIN,
    );
    hooks::reserve_settings(c"objectid");
    hooks::install::<Ids>();
}

struct Ids;

impl hooks::Hooks for Ids {
    fn table_opened(table: Relation) {
        partitions::end_pruning_of_parent(table);
        if let Some(stand_in) = statistics::add_stand_in(table) {
            partitions::prune_while_planning(table, stand_in);
        }
    }

    fn needs_statistics(table: Relation) -> bool {
        statistics::are_needed(table)
    }

    fn summarize<'p>(table: Relation<'p>, expression: Node<'p>) -> Option<Summary> {
        statistics::summarize(table, expression)
    }

    fn paths_made(relation: Relation) {
        // A partial index on the time can serve a query that mentions only the id.
        let has_work = relation.stand_in().is_some() || relation.indexes().any(|i| !i.is_usable());
        if !has_work || !ENABLED.get() {
            return;
        }
        if relation.is_partitioned() {
            partitions::prune_while_running(relation);
            relation.offer_appends(&order::of_partitions);
        } else if relation.is_scanned() {
            paths::offer(relation);
        }
    }

    fn level_finished(result: Relation) {
        result.replace_merges(&order::of_partitions);
        let partitioned = result.planner.relations().filter(|table| table.is_partitioned());
        partitioned.filter(|table| table.stand_in().is_some()).for_each(partitions::prune_in_loops);
    }
}
