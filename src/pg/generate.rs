//! This process's generator, with the operating system's seed and clock.

use super::fields::{id_seconds, time_out_of_range};
use super::fmgr::{Error, Result};
use crate::id::ObjectId;
use crate::id::generator::Generator;
use crate::id::time::Instant;
use pgrx::PgSqlErrorCode::ERRCODE_INTERNAL_ERROR;
use rand::TryRngCore;
use rand::rngs::OsRng;
use std::cell::Cell;

unsafe extern "C" {
    /// The clock behind `clock_timestamp()`. It raises no error, so it needs no guard. A coarser
    /// one is cheaper, but can date an id to the second before its transaction began.
    safe fn GetCurrentTimestamp() -> i64;
}

thread_local! {
    // Seeded on first use, never at load: a preloaded library is forked into every backend.
    static GENERATOR: Cell<Option<Generator>> = const { Cell::new(None) };
}

sql_functions! {
    fn objectid_generate() -> Result<ObjectId> {
        let now = Instant(GetCurrentTimestamp()).id_seconds().ok_or_else(clock_out_of_range)?;
        with_generator(|generator| generator.next(now))
    }

    fn objectid_generate_at(time: Instant) -> Result<ObjectId> {
        let seconds = id_seconds(time)?;
        with_generator(|generator| generator.next_at(seconds))
    }
}

#[inline(always)]
fn with_generator(next: impl FnOnce(&mut Generator) -> Option<ObjectId>) -> Result<ObjectId> {
    let mut generator = GENERATOR.get().map_or_else(seeded_generator, Ok)?;
    let id = next(&mut generator).ok_or_else(clock_out_of_range)?;
    GENERATOR.set(Some(generator));
    Ok(id)
}

#[cold]
fn seeded_generator() -> Result<Generator> {
    OsRng.try_next_u64().map(Generator::new).map_err(|cause| {
        Error::new(
            ERRCODE_INTERNAL_ERROR,
            format!("could not seed the objectid generator: {cause}"),
        )
    })
}

#[cold]
fn clock_out_of_range() -> Error {
    time_out_of_range("the system clock")
}
