//! How a list of times is shared out among index scans.
//!
//! A plan has a fixed number of them, so for a list that is long, or not known until the query runs,
//! a scan takes several times. Cutting at the widest gaps leaves the fewest ids between those.

use crate::id::range::IdRange;
use crate::id::time::Instant;
use core::cmp::Reverse;

/// How many scans an unknown list gets, and any other may have.
pub const PARTS: i32 = 16;
/// Each scan takes time and memory to plan and to start, so a table's partitions share this many.
const MAX_SCANS: usize = 1000;
/// The least that a scan costs, in the planner's units: a page of the index and one of the table.
const COST_OF_A_SCAN: f64 = 8.0;

/// How many scans a table, or one of its partitions, may have for a list.
#[derive(Clone, Copy)]
pub struct Room {
    pub scans: usize,
    /// No more than could beat the plan that it has.
    pub useful_scans: usize,
}

impl Room {
    /// `members` has an item for each part of the table that must plan the same list.
    pub fn new(members: impl Iterator, cost_to_beat: Option<f64>) -> Self {
        let least = PARTS as usize;
        let scans = (MAX_SCANS / members.take(MAX_SCANS / least).count().max(1)).max(least);
        let useful = cost_to_beat.map_or(scans, |cost| (cost / COST_OF_A_SCAN) as usize);
        Self { scans, useful_scans: useful.clamp(least, scans) }
    }
}

/// In order, and without repeats.
#[derive(Clone, Debug)]
pub struct SortedTimes(Vec<Instant>);

impl SortedTimes {
    /// Leaves out those before or after the times of `ids`. `allow_cancel` is called all along,
    /// because a list can have millions of times.
    pub fn new(
        times: impl Iterator<Item = Instant>,
        ids: IdRange,
        allow_cancel: impl Fn(),
    ) -> Self {
        let span = Instant::of(&ids.lower).0..=Instant::of(&ids.upper).0;
        let mut times: Vec<_> = times.filter(|time| span.contains(&time.0)).collect();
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
    use crate::id::time::{first_id_of, last_id_of};

    fn parts(times: &[i64], count: usize) -> Vec<(i64, i64)> {
        let times = SortedTimes::new(times.iter().copied().map(Instant), IdRange::ALL, || ());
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
        let times = [101, 1, -900, 3, 100, 2];
        assert_eq!(parts(&times, 3), [(-900, -900), (1, 3), (100, 101)]);
    }

    #[test]
    fn a_second_counts_if_any_of_its_ids_does() {
        let ids = IdRange { lower: last_id_of(5), upper: first_id_of(7) };
        let at = |second| Instant::of(&first_id_of(second));
        let times = SortedTimes::new((0..10).map(at), ids, || ());
        assert_eq!(times.parts(1), [(at(5), at(7))]);
        assert_eq!(parts(&[i64::MIN, i64::MAX], 2), []);
    }

    #[test]
    fn partitions_share_the_scans_and_a_cheap_plan_leaves_use_for_few() {
        let scans = |members| Room::new(0..members, None).useful_scans;
        assert_eq!([0, 1, 10, 62, 3000].map(scans), [1000, 1000, 100, 16, 16]);
        let useful = |cost| Room::new(0..0, Some(cost)).useful_scans;
        assert_eq!([0.0, 400.0, 1e10].map(useful), [16, 50, 1000]);
    }
}
