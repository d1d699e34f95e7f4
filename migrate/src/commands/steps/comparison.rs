//! Compares a batch of documents with their rows.

use crate::document::json::shown;
use crate::document::{Document, DocumentId, Path, Value};
use crate::plan::census::Shape;
use crate::report::Difference;
use crate::rows::compare::{Mismatch, compare};
use crate::rows::layout::Layout;
use crate::rows::rebuild::{Cells, Rebuilder};
use crate::rows::repair::Repair;
use crate::rows::{Cause, key};
use crate::target::{Connection, reader};
use anyhow::Result;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

pub type Differences = IndexMap<DocumentId, Vec<Difference>>;

pub struct Comparison<'a> {
    pub layout: &'a Layout,
    pub shape: &'a Shape,
}

#[derive(Default)]
pub struct Compared {
    pub differences: Differences,
    /// Flaws that were not to be repaired.
    pub faults: Vec<(Path, Cause, DocumentId)>,
    /// The cells of each document's key.
    pub keys: Vec<Vec<Vec<u8>>>,
    pub rows: u64,
}

impl Comparison<'_> {
    /// `asked` has cells of the `_id`'s column for which `documents` are all that the source has.
    pub fn compare(
        &self,
        db: &Connection,
        documents: &[Document],
        asked: &[Vec<u8>],
    ) -> Result<Compared> {
        let layout = self.layout;
        let mut result = Compared::default();
        let keys: Vec<_> = documents.iter().map(|document| key::cells(layout, *document)).collect();
        let ids: Vec<_> = keys.iter().flatten().map(|cells| &cells[0]).chain(asked).collect();
        db.run(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {}", reader::BY_INDEX))?;
        let tables = reader::fetch_at_least(db, layout, &ids);
        db.run("ROLLBACK")?;
        let tables = tables?;
        let mut rebuilder = Rebuilder::new(layout, self.shape, &tables, false);
        let mut unmatched = HashMap::<Vec<u8>, Vec<usize>>::default();
        for row in 0..tables[0].len() {
            unmatched.entry(rebuilder.document_key(0, row).into()).or_default().push(row);
        }

        let mut compared = HashSet::default();
        for (document, cells) in documents.iter().zip(&keys) {
            let identity = key::identity(layout.key(), cells.iter().flatten());
            let mut none = Vec::new();
            let rows = unmatched.get_mut(&identity).unwrap_or(&mut none);
            let mut mismatches = Vec::new();
            if rows.is_empty() {
                mismatches.push((Path::default(), Some(shown(Value::Document(*document))), None));
            }
            // Only a time series has several rows with one key. Any that is equal will do.
            for place in 0..rows.len() {
                let rebuilt = rebuilder.document(rows[place]);
                mismatches = self.mismatches(*document, rebuilt, &mut result);
                if mismatches.is_empty() || place + 1 == rows.len() {
                    rows.swap_remove(place);
                    break;
                }
            }
            for mismatch in mismatches {
                self.add(&mut result.differences, DocumentId::of(*document), mismatch);
            }
            compared.insert(identity);
        }

        result.keys = keys.into_iter().flatten().collect();

        // The other rows may belong to the documents of another batch.
        let asked: HashSet<_> =
            asked.iter().map(|cell| key::identity(layout.key(), [cell])).collect();
        let is_ours = |key: &[u8]| compared.contains(key) || asked.contains(key::first_of(key));
        for row in unmatched.iter().filter(|(key, _)| is_ours(key)).flat_map(|(_, rows)| rows) {
            let surplus =
                (Path::default(), None, Some(shown(Value::Document(rebuilder.document(*row)))));
            self.add(&mut result.differences, self.id(tables[0].cell(*row, 0)), surplus);
        }
        let misplaced = std::mem::take(&mut rebuilder.misplaced);
        for stray in misplaced.into_iter().chain(rebuilder.unused()) {
            if is_ours(rebuilder.document_key(stray.table, stray.row)) {
                let (path, row) = rebuilder.describe(&stray);
                self.add(
                    &mut result.differences,
                    self.id(tables[stray.table].cell(stray.row, 0)),
                    (path, None, Some(row)),
                );
            }
        }
        let others = rebuilder.unused().len() + unmatched.values().map(Vec::len).sum::<usize>();
        result.rows = (tables.iter().map(Cells::count).sum::<usize>() - others) as u64;
        Ok(result)
    }

    fn mismatches(
        &self,
        source: Document,
        rebuilt: Document,
        result: &mut Compared,
    ) -> Vec<Mismatch> {
        if source == rebuilt {
            return Vec::new();
        }
        let mut repair = Repair::of(source, &self.layout.repairs, &self.layout.ignored);
        for (path, cause) in repair.faults.drain(..) {
            result.faults.push((path, cause, DocumentId::of(source)));
        }
        compare(self.layout, repair.document(source), rebuilt)
    }

    pub fn id(&self, cell: Option<&[u8]>) -> DocumentId {
        cell.map_or(DocumentId::new(Value::Null), |cell| {
            key::id(&self.layout.key()[0], cell, self.shape.field("_id"))
        })
    }

    pub fn add(
        &self,
        differences: &mut Differences,
        id: DocumentId,
        (path, source, rows): Mismatch,
    ) {
        let difference = Difference {
            collection: self.layout.collection.clone(),
            id: id.to_string(),
            path: path.to_string(),
            source,
            rows,
        };
        differences.entry(id).or_default().push(difference);
    }
}
