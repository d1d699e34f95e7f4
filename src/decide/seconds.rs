//! The statistics of a column's times, from those of its ids.

use super::distribution::{Distribution, IDS_IN_A_SECOND};
use crate::id::ObjectId;

/// The seconds that `ANALYZE` would find common, each with a share of the rows. A second can come
/// more than once, and then has all its shares.
pub fn common(ids: &Distribution) -> impl Iterator<Item = (u32, f64)> {
    let of_common_ids = ids.common.iter().map(|&(id, share)| (id.seconds(), share));
    let others = 1.0 - ids.null_fraction - ids.common.iter().map(|&(_, share)| share).sum::<f64>();
    let per_edge = others.max(0.0) / ids.histogram.len() as f64;
    // Ids that are all different can still crowd into one second, which then fills buckets.
    let crowded = edges_by_second(ids).filter(|edges| edges.len() > 1);
    of_common_ids
        .chain(crowded.map(move |edges| (edges[0].seconds(), per_edge * edges.len() as f64)))
}

pub fn histogram(ids: &Distribution) -> impl Iterator<Item = u32> {
    edges_by_second(ids).filter(|edges| edges.len() == 1).map(|edges| edges[0].seconds())
}

/// How many distinct seconds there are, beside the common ones.
pub fn rare(ids: &Distribution) -> f64 {
    // A bucket has no more times than its ids can fill, or than it has seconds.
    let most = (ids.distinct - ids.common.len() as f64).max(0.0) / IDS_IN_A_SECOND;
    let per_bucket = most / (ids.histogram.len().max(2) - 1) as f64;
    let widths = histogram(ids).zip(histogram(ids).skip(1)).map(|(start, end)| end.abs_diff(start));
    match ids.histogram {
        [] => most,
        _ => widths.map(|width| f64::from(width).min(per_bucket)).sum(),
    }
}

fn edges_by_second<'a>(ids: &Distribution<'a>) -> impl Iterator<Item = &'a [ObjectId]> + use<'a> {
    ids.histogram.chunk_by(|a, b| a.seconds() == b.seconds())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::time::first_id_of;

    fn ids(distinct: f64, edges: &[u32]) -> Distribution<'static> {
        let histogram = edges.iter().copied().map(first_id_of).collect::<Vec<_>>().leak();
        Distribution { null_fraction: 0.0, distinct, common: &[], histogram, least_open_share: 0.0 }
    }

    #[test]
    fn a_bucket_has_as_many_times_as_its_ids_fill_or_it_has_seconds() {
        assert_eq!(rare(&ids(3200.0, &[0, 10, 5000])), 10.0 + 1000.0);
    }

    #[test]
    fn a_second_that_fills_buckets_is_a_common_value() {
        let crowded = ids(1e6, &[7, 900, 900, 900]);
        assert_eq!(common(&crowded).collect::<Vec<_>>(), [(900, 0.75)]);
        assert_eq!(histogram(&crowded).collect::<Vec<_>>(), [7]);
        assert_eq!(rare(&crowded), 0.0);
    }
}
