//! MongoDB's ObjectId as a native PostgreSQL type.
//!
//! `sql/objectid.sql` declares, [`pg`] converts, [`id`] knows the value, and [`decide`] knows what
//! the planner may conclude about it.

// Nothing here may use Rust's heap or have a destructor: `pg::server` says why.
#![cfg_attr(not(test), no_std)]

#[cfg(all(feature = "pgrx-for-19", not(test)))]
extern crate pgrx_for_19 as pgrx;

pub mod decide;
pub mod id;
// A test binary has no server to link against; the SQL tests cover this module.
#[cfg(not(test))]
mod pg;
