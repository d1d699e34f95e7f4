//! What the planner may conclude from a condition on an id's time or text, decided without a server.
//!
//! [`condition`] describes what was written, and [`bounds`] says which ids can meet it. The other
//! modules compute those ids when the values are known.

#![forbid(unsafe_code)]

pub mod bounds;
pub mod calendar;
pub mod condition;
pub mod list;
pub mod share;
pub mod step;
pub mod zone;
