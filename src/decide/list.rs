//! A list of times that is long, or not known until the query runs.
//!
//! A plan has a fixed number of index scans, so the times are shared out among them. Cutting at the
//! widest gaps leaves the fewest ids between the times of one scan.

use crate::id::time::Instant;
use std::cmp::Reverse;

/// How many scans a plan gets for such a list.
pub const PARTS: i32 = 16;

/// In order, and without repeats.
#[derive(Clone, Debug)]
pub struct SortedTimes(Vec<Instant>);

impl SortedTimes {
    /// `allow_cancel` is called all along, because a list can have millions of times.
    pub fn new(mut times: Vec<Instant>, allow_cancel: impl Fn()) -> Self {
        times.sort_unstable_by_key(|time| {
            allow_cancel();
            time.0
        });
        times.dedup();
        Self(times)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The first and last time of each part. There are fewer parts if there are fewer times.
    pub fn parts(&self, count: usize) -> Vec<(Instant, Instant)> {
        let (Self(times), Some(cuts)) = (self, count.checked_sub(1)) else { return Vec::new() };
        let mut starts: Vec<usize> = (1..times.len()).collect();
        if cuts < starts.len() {
            let gap = |&next: &usize| Reverse((times[next].0.abs_diff(times[next - 1].0), next));
            starts.select_nth_unstable_by_key(cuts, gap);
            starts.truncate(cuts);
        }
        starts.extend([0, times.len()]);
        starts.sort_unstable();
        starts.dedup();
        starts.windows(2).map(|ends| (times[ends[0]], times[ends[1] - 1])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(times: &[i64], count: usize) -> Vec<(i64, i64)> {
        let times = SortedTimes::new(times.iter().copied().map(Instant).collect(), || ());
        times.parts(count).into_iter().map(|(first, last)| (first.0, last.0)).collect()
    }

    #[test]
    fn few_times_get_a_part_each() {
        assert_eq!(parts(&[9, 1, 9], 4), [(1, 1), (9, 9)]);
        assert_eq!(parts(&[], 4), []);
        assert_eq!(parts(&[1], 0), []);
    }

    #[test]
    fn many_times_are_cut_at_the_widest_gaps() {
        let times = [101, 1, i64::MIN, 3, 100, 2];
        assert_eq!(parts(&times, 3), [(i64::MIN, i64::MIN), (1, 3), (100, 101)]);
    }
}
