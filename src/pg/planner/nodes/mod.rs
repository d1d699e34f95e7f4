//! Typed handles on the planner's structures: all of the planner's `unsafe`, and none of its policy.
//!
//! A handle is a pointer into the query being planned. Its lifetime `'p` is that of the hook or
//! function call that received it, so it cannot be kept, and what it points to is alive. Every `unsafe`
//! block here rests on that, so no safe function may return a handle unless it is given one. Paths are
//! the exception to being alive, because `add_path` frees some: see [`Path`].
//!
//! Each file uses only those that are named before it here.

#[macro_use]
mod node;

mod list;

pub mod catalog;

mod expr;

mod makefuncs;

mod planner_info;

mod restrictinfo;

mod index;

mod rel;

mod appendrel;

mod vardata;

mod pg_statistic;

mod hypothetical;

mod temporary_quals;

mod pathkeys;

mod scan_rel;

mod path;

mod merge_append;

pub mod hypertable;

pub mod hooks;

pub use expr::{Expr, Shape};
pub use hypothetical::OpenedRel;
pub use index::{Index, SortColumn};
pub use list::List;
pub use node::Handle;
pub use path::{IndexScan, Path};
pub use pathkeys::PathKey;
pub use pg_statistic::Statistics;
pub use planner_info::PlannerInfo;
pub use rel::Rel;
pub use restrictinfo::{Clause, Parts, RestrictInfo};
pub use scan_rel::ScanRel;
pub use vardata::VariableStatData;
