//! Whether sorting by the first eight bytes pays.
//!
//! Ids from one process and second share those bytes. Where most comparisons tie on them, each
//! costs a second comparison, and the sort is faster without.

const SLOT_BITS: u32 = 14;
const SLOTS: usize = 1 << SLOT_BITS;
/// Fewer rows say too little about the rest of the input.
const MIN_ROWS: u32 = 10_000;
/// At this many rows a key, ties make up about half of a large sort's comparisons.
const MAX_ROWS_PER_KEY: f64 = 2000.0;

/// Counts distinct keys by the slots that they hit, at one multiplication a row.
pub struct KeyCensus([u64; SLOTS / 64]);

impl Default for KeyCensus {
    fn default() -> Self {
        Self([0; SLOTS / 64])
    }
}

impl KeyCensus {
    pub fn add(&mut self, key: u64) {
        // Fibonacci hashing; the fold lets the high half, the seconds, reach every bit.
        let hash = (key ^ (key >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (hash >> (u64::BITS - SLOT_BITS)) as usize;
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    pub fn should_abort(&self, rows: u32) -> bool {
        rows >= MIN_ROWS && f64::from(rows) > self.distinct() * MAX_ROWS_PER_KEY
    }

    /// Linear counting; infinite once every slot is hit.
    fn distinct(&self) -> f64 {
        let empty: u32 = self.0.iter().map(|word| word.count_zeros()).sum();
        SLOTS as f64 * (SLOTS as f64 / f64::from(empty)).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::ObjectId;

    fn census(seconds: u32) -> KeyCensus {
        let mut census = KeyCensus::default();
        for second in 0..seconds {
            census.add(ObjectId::new(1_700_000_000 + second, 0xabcd << 40).prefix());
        }
        census
    }

    #[test]
    fn aborts_only_when_keys_are_few_and_rows_are_many() {
        assert!(census(32).should_abort(1_000_000));
        assert!(!census(1).should_abort(1000));
        assert!(!census(5000).should_abort(1_000_000));
        assert!(!census(1_000_000).should_abort(u32::MAX));
    }
}
