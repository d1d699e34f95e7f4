//! What the planner may conclude from a condition on an id's time or text, decided without a server.
//!
//! [`condition`] describes what was written, and [`bounds`] says which ids can meet it. [`step`]
//! computes those ids when the values are known, and [`selectivity`] how many rows have them.

#![forbid(unsafe_code)]

pub mod bounds;
pub mod calendar;
pub mod condition;
pub mod distribution;
pub mod list;
pub mod seconds;
pub mod selectivity;
pub mod step;
pub mod zone;
