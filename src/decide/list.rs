//! A list of times that is not known until the query runs.
//!
//! A plan has a fixed number of index scans, so the times are shared out among them. Cutting at the
//! widest gaps leaves the fewest ids between the times of one scan.

use crate::id::time::Instant;
use std::cmp::Reverse;

/// How many scans a plan gets for such a list.
pub const PARTS: i32 = 16;

/// The first and last time of one part, counted from 0; `None` if there are not that many times.
/// `allow_cancel` is called all along, because a list can have millions of times.
pub fn part(
    mut times: Vec<Instant>,
    part: usize,
    parts: usize,
    allow_cancel: impl Fn(),
) -> Option<(Instant, Instant)> {
    times.sort_unstable_by_key(|time| {
        allow_cancel();
        time.0
    });
    times.dedup();
    let mut starts: Vec<usize> = (1..times.len()).collect();
    let cuts = parts.checked_sub(1)?;
    if cuts < starts.len() {
        let gap = |&next: &usize| {
            allow_cancel();
            Reverse((times[next].0.abs_diff(times[next - 1].0), next))
        };
        starts.select_nth_unstable_by_key(cuts, gap);
        starts.truncate(cuts);
    }
    starts.extend([0, times.len()]);
    starts.sort_unstable();
    let times = &times[*starts.get(part)?..*starts.get(part + 1)?];
    Some((*times.first()?, *times.last()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(times: &[i64], count: usize) -> Vec<(i64, i64)> {
        let times: Vec<_> = times.iter().copied().map(Instant).collect();
        let found = (0..count + 2).filter_map(|number| part(times.clone(), number, count, || ()));
        found.map(|(first, last)| (first.0, last.0)).collect()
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
