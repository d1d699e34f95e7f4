//! The extension's own text forms of an id, so that a string is an id here exactly if it is there.

#![allow(dead_code, unused_imports, clippy::wrong_self_convention)]

#[path = "../../src/id/text/mod.rs"]
pub mod text;
#[path = "../../src/id/value.rs"]
mod value;

pub use value::ObjectId;
