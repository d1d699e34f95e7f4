//! Reads documents as they are now, a bounded number of bytes at a time.

use crate::document::DocumentId;
use crate::plan::census::Shape;
use crate::rows::key;
use crate::rows::layout::Layout;
use crate::source::Batch;
use crate::source::server::Server;
use anyhow::Result;
use foldhash::HashMap;
use indexmap::IndexSet;

const MAX_BYTES: usize = 24 << 20;
const MAX_IDS: usize = 10_000;

pub struct Rereader<'a> {
    server: &'a Server,
    /// How many of each collection's documents are likely to fit.
    at_once: HashMap<String, usize>,
}

pub struct Current {
    /// Of the `_id`'s column. The batch has every document that has one of them.
    pub cells: Vec<Vec<u8>>,
    pub batch: Batch,
}

impl<'a> Rereader<'a> {
    pub fn new(server: &'a Server) -> Self {
        Self { server, at_once: HashMap::default() }
    }

    /// Takes at least one of the ids off their list. `shape` is that of the collection's `_id`.
    pub fn read(
        &mut self,
        layout: &Layout,
        shape: &Shape,
        ids: &mut Vec<DocumentId>,
    ) -> Result<Current> {
        let at_once = self.at_once.entry(layout.collection.clone()).or_insert(MAX_IDS);
        let column = &layout.key()[0];
        loop {
            let taken = &ids[..ids.len().min(*at_once)];
            let cells: Vec<_> =
                taken.iter().filter_map(|id| key::cell(column, id.value())).collect();
            // The rows of an id are also those of the string that spells it.
            let spellings = cells.iter().flat_map(|cell| key::spellings(column, cell, shape));
            let asked: IndexSet<_> = taken.iter().cloned().chain(spellings).collect();
            let most = if taken.len() > 1 { MAX_BYTES } else { usize::MAX };
            let Some(batch) = self.server.read(&layout.collection, &asked, most)? else {
                *at_once = taken.len().div_ceil(4);
                continue;
            };
            if taken.len() == *at_once && batch.byte_len() < MAX_BYTES / 4 {
                *at_once = MAX_IDS.min(2 * *at_once);
            }
            ids.drain(..taken.len());
            return Ok(Current { cells, batch });
        }
    }
}
