//! This process's generator, with the operating system's seed and clock.

use super::fields::{id_seconds, time_out_of_range};
use super::fmgr::{Error, Result};
use super::server::PerBackend;
use crate::id::ObjectId;
use crate::id::generator::Generator;
use crate::id::time::Instant;
use core::cell::Cell;
use pgrx::PgSqlErrorCode::ERRCODE_INTERNAL_ERROR;
use rand::TryRngCore;
use rand::rngs::OsRng;

/// The coarse clock lags by a timer tick or two, each 10 ms at most. Until this late in its second,
/// the precise clock is therefore in the same second.
const COARSE_CLOCK_TRUSTED_NANOS: i64 = 900_000_000;

#[cfg(target_os = "linux")]
const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_REALTIME_COARSE;
/// macOS has no coarse clock, so the precise one stands in.
#[cfg(not(target_os = "linux"))]
const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_REALTIME;

/// Seeded on first use, never at load: a preloaded library is forked into every backend.
static GENERATOR: PerBackend<Cell<Option<Generator>>> = PerBackend::new(Cell::new(None));

sql_functions! {
    fn objectid_generate() -> Result<ObjectId> {
        let now = clock_seconds().try_into().map_err(|_| clock_out_of_range())?;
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

/// Seconds since 1970. The precise clock would be most of an id's cost, but the coarse one alone
/// could date an id to the second before its transaction began.
#[inline(always)]
fn clock_seconds() -> i64 {
    let read = |clock: libc::clockid_t| {
        let mut time = libc::timespec { tv_sec: -1, tv_nsec: 0 };
        // SAFETY: `time` is writable. A failure leaves it before 1970, which is an error.
        unsafe { libc::clock_gettime(clock, &mut time) };
        time
    };
    match read(COARSE_CLOCK) {
        coarse if coarse.tv_nsec < COARSE_CLOCK_TRUSTED_NANOS => coarse.tv_sec,
        _ => read(libc::CLOCK_REALTIME).tv_sec,
    }
}

#[cold]
fn seeded_generator() -> Result<Generator> {
    OsRng.try_next_u64().map(Generator::new).map_err(|cause| {
        Error::new(
            ERRCODE_INTERNAL_ERROR,
            text!(
                "could not seed the objectid generator: OS error {}",
                cause.raw_os_error().unwrap_or(0)
            ),
        )
    })
}

#[cold]
fn clock_out_of_range() -> Error {
    time_out_of_range(b"the system clock")
}
