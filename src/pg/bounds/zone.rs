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

impl Zone for ServerZone {
    fn offset(&self, instant: Micros) -> Option<(Micros, Micros)> {
        match *self {
            Self::Rules(rules) => rules.offset(instant),
            Self::Fixed(offset) => Some((offset, Micros::MAX)),
            Self::Irregular => None,
        }
    }
}

impl Rules {
    /// The server finds a local time with `pg_localtime`, and an instant with `pg_next_dst_boundary`.
    /// Where they disagree, as they do if two changes fall on one instant, the offset is not known.
    /// Nor is it asked for beyond a thousand years from 1970.
    fn offset(self, instant: Micros) -> Option<(Micros, Micros)> {
        let seconds = instant.div_euclid(SECOND) + Micros::from(POSTGRES_EPOCH);
        let time = i64::try_from(seconds).ok().filter(|time| time.unsigned_abs() < 1 << 35)?;
        let (mut before, mut change, mut after) = (0, 0, 0);
        // SAFETY: the five results are writable, and a local time is null or a static struct.
        unsafe {
            let (a, b, c) = (&raw mut before, &raw mut change, &raw mut after);
            let changes = pg!(pg_next_dst_boundary(&time, a, &mut 0, b, c, &mut 0, self.0)) > 0;
            let offset = |time| Some(pg!(pg_localtime(&time, self.0)).as_ref()?.tm_gmtoff);
            let agrees = offset(time)? == before && (!changes || offset(change)? == after);
            let change = changes.then(|| Micros::from(change - POSTGRES_EPOCH) * SECOND);
            agrees.then_some((Micros::from(before) * SECOND, change.unwrap_or(Micros::MAX)))
        }
    }
}
