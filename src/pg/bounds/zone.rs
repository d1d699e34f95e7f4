//! The server's time zones.

use crate::decide::calendar::{Micros, SECOND};
use crate::decide::zone::Zone;
use crate::id::time::POSTGRES_EPOCH;
use crate::pg::compat;
use crate::pg::memory::joined;
use pgrx::pg_sys;

#[derive(Clone, Copy)]
pub enum ServerZone {
    Rules(Rules),
    Fixed(Micros),
    /// An abbreviation whose meaning has changed, or a zone that counts leap seconds.
    Irregular,
}

/// The server keeps a zone's rules at one address for as long as the process lives.
#[derive(Clone, Copy)]
pub struct Rules(*mut pg_sys::pg_tz);

impl ServerZone {
    pub fn of_session() -> Self {
        // SAFETY: settings change only on this thread.
        Self::Rules(Rules(unsafe { pg_sys::session_timezone }))
    }

    /// As `AT TIME ZONE` reads the name: first as an abbreviation. `None` if it names no zone.
    pub fn named(name: &[u8]) -> Option<Self> {
        let terminated = joined(&[name, b"\0"]);
        // SAFETY: the name has that length, and both copies of it are terminated.
        unsafe {
            let length = name.len() as i32;
            let lower =
                pg!(downcase_truncate_identifier(terminated.as_ptr().cast(), length, false));
            match compat::zone_abbreviation(lower) {
                (pg_sys::TZ | pg_sys::DTZ, offset) => {
                    Some(Self::Fixed(Micros::from(offset) * SECOND))
                }
                (pg_sys::DYNTZ, _) => Some(Self::Irregular),
                _ => {
                    let rules =
                        Some(pg!(pg_tzset(terminated.as_ptr().cast()))).filter(|z| !z.is_null())?;
                    Some(if pg!(pg_tz_acceptable(rules)) {
                        Self::Rules(Rules(rules))
                    } else {
                        Self::Irregular
                    })
                }
            }
        }
    }
}

/// Seconds since 1970, within the thousand years either way for which the rules are asked.
fn unix_seconds(instant: Micros) -> Option<i64> {
    let seconds = instant.div_euclid(SECOND) + Micros::from(POSTGRES_EPOCH);
    (seconds.abs() < 1 << 35).then_some(seconds as i64)
}

impl Zone for ServerZone {
    fn offset(&self, instant: Micros) -> Option<Micros> {
        match *self {
            Self::Rules(Rules(rules)) => {
                // SAFETY: the result is null or a static struct.
                let local = unsafe { pg!(pg_localtime(&unix_seconds(instant)?, rules)).as_ref() }?;
                Some(Micros::from(local.tm_gmtoff) * SECOND)
            }
            Self::Fixed(offset) => Some(offset),
            Self::Irregular => None,
        }
    }

    fn next_change(&self, instant: Micros) -> Option<Micros> {
        let (Self::Rules(Rules(rules)), Some(time)) = (*self, unix_seconds(instant)) else {
            return None;
        };
        let mut change = 0;
        // SAFETY: the five results are writable.
        let found = unsafe {
            pg!(pg_next_dst_boundary(&time, &mut 0, &mut 0, &mut change, &mut 0, &mut 0, rules))
        };
        (found > 0).then(|| Micros::from(change - POSTGRES_EPOCH) * SECOND)
    }
}
