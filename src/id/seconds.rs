//! The statistics of a column's times, from those of its ids.

use super::distribution::{Distribution, IDS_IN_A_SECOND};
use std::collections::BTreeMap;

/// What `ANALYZE` would say of the times, which are seconds since 1970.
#[derive(Debug, PartialEq)]
pub struct Seconds {
    pub distinct: f64,
    /// Each with its share of the rows, the most common first.
    pub common: Vec<(u32, f64)>,
    pub histogram: Vec<u32>,
}

impl Seconds {
    pub fn of(ids: &Distribution) -> Self {
        let mut common = BTreeMap::new();
        for (id, share) in &ids.common {
            *common.entry(id.seconds()).or_insert(0.0) += share;
        }
        let edges: Vec<u32> = ids.histogram.iter().map(|id| id.seconds()).collect();
        let others = (1.0 - ids.null_fraction - common.values().sum::<f64>()).max(0.0);
        let mut histogram = Vec::with_capacity(edges.len());
        for run in edges.chunk_by(u32::eq) {
            // Ids that are all different can still crowd into one second, which then fills buckets.
            match run {
                &[edge] => histogram.push(edge),
                _ => {
                    *common.entry(run[0]).or_insert(0.0) +=
                        others * run.len() as f64 / edges.len() as f64;
                }
            }
        }
        // A bucket has no more times than its ids can fill, or than it has seconds.
        let most = (ids.distinct - ids.common.len() as f64).max(0.0) / IDS_IN_A_SECOND;
        let per_bucket = most / (edges.len().max(2) - 1) as f64;
        let widths = histogram.windows(2).map(|pair| f64::from(pair[1].abs_diff(pair[0])));
        let rare = match edges.len() {
            0 => most,
            _ => widths.map(|width| width.min(per_bucket)).sum(),
        };
        let mut common: Vec<_> = common.into_iter().collect();
        common.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self { distinct: (rare + common.len() as f64).max(1.0), common, histogram }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::time::first_id_of;

    fn seconds(distinct: f64, edges: &[u32]) -> Seconds {
        let histogram = edges.iter().copied().map(first_id_of).collect();
        let (null_fraction, least_open_share) = (0.0, 0.0);
        Seconds::of(&Distribution {
            null_fraction,
            distinct,
            common: vec![],
            histogram,
            least_open_share,
        })
    }

    #[test]
    fn a_bucket_has_as_many_times_as_its_ids_fill_or_it_has_seconds() {
        assert_eq!(seconds(3200.0, &[0, 10, 5000]).distinct, 10.0 + 1000.0);
    }

    #[test]
    fn a_second_that_fills_buckets_is_a_common_value() {
        let expected =
            Seconds { distinct: 2.0, common: vec![(900, 0.6), (7, 0.4)], histogram: vec![] };
        assert_eq!(seconds(1e6, &[7, 7, 900, 900, 900]), expected);
    }
}
