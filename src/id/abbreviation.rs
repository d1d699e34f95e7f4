//! Eight-byte sort keys for twelve-byte ids.
//!
//! The first eight bytes would do for ids made seconds apart, but all the ids of one process and
//! second share them, and a bulk load is just that. So a key is the seconds, the first random byte
//! and the counter. Leaving out the other four random bytes keeps the order only among ids that
//! agree on them, so each first byte has an *owner*: the four bytes first seen with it. Other ids
//! get the lowest or highest counter, as they sort below or above the owner's, and are told apart
//! by the full comparison.

use super::ObjectId;

const SLOT_BITS: u32 = 14;
const SLOTS: usize = 1 << SLOT_BITS;
/// Fewer rows say too little about the rest of the input.
const MIN_ROWS: u32 = 10_000;
/// At this many rows a key, ties make up about half of a large sort's comparisons.
const MAX_ROWS_PER_KEY: f64 = 2000.0;

/// The state of one sort. Keys from different ones cannot be compared.
pub struct Abbreviator {
    owners: [Option<u32>; 256],
    /// A bit for each hash of a key, to count distinct keys at one multiplication a row.
    seen: [u64; SLOTS / 64],
}

impl Default for Abbreviator {
    fn default() -> Self {
        Self { owners: [None; 256], seen: [0; SLOTS / 64] }
    }
}

impl Abbreviator {
    /// A lower id never has a higher key, and equal ids have equal keys.
    pub fn key(&mut self, id: &ObjectId) -> u64 {
        let [first, rest @ ..] = id.random();
        let rest = u32::from_be_bytes(rest);
        let owner = *self.owners[usize::from(first)].get_or_insert(rest);
        let from_owner =
            (i64::from(rest) - i64::from(owner)).signum() << 24 | i64::from(id.counter());
        let counter = from_owner.clamp(0, ObjectId::MAX_COUNTER.into()) as u64;
        let key = u64::from(id.seconds()) << 32 | u64::from(first) << 24 | counter;

        // Fibonacci hashing: the product's top bits depend on all of the key's.
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize;
        self.seen[slot / 64] |= 1 << (slot % 64);
        key
    }

    /// Whether so many keys tie that the sort is faster without them.
    pub fn should_abort(&self, rows: u32) -> bool {
        rows >= MIN_ROWS && f64::from(rows) > self.distinct_keys() * MAX_ROWS_PER_KEY
    }

    /// Linear counting; infinite once every slot is hit.
    fn distinct_keys(&self) -> f64 {
        let empty: u32 = self.seen.iter().map(|word| word.count_zeros()).sum();
        SLOTS as f64 * (SLOTS as f64 / f64::from(empty)).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::seeded;
    use rand::Rng;
    use rand::seq::IndexedRandom;

    fn after(ids: impl Iterator<Item = ObjectId>) -> Abbreviator {
        let mut abbreviator = Abbreviator::default();
        ids.for_each(|id| _ = abbreviator.key(&id));
        abbreviator
    }

    #[test]
    fn keys_never_contradict_the_order_of_ids() {
        let mut rng = seeded();
        for _ in 0..300 {
            // Few byte values, so that ids often agree on any run of bytes.
            let values = [0, 0xff, rng.random()];
            let values = &values[..rng.random_range(2..=3)];
            let mut abbreviator = Abbreviator::default();
            let mut keyed: Vec<_> = (0..3000)
                .map(|_| ObjectId(core::array::from_fn(|_| *values.choose(&mut rng).unwrap())))
                .map(|id| (id, abbreviator.key(&id)))
                .collect();
            keyed.sort_by_key(|&(id, _)| id);
            assert!(keyed.is_sorted_by_key(|&(_, key)| key));
            assert!(keyed.iter().all(|(id, key)| abbreviator.key(id) == *key));
        }
    }

    #[test]
    fn a_burst_from_a_few_processes_has_distinct_keys() {
        let mut abbreviator = Abbreviator::default();
        let keys: std::collections::HashSet<_> = (0..8000)
            .map(|n| ObjectId::from_parts(7, [n as u8 % 8 * 30; 5], n / 8).unwrap())
            .map(|id| abbreviator.key(&id))
            .collect();
        assert_eq!(keys.len(), 8000);
    }

    #[test]
    fn aborts_only_when_keys_are_few_and_rows_are_many() {
        let spread = |count| after((0..count).map(|n| ObjectId::new(1_700_000_000 + n, 0xabcd)));
        assert!(spread(32).should_abort(1_000_000));
        assert!(!spread(1).should_abort(1000));
        assert!(!spread(5000).should_abort(1_000_000));
        assert!(!spread(1_000_000).should_abort(u32::MAX));
        assert!(after((0..50_000).map(|n| ObjectId::new(7, n << 24))).should_abort(50_000));
    }
}
