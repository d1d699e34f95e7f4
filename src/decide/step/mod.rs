//! What a query does to an id's time before it compares it, and how to undo that.
//!
//! One rule serves every chain of steps: given the span in which a step's result must lie, each
//! step can name a span that holds all such inputs. So for
//! `date_trunc('month', T AT TIME ZONE 'Asia/Tokyo') = '2025-03-01'`, undoing the truncation gives
//! March on the local clock, and undoing the zone gives the instants at which Tokyo had March.

use super::calendar::{DAY, Micros, SECOND, Unit, month_of, start_of_month};
use super::zone::{self, Zone};
use crate::id::time::{Instant, POSTGRES_EPOCH};

/// `Z` is a time zone: at first the expression that names it, and at last its rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<Z> {
    ToLocal(Z),
    FromLocal(Z),
    Truncate(Unit),
    /// Moves back by less than this.
    Lower(Micros),
    Add(Micros),
    AddMonths(i128),
    /// Gives seconds since 1970.
    Epoch,
    Year,
}

/// From the first to the last, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Micros, pub Micros);

/// An `interval`, whose parts are added in this order.
#[derive(Clone, Copy)]
pub struct Interval {
    pub months: i128,
    pub days: i128,
    pub micros: Micros,
}

/// Beyond every date, and so the end of a span that has none.
pub const FAR: Micros = 1 << 70;

impl<Z: Copy> Step<Z> {
    /// `date_trunc`, on an instant if there is a zone.
    pub fn truncation(unit: Unit, zone: Option<Z>) -> Vec<Self> {
        match (zone, unit.part_of_day()) {
            (None, _) => vec![Self::Truncate(unit)],
            // PostgreSQL keeps the offset for these, even if the clocks changed meanwhile.
            (Some(_), Some(length)) => vec![Self::Lower(length)],
            (Some(_), None) => Self::Truncate(unit).on_clock_of(zone),
        }
    }

    /// `+ interval`, on an instant if there is a zone.
    pub fn addition(Interval { months, days, micros }: Interval, zone: Option<Z>) -> Vec<Self> {
        let parts = [
            (months, Self::AddMonths(months), zone),
            (days, Self::Add(days * DAY), zone),
            (micros, Self::Add(micros), None),
        ];
        let given = parts.into_iter().filter(|&(amount, ..)| amount != 0);
        given.flat_map(|(_, step, zone)| step.on_clock_of(zone)).collect()
    }

    pub fn on_clock_of(self, zone: Option<Z>) -> Vec<Self> {
        zone.map_or(vec![self], |zone| vec![Self::ToLocal(zone), self, Self::FromLocal(zone)])
    }
}

impl<Z> Step<Z> {
    /// Whether the steps turn an instant into a local time.
    pub fn end_on_a_clock(steps: &[Self]) -> bool {
        let last = steps.iter().rfind(|step| matches!(step, Self::ToLocal(_) | Self::FromLocal(_)));
        matches!(last, Some(Self::ToLocal(_)))
    }

    /// About how long a span is read to find the times that give one result.
    pub fn window(steps: &[Self], is_irregular: impl Fn(&Z) -> bool) -> Micros {
        let length = |unit: Unit| unit.around(0).1 - unit.around(0).0;
        let widths = steps.iter().map(|step| match step {
            Self::Truncate(unit) => length(*unit),
            Self::Lower(micros) => *micros,
            Self::Year => length(Unit::Year),
            Self::ToLocal(zone) | Self::FromLocal(zone) if is_irregular(zone) => {
                2 * zone::MAX_OFFSET
            }
            _ => SECOND,
        });
        widths.fold(SECOND, Micros::max)
    }

    /// The name and the argument by which a plan carries the step; `Err` holds a zone.
    pub fn words(&self) -> (&'static str, Result<String, &Z>) {
        match self {
            Self::ToLocal(zone) => ("to local", Err(zone)),
            Self::FromLocal(zone) => ("from local", Err(zone)),
            Self::Truncate(unit) => ("truncate", Ok(Unit::NAMES[*unit as usize].1.into())),
            Self::Lower(micros) => ("lower", Ok(micros.to_string())),
            Self::Add(micros) => ("add", Ok(micros.to_string())),
            Self::AddMonths(months) => ("add months", Ok(months.to_string())),
            Self::Epoch => ("extract", Ok("epoch".into())),
            Self::Year => ("extract", Ok("year".into())),
        }
    }

    /// The inverse of `words`.
    pub fn from_words(name: &[u8], argument: &[u8], zone: impl Fn(&[u8]) -> Z) -> Option<Self> {
        let number = |limit: i128| {
            str::from_utf8(argument).ok()?.parse().ok().filter(|n| (-limit..=limit).contains(n))
        };
        match (name, argument) {
            (b"to local", _) => Some(Self::ToLocal(zone(argument))),
            (b"from local", _) => Some(Self::FromLocal(zone(argument))),
            (b"truncate", _) => {
                let unit = Unit::NAMES.iter().find(|(_, name)| name.as_bytes() == argument)?;
                Some(Self::Truncate(unit.0))
            }
            (b"lower", _) => number(DAY).map(Self::Lower),
            (b"add", _) => number(FAR).map(Self::Add),
            (b"add months", _) => number(1 << 32).map(Self::AddMonths),
            (b"extract", b"epoch") => Some(Self::Epoch),
            (b"extract", b"year") => Some(Self::Year),
            _ => None,
        }
    }
}

impl<Z: Zone> Step<Z> {
    /// A span that holds every input whose result lies in the given one.
    fn undo(&self, Span(first, last): Span) -> Span {
        match self {
            Self::ToLocal(zone) => {
                Span(zone::first_instant_from(first, zone), zone::last_instant_until(last, zone))
            }
            Self::FromLocal(zone) => Span(
                first + zone::offsets_near(first, zone).0,
                last + zone::offsets_near(last, zone).1,
            ),
            Self::Truncate(unit) => Span(unit.around(first - 1).1, unit.around(last).1 - 1),
            Self::Lower(length) => Span(first, last + length - 1),
            Self::Add(micros) => Span(first - micros, last - micros),
            Self::AddMonths(months) => {
                // A month after 28 to 31 January is the last of February, at any time of day.
                let source = |time: Micros| {
                    let (month, source) = (month_of(time), month_of(time) - months);
                    let (start, next) = (start_of_month(source), start_of_month(source + 1));
                    let same_day = (start + time - start_of_month(month)).min(next - 1);
                    let is_last_day = time >= start_of_month(month + 1) - DAY;
                    (same_day, if is_last_day { next - 1 } else { same_day })
                };
                Span(source(first).0, source(last).1)
            }
            Self::Epoch => {
                // The seconds may have a fraction, which a span of whole numbers leaves out.
                let time = |seconds: i128| (seconds - i128::from(POSTGRES_EPOCH)) * SECOND;
                Span(time(first - 1) + 1, time(last + 1) - 1)
            }
            Self::Year => {
                // The year before 1 is called -1.
                let start = |year: i128| start_of_month((year - 2000) * 12);
                Span(start(first), start(last + 1 + i128::from(last < 0)) - 1)
            }
        }
    }
}

impl Span {
    /// The values above one that lies from `floor` to `ceiling`, or equal to it if `inclusive`.
    pub fn above((floor, ceiling): (i128, i128), inclusive: bool) -> Self {
        Self(if inclusive { ceiling } else { floor + 1 }, FAR)
    }

    pub fn below((floor, ceiling): (i128, i128), inclusive: bool) -> Self {
        Self(-FAR, if inclusive { floor } else { ceiling - 1 })
    }

    /// The first and the last instant that the steps can take into this span.
    pub fn before(self, steps: &[Step<impl Zone>]) -> (Instant, Instant) {
        let near = |Self(first, last)| Self(first.clamp(-FAR, FAR), last.clamp(-FAR, FAR));
        let Self(first, last) = steps.iter().rfold(near(self), |span, step| near(step.undo(span)));
        let instant = |time: Micros| Instant(time.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        (instant(first), instant(last))
    }
}

#[cfg(test)]
mod tests;
