//! Safe handles on the planner's structures.
//!
//! A handle is a pointer into the query being planned. It is made from a hook's or a function's
//! argument and used only until that returns, so what it points to is alive; every `unsafe` block
//! here rests on that.

pub mod catalog;
mod list;
mod node;
mod planner;
mod relation;
mod request;
mod statistics;
mod structure;
pub mod time;
mod union;

pub use list::List;
pub use node::{Node, Shape};
pub use planner::Planner;
pub use relation::Relation;
pub use request::IndexRequest;
pub use statistics::Variable;
pub use structure::Structure;
