//! Safe handles on the planner's structures. All the planner's `unsafe` is here, and no policy.
//!
//! A handle is a pointer into the query being planned. Its lifetime `'p` is that of the hook or
//! function call that received it, so it cannot be kept, and what it points to is alive. Every
//! `unsafe` block here rests on that.

pub mod arguments;
mod build;
pub mod catalog;
mod constant;
mod extension;
mod family;
pub mod hooks;
mod index;
mod list;
mod memo;
mod merge;
mod node;
mod path;
mod plan_cache;
mod planner;
mod relation;
mod restriction;
mod search;
mod size;
mod stand_in;
mod statistics;
pub mod zone;

pub use constant::Field;
pub use extension::Extension;
pub use index::{Index, SortColumn};
pub use list::List;
pub use node::{Node, Shape};
pub use path::Path;
pub use planner::Planner;
pub use relation::Relation;
pub use search::Search;
pub use stand_in::{StandIn, Summary};
pub use statistics::Variable;
