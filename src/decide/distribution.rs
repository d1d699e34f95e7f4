//! What share of a column's rows lies in a range of ids, going by its statistics.

use crate::id::ObjectId;
use crate::id::range::IdRange;
use crate::id::time::{first_id_of, last_id_of};

/// The fewest ids that a second is expected to have, if it has any. Ids come in bursts that no
/// histogram shows, and for a single row the planner repeats a whole scan without a second thought.
pub const IDS_IN_A_SECOND: f64 = 1.6;

/// A column as `ANALYZE` describes it.
#[derive(Debug)]
pub struct Distribution<'a> {
    pub null_fraction: f64,
    pub distinct: f64,
    /// The most common values, each with its share of the rows.
    pub common: &'a [(ObjectId, f64)],
    /// Ascending ids that cut the other values into equally full buckets.
    pub histogram: &'a [ObjectId],
    /// The least share of the histogram that a one-sided range is believed to hold.
    pub least_open_share: f64,
}

impl Distribution<'_> {
    pub fn fraction(&self, range: IdRange) -> f64 {
        let share = |range: IdRange| -> f64 {
            self.common.iter().filter(|(id, _)| range.contains(*id)).map(|(_, share)| share).sum()
        };
        let others = (1.0 - self.null_fraction - share(IdRange::ALL)).max(0.0);
        (share(range) + others * self.histogram_share(range)).clamp(0.0, 1.0)
    }

    /// The usual share of the rows that lie in so many seconds around one of them.
    pub fn share_of_window(&self, seconds: u32) -> Option<f64> {
        let around = |id: &ObjectId| {
            let first = id.seconds().saturating_sub(seconds / 2);
            let last = first.saturating_add(seconds.saturating_sub(1));
            self.fraction(IdRange { lower: first_id_of(first), upper: last_id_of(last) })
        };
        let samples = self.histogram.iter().step_by(10).map(around);
        let count = samples.len();
        (count > 0).then(|| samples.sum::<f64>() / count as f64)
    }

    fn histogram_share(&self, range: IdRange) -> f64 {
        let open_ends = [range.lower == ObjectId::MIN, range.upper == ObjectId::MAX];
        let &[lower, .., upper] = self.histogram else {
            // With nothing to go by, each limit halves the rows.
            return open_ends.map(|open| if open { 1.0 } else { 0.5 }).iter().product();
        };
        let mut share = self.below(range.upper.number() + 1) - self.below(range.lower.number());
        if range.intersection(IdRange { lower, upper }).is_some() {
            // However narrow, the range is taken to hit a value, as an equality would.
            let values = if range.width() >= u64::MAX.into() { IDS_IN_A_SECOND } else { 1.0 };
            share = share.max(values / (self.distinct - self.common.len() as f64).max(values));
        }
        if open_ends.contains(&true) { share.max(self.least_open_share) } else { share }
    }

    /// The share of the histogram below an id, interpolating in its bucket. Ids start with their
    /// time, so this is the interpolation that a `timestamptz` column gets.
    fn below(&self, number: u128) -> f64 {
        let edges = &self.histogram;
        let above = edges.partition_point(|edge| edge.number() < number);
        if above == 0 || above == edges.len() {
            return if above == 0 { 0.0 } else { 1.0 };
        }
        let (start, end) = (edges[above - 1].number(), edges[above].number());
        let within = number.abs_diff(start) as f64 / end.abs_diff(start).max(1) as f64;
        ((above - 1) as f64 + within) / (edges.len() - 1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(edges: &[u32]) -> Distribution<'static> {
        Distribution {
            null_fraction: 0.0,
            distinct: 1e6,
            common: &[],
            histogram: edges.iter().map(|&seconds| first_id_of(seconds)).collect::<Vec<_>>().leak(),
            least_open_share: 1e-4,
        }
    }

    #[track_caller]
    fn assert_fraction(column: &Distribution, first: u32, last: u32, expected: f64) {
        let found = column.fraction(IdRange { lower: first_id_of(first), upper: last_id_of(last) });
        assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
    }

    #[test]
    fn interpolates_in_each_bucket_at_its_own_density() {
        let skewed = column(&[1000, 2000, 2100]);
        assert_fraction(&skewed, 1100, 1109, 0.005);
        assert_fraction(&skewed, 2010, 2019, 0.05);
        assert_fraction(&skewed, 1990, 2009, 0.055);
    }

    #[test]
    fn a_window_holds_its_part_of_the_span() {
        let even = column(&(0..=100).map(|edge| 1000 + edge * 100).collect::<Vec<_>>());
        assert!((0.09..0.1).contains(&even.share_of_window(1000).unwrap()));
        assert_eq!(even.share_of_window(u32::MAX), Some(1.0));
        assert_eq!(column(&[]).share_of_window(1), None);
    }

    #[test]
    fn nulls_never_match_and_common_values_count_whole() {
        let common = &[(first_id_of(1500), 0.25)];
        let mixed = Distribution { null_fraction: 0.5, common, ..column(&[1000, 2000]) };
        assert_fraction(&mixed, 1000, 1099, 0.025);
        assert_fraction(&mixed, 1500, 1599, 0.275);
        assert_fraction(&mixed, 0, u32::MAX, 0.5);
    }

    #[test]
    fn beyond_the_histogram_only_an_open_range_expects_rows() {
        assert_fraction(&column(&[1000, 2000]), 3000, 4000, 0.0);
        assert_fraction(&column(&[1000, 2000]), 3000, u32::MAX, 1e-4);
    }

    #[test]
    fn a_narrow_range_holds_the_ids_of_a_second() {
        let few = Distribution { distinct: 10.0, ..column(&[1000, 2000]) };
        assert_fraction(&few, 1500, 1500, 0.16);
    }
}
