//! The steps that commands are made of.

pub mod apply;
pub mod comparison;
pub mod load;
pub mod plan_files;
pub mod plan_sql;
pub mod recheck;
pub mod reload;
pub mod replace;
pub mod reread;
pub mod set_up;
pub mod surplus;
pub mod survey;
