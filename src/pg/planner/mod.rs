//! Makes `objectid_timestamp(id)` plan like an indexed `timestamptz` column.
//!
//! `hook` finds a table's conditions, `condition` and `union` recognise those about time, and
//! `rewrite` turns them into calls of `bounds` and `recheck`. `estimate` counts the rows between
//! bounds, with `siblings`. All of them reach PostgreSQL's structures through `server`.

mod bounds;
mod condition;
mod estimate;
mod hook;
mod recheck;
mod rewrite;
mod server;
mod siblings;
mod union;

pub use hook::install;
