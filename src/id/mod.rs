//! The value and everything that can be decided about it without a database.

#![forbid(unsafe_code)]

pub mod abbreviation;
pub mod binary;
pub mod ejson;
pub mod generator;
pub mod range;
pub mod text;
pub mod time;
mod value;

pub use value::{ObjectId, Padding};

/// Seeded random input for the property tests.
#[cfg(test)]
pub(crate) fn seeded() -> rand::rngs::StdRng {
    rand::SeedableRng::seed_from_u64(0x58ce_9d76)
}
