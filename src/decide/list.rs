//! How a list of times is shared out among index scans.
//!
//! In a list that is too long to have a scan for each time, a scan takes several. Cutting at the
//! widest gaps leaves the fewest ids between those.

use crate::id::time::Instant;

/// How many scans any list may have.
const MIN_SCANS: usize = 16;
/// Each scan takes time and memory to plan and to start, so a table's partitions share this many.
const MAX_SCANS: usize = 1000;
/// The least that a scan costs, in the planner's units: a page of the index and one of the table.
const COST_OF_A_SCAN: f64 = 8.0;

/// How many scans a table may have for a list. `members` has an item for it, and for each other
/// partition or `UNION ALL` member that must plan the same list.
pub fn scans_for(members: impl Iterator) -> usize {
    (MAX_SCANS / members.take(MAX_SCANS / MIN_SCANS).count().max(1)).max(MIN_SCANS)
}

/// No more than could beat a plan of that cost.
pub fn scans_to_beat(cost: f64) -> usize {
    ((cost / COST_OF_A_SCAN) as usize).max(MIN_SCANS)
}

/// Cuts sorted, distinct times into at most `count` parts, and gives the first and last of each.
pub fn parts(times: &[Instant], count: usize) -> impl Iterator<Item = (Instant, Instant)> {
    let gap = |earlier: &Instant, later: &Instant| later.0.abs_diff(earlier.0);
    let gaps = || times.windows(2).map(|pair| gap(&pair[0], &pair[1]));
    let wider_than = |width| gaps().filter(|&gap| gap > width).count();
    // Bisects for the narrowest gap that is cut, which needs no memory as sorting them would.
    let (mut narrowest, mut at_most) =
        (0, gaps().max().filter(|_| times.len() > count).unwrap_or(0));
    while narrowest < at_most {
        let middle = narrowest.midpoint(at_most);
        if wider_than(middle) < count { at_most = middle } else { narrowest = middle + 1 }
    }
    // Of the gaps that are just that wide, the last ones are cut.
    let mut joined_ties =
        gaps().filter(|&gap| gap >= narrowest).count().saturating_sub(count.saturating_sub(1));
    let is_joined = move |earlier: &Instant, later: &Instant| {
        let is_joined_tie = gap(earlier, later) == narrowest && joined_ties > 0;
        joined_ties -= usize::from(is_joined_tie);
        gap(earlier, later) < narrowest || is_joined_tie
    };
    times.chunk_by(is_joined).map(|part| (part[0], part[part.len() - 1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(times: &[i64], count: usize) -> Vec<(i64, i64)> {
        let times: Vec<_> = times.iter().copied().map(Instant).collect();
        parts(&times, count).map(|(first, last)| (first.0, last.0)).collect()
    }

    #[test]
    fn few_times_get_a_part_each() {
        assert_eq!(cut(&[1, 9], 4), [(1, 1), (9, 9)]);
        assert_eq!(cut(&[], 4), []);
    }

    #[test]
    fn many_times_are_cut_at_the_widest_gaps() {
        assert_eq!(cut(&[-900, 1, 2, 3, 100, 101], 3), [(-900, -900), (1, 3), (100, 101)]);
        assert_eq!(cut(&[0, 2, 4, 6, 50], 3), [(0, 4), (6, 6), (50, 50)]);
    }

    #[test]
    fn partitions_share_the_scans_and_a_cheap_plan_leaves_use_for_few() {
        assert_eq!([0, 1, 10, 62, 3000].map(|n| scans_for(0..n)), [1000, 1000, 100, 16, 16]);
        assert_eq!([0.0, 400.0].map(scans_to_beat), [16, 50]);
    }
}
