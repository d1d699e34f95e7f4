//! Answers from the catalogs, kept until any function or type changes.
//!
//! A short query is planned in microseconds, and looking everything up again would add a fifth.

use super::nodes::catalog;
use crate::pg::server::PerBackend;
use core::cell::Cell;

/// More than the extension has functions for the planner.
const CAPACITY: usize = 32;

static CHANGES: PerBackend<Cell<u64>> = PerBackend::new(Cell::new(0));

pub struct CatalogCache<K, V> {
    answers: [Cell<Option<(K, V)>>; CAPACITY],
    len: Cell<usize>,
    /// How many changes there had been when the answers were found.
    changes: Cell<u64>,
}

impl<K: Copy + PartialEq, V: Copy> CatalogCache<K, V> {
    pub const fn new() -> PerBackend<Self> {
        let answers = [const { Cell::new(None) }; CAPACITY];
        PerBackend::new(Self { answers, len: Cell::new(0), changes: Cell::new(0) })
    }

    pub fn get_or_find(&self, key: K, find: impl FnOnce() -> V) -> V {
        let changes = CHANGES.get();
        if self.changes.replace(changes) != changes {
            self.len.set(0);
        }
        let mut known = self.answers[..self.len.get()].iter().filter_map(Cell::get);
        known.find(|&(question, _)| question == key).map(|(_, answer)| answer).unwrap_or_else(
            || {
                let answer = find();
                // Reading the catalogs can bring news of a change, which may have outdated the answer.
                if CHANGES.get() == changes {
                    let slot = self.len.get() % CAPACITY;
                    self.answers[slot].set(Some((key, answer)));
                    self.len.set(slot + 1);
                }
                answer
            },
        )
    }
}

pub fn watch_catalogs() {
    catalog::watch_functions_and_types(|| CHANGES.set(CHANGES.get() + 1));
}
