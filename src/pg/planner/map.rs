//! A hash table by the identity of a node. The server's own each need a memory context, which takes
//! longer to make than a short query takes to plan.

use super::nodes::Handle;
use crate::pg::memory::PgVec;

/// With open addressing. It is at most half full, and its length is a power of two.
pub struct Map<K, V> {
    slots: PgVec<Option<(K, V)>>,
    len: usize,
}

impl<K: Handle + PartialEq, V: Copy> Map<K, V> {
    pub fn new() -> Self {
        Self { slots: PgVec::new(), len: 0 }
    }

    pub fn get(&self, key: K) -> Option<V> {
        (self.len > 0).then(|| self.slots[self.slot_for(key)])?.map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        if 2 * self.len == self.slots.len() {
            let slots = (0..(4 * self.len).max(8)).map(|_| None).collect();
            let old = core::mem::replace(self, Self { slots, len: 0 }).slots;
            old.iter().flatten().for_each(|&(key, value)| self.insert(key, value));
            old.free();
        }
        let slot = self.slot_for(key);
        self.len += usize::from(self.slots[slot].replace((key, value)).is_none());
    }

    /// The one that has the key, or else the free one that would.
    fn slot_for(&self, key: K) -> usize {
        // Fibonacci hashing: the product's top bits depend on all of the address's.
        let hash = key.as_ptr().addr().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = hash >> (usize::BITS - self.slots.len().ilog2());
        while self.slots[slot].is_some_and(|(other, _)| other != key) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }
}
