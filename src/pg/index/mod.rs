//! Support functions, one file for each access method.

mod brin;
mod btree;
mod gin;
mod gist;
mod hash;

pub use btree::{STRATEGIES, comparison};
