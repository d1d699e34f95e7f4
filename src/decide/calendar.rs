//! The Gregorian calendar, on a clock without a time zone.

/// Microseconds since 2000-01-01. Wide enough that no date or interval makes a sum overflow.
pub type Micros = i128;

pub const SECOND: Micros = 1_000_000;
pub const DAY: Micros = 86_400 * SECOND;

/// Equal parts of the calendar, as `date_trunc` knows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
}

/// A unit's length, and where one of them starts.
enum Grid {
    Micros { length: Micros, start: Micros },
    Months { length: i128, start: i128 },
}

impl Unit {
    /// The length of a unit that is shorter than a day.
    pub fn part_of_day(self) -> Option<Micros> {
        match self.grid() {
            Grid::Micros { length, .. } if length < DAY => Some(length),
            _ => None,
        }
    }

    /// The start of the unit that holds `time`, and the start of the next.
    pub fn around(self, time: Micros) -> (Micros, Micros) {
        let floor = |value: i128, length, start: i128| value - (value - start).rem_euclid(length);
        match self.grid() {
            Grid::Micros { length, start } => {
                let first = floor(time, length, start);
                (first, first + length)
            }
            Grid::Months { length, start } => {
                let first = floor(month_of(time), length, start);
                (start_of_month(first), start_of_month(first + length))
            }
        }
    }

    fn grid(self) -> Grid {
        let even = |length| Grid::Micros { length, start: 0 };
        let months = |length| Grid::Months { length, start: 0 };
        match self {
            Self::Microsecond => even(1),
            Self::Millisecond => even(1000),
            Self::Second => even(SECOND),
            Self::Minute => even(60 * SECOND),
            Self::Hour => even(3600 * SECOND),
            Self::Day => even(DAY),
            // 2000-01-03 was a Monday.
            Self::Week => Grid::Micros { length: 7 * DAY, start: 2 * DAY },
            Self::Month => months(1),
            Self::Quarter => months(3),
            Self::Year => months(12),
            Self::Decade => months(120),
            // These two start in 2001.
            Self::Century => Grid::Months { length: 1200, start: 12 },
            Self::Millennium => Grid::Months { length: 12_000, start: 12 },
        }
    }
}

/// Months count from January 2000.
pub fn start_of_month(month: i128) -> Micros {
    // In a year that starts in March the leap day comes last, and five months have 153 days.
    let (year, month) = ((month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    const JANUARY_AND_FEBRUARY_2000: i128 = 60;
    (JANUARY_AND_FEBRUARY_2000 + 365 * year + leap_days + (153 * month + 2) / 5) * DAY
}

pub fn month_of(time: Micros) -> i128 {
    // 400 years have 4,800 months and 146,097 days, and no month strays far from that average.
    let guess = (time.div_euclid(DAY) * 4800).div_euclid(146_097);
    guess + i128::from(start_of_month(guess + 1) <= time) - i128::from(start_of_month(guess) > time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn months_follow_each_other_by_their_lengths() {
        assert_eq!(start_of_month(0), 0);
        for month in -30_000..30_000_i128 {
            let year = 2000 + month.div_euclid(12);
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let lengths = [31, 28 + i128::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
            let (start, next) = (start_of_month(month), start_of_month(month + 1));
            assert_eq!(next - start, lengths[month.rem_euclid(12) as usize] * DAY);
            assert_eq!([month_of(start), month_of(next - 1)], [month; 2]);
        }
    }

    #[test]
    fn units_start_where_date_trunc_puts_them() {
        let date = |year: i128, month: i128, day: i128| {
            start_of_month((year - 2000) * 12 + month - 1) + (day - 1) * DAY
        };
        let start = |unit: Unit| unit.around(date(2000, 8, 17) + 1).0;
        assert_eq!(start(Unit::Week), date(2000, 8, 14));
        assert_eq!(start(Unit::Quarter), date(2000, 7, 1));
        assert_eq!(start(Unit::Decade), date(2000, 1, 1));
        assert_eq!(start(Unit::Century), date(1901, 1, 1));
        assert_eq!(start(Unit::Millennium), date(1001, 1, 1));
    }
}
