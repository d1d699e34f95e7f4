//! From the census of a collection to its tables, indexes and mapping. No I/O.

pub mod census;
pub mod columns;
pub mod draft;
pub mod foreign_keys;
mod index_options;
pub mod indexes;
mod keys;
pub mod mapping;
pub mod names;
pub mod tables;
mod walk;
