//! What a query does to an id's time before it compares it, and how to undo that.
//!
//! One rule serves every chain of steps: given the span in which a step's result must lie, each
//! step can name a span that holds all such inputs. So for
//! `date_trunc('month', T AT TIME ZONE 'Asia/Tokyo') = '2025-03-01'`, undoing the truncation gives
//! March on the local clock, and undoing the zone gives the instants at which Tokyo had March.
//!
//! Every value is a count of millionths: of a second for a time or an interval, and of one for a
//! number. A number can be finer, so a span also holds what is less than a millionth beyond its ends.

use super::calendar::{DAY, Micros, SECOND, Unit, month_of, start_of_month};
use super::zone::{self, Zone};
use crate::id::range::Comparison;
use crate::id::time::Instant;

/// The number one.
pub const ONE: Micros = SECOND;
/// Beyond every value, and so the end of a span that has none.
pub const INFINITY: Micros = 1 << 100;

/// `Z` is a time zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<Z> {
    ToLocal(Z),
    FromLocal(Z),
    /// To the start of a part of the calendar.
    Truncate(Unit),
    /// To a multiple of this positive amount.
    Round(Rounding, Micros),
    /// Moves back by less than this.
    SubtractUpTo(Micros),
    Add(Micros),
    AddMonths(i128),
    Negate,
    /// By a positive factor, as precisely as a `double precision` or better.
    Multiply(f64),
    /// Keeps the order, but may change a value by this share of it.
    Approximate(f64),
    /// From a local time to the number of its year.
    Year,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Down,
    Up,
    /// A tie may go either way.
    Nearest,
    TowardZero,
}

/// From the first to the last, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Micros, pub Micros);

impl<Z: Zone> Step<Z> {
    /// Whether a later time gives a lower result.
    pub fn are_decreasing(steps: &[Self]) -> bool {
        steps.iter().filter(|step| matches!(step, Self::Negate)).count() % 2 == 1
    }

    /// Its window is days wider than the rows that match.
    pub fn has_unknown_offset(&self) -> bool {
        matches!(self, Self::ToLocal(zone) | Self::FromLocal(zone) if zone.offset(0).is_none())
    }

    /// About how many seconds of ids are read to find those that give one result.
    pub fn window(steps: &[Self]) -> u32 {
        let length = |unit: Unit| (unit.around(0).1 - unit.around(0).0) as f64;
        let width = steps.iter().rfold(0.0, |width: f64, step| match step {
            Self::Truncate(unit) => width.max(length(*unit)),
            Self::Round(_, micros) | Self::SubtractUpTo(micros) => width.max(*micros as f64),
            Self::Multiply(factor) => width / factor,
            Self::Year => (width / ONE as f64).max(1.0) * length(Unit::Year),
            _ => width,
        });
        ((width / SECOND as f64) as u32).max(1)
    }

    /// A span that holds every input whose result lies in the given one.
    fn preimage(&self, Span(first, last): Span) -> Span {
        match *self {
            Self::ToLocal(ref zone) => {
                Span(zone::first_instant_from(first, zone), zone::last_instant_until(last, zone))
            }
            Self::FromLocal(ref zone) => Span(
                first + zone::offsets_near(first, zone).0,
                last + zone::offsets_near(last, zone).1,
            ),
            Self::Truncate(unit) => Span(unit.around(first - 1).1, unit.around(last).1 - 1),
            Self::Round(rounding, unit) => {
                let (first, last) =
                    (first + (-first).rem_euclid(unit), last - last.rem_euclid(unit));
                let [below, above] = match rounding {
                    Rounding::Down => [0, unit - 1],
                    Rounding::Up => [unit - 1, 0],
                    Rounding::Nearest => [unit / 2; 2],
                    Rounding::TowardZero => {
                        [first <= 0, last >= 0].map(|b| Micros::from(b) * (unit - 1))
                    }
                };
                Span(first - below, last + above)
            }
            Self::SubtractUpTo(length) => Span(first, last + length - 1),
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
            Self::Negate => Span(-last, -first),
            Self::Multiply(factor) => {
                let divided = |value: Micros| (value as f64 / factor) as Micros;
                // An end so far out may have been clamped, so it stands for anything beyond it too.
                let first = if first < -INFINITY / 2 { -INFINITY } else { divided(first - 1) };
                let last = if last > INFINITY / 2 { INFINITY } else { divided(last + 1) };
                let Span(first, last) = Span(first, last).clamped();
                Span(first - 1, last + 1).widened(1e-14)
            }
            Self::Approximate(share) => Span(first, last).widened(share),
            Self::Year => {
                // Far more years than any type holds, and few enough for the calendar's sums.
                let year = |value: Micros| value.div_euclid(ONE).clamp(-1 << 32, 1 << 32);
                let (first, last) = (year(first + ONE - 1), year(last));
                // The year before 1 is called -1.
                let start = |year: i128| start_of_month((year - 2000) * 12);
                Span(start(first), start(last + 1 + i128::from(last < 0)) - 1)
            }
        }
    }
}

impl Span {
    /// Where a number lies, given the nearest `f64` and whether it is whole. NaN sorts above all.
    pub fn around(nearest: f64, is_whole: bool) -> Self {
        if is_whole && nearest.abs() < 2f64.powi(53) {
            return Self(nearest as Micros * ONE, nearest as Micros * ONE);
        }
        let value = if nearest.is_nan() { INFINITY } else { (nearest * ONE as f64) as Micros };
        let Self(first, last) = Self(value, value).clamped();
        Self(first - 2, last + 2).widened(1e-15)
    }

    /// The values that compare so with one that lies in this span.
    pub fn compared(self, comparison: Comparison) -> Self {
        let step = Micros::from(self.0 == self.1 && !comparison.is_inclusive());
        Self(
            if comparison.has_lower_limit() { self.0 + step } else { -INFINITY },
            if comparison.has_upper_limit() { self.1 - step } else { INFINITY },
        )
    }

    /// The first and the last instant that the steps can take into this span.
    pub fn preimage(self, steps: &[Step<impl Zone>]) -> (Instant, Instant) {
        let Self(first, last) =
            steps.iter().rfold(self.clamped(), |span, step| step.preimage(span).clamped());
        let instant = |time: Micros| Instant(time.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        (instant(first), instant(last))
    }

    fn widened(self, share: f64) -> Self {
        let margin = |value: Micros| (value.abs() as f64 * share) as Micros;
        Self(self.0 - margin(self.0), self.1 + margin(self.1))
    }

    fn clamped(self) -> Self {
        Self(self.0.clamp(-INFINITY, INFINITY), self.1.clamp(-INFINITY, INFINITY))
    }
}

#[cfg(test)]
mod tests;
