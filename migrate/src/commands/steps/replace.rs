//! Replaces the rows of changed documents, inside the caller's transaction.

use super::plan_sql;
use super::reread::Current;
use crate::commands::job::Job;
use crate::document::flaws::Flaw;
use crate::document::{Document, DocumentId, Path};
use crate::plan::tables::Key;
use crate::report::progress::say;
use crate::rows::layout::Layout;
use crate::rows::repair::Repair;
use crate::rows::split::Fault;
use crate::rows::{Cause, key};
use crate::source::{self, Collection};
use crate::target::writer;
use anyhow::Result;
use foldhash::HashSet;
use indexmap::IndexMap;

/// A document that could not be written, with the place and the reason.
pub type Blocked = (Path, Cause, DocumentId);

pub struct Replacement<'a> {
    layout: Layout,
    /// The `_id` cells whose rows are deleted, by their identity.
    cells: IndexMap<Vec<u8>, &'a Vec<u8>>,
    documents: Vec<Document<'a>>,
    /// Those of the latest attempt.
    repairs: Vec<Flaw>,
}

impl<'a> Replacement<'a> {
    pub fn new(layout: Layout, current: &'a Current) -> Self {
        let cells: IndexMap<_, _> =
            current.cells.iter().map(|cell| (key::identity(layout.key(), [cell]), cell)).collect();
        // Under a collation, "b" finds "B", which has an event of its own.
        let mut documents = current.batch.documents();
        documents.retain(|document| {
            identity(&layout, *document).is_none_or(|key| cells.contains_key(&key))
        });
        Self { layout, cells, documents, repairs: Vec::new() }
    }

    /// Writes all that it can, and gives new keys their columns. [`Self::keep`] must follow.
    pub fn write(&mut self, job: &mut Job) -> Result<Vec<Blocked>> {
        self.add_to_census(job)?;
        job.db.run("SAVEPOINT changes")?;
        let mut faults = self.attempt(job, self.cells.values().copied().collect())?;
        let lacks_column =
            |fault: &Fault| matches!(fault.cause, Cause::NoColumn { .. } | Cause::NoParts { .. });
        if faults.iter().any(lacks_column) {
            job.db.run("ROLLBACK TO changes; RELEASE changes")?;
            add_columns(job, &self.layout.collection)?;
            self.layout = job.layout(&self.layout.collection)?;
            job.db.run("SAVEPOINT changes")?;
            faults = self.attempt(job, self.cells.values().copied().collect())?;
        }
        let twins = self.repeated_keys();
        faults.retain(|fault| !twins.iter().any(|twin| twin.document == fault.document));
        let blocked = faults.into_iter().chain(twins).map(|Fault { document, path, cause }| {
            (path, cause, DocumentId::of(self.documents[document]))
        });
        Ok(blocked.collect())
    }

    /// Writes again, so that the blocked documents keep their old rows. Returns those that are
    /// blocked in turn.
    pub fn write_without(&mut self, job: &Job, blocked: &[Blocked]) -> Result<Vec<DocumentId>> {
        if blocked.is_empty() {
            return Ok(Vec::new());
        }
        let mut unblocked = self.cells.clone();
        for (_, cause, id) in blocked {
            let key = key::identity_of(&self.layout, id.value()).unwrap_or_default();
            unblocked.swap_remove(&key);
            if *cause == Cause::RepeatedId {
                self.cells.swap_remove(&key);
            }
        }
        // Documents with the same _id on another shard wait with them, since they share its key.
        self.documents.retain(|document| {
            identity(&self.layout, *document).is_some_and(|key| unblocked.contains_key(&key))
        });
        if self.attempt(job, unblocked.into_values().collect())?.is_empty() {
            return Ok(Vec::new());
        }
        // Their old rows keep others out in turn. Such a chain can be as long as the collection,
        // so they go without rows until they can be written.
        let faults = self.attempt(job, self.cells.values().copied().collect())?;
        Ok(faults.iter().map(|fault| DocumentId::of(self.documents[fault.document])).collect())
    }

    /// Keeps the latest attempt. Returns the layout that it had.
    pub fn keep(self, job: &mut Job) -> Result<Layout> {
        job.db.run("RELEASE changes")?;
        for flaw in self.repairs {
            *job.report.repaired.entry(flaw).or_default() += 1;
        }
        Ok(self.layout)
    }

    /// Undoes the attempt before it, deletes the rows of `cells`, and inserts the documents.
    fn attempt(&mut self, job: &Job, cells: Vec<&Vec<u8>>) -> Result<Vec<Fault>> {
        let shape = &job.state.entries[&self.layout.collection].census.shape;
        job.db.run("ROLLBACK TO changes")?;
        writer::delete(&job.db, &self.layout, &cells)?;
        let written = writer::insert(&job.db, &self.layout, shape, &self.documents)?;
        self.repairs = written.repairs;
        Ok(written.faults)
    }

    fn add_to_census(&self, job: &mut Job) -> Result<()> {
        let name = &self.layout.collection;
        let census = &mut job.state.entries[name].census;
        let mut is_new = false;
        for document in &self.documents {
            let repair = Repair::of(*document, &[], &[]);
            is_new |= census.add(repair.document(*document), &mut |_, _| {});
        }
        if is_new { job.state.save_entry(&job.db, name) } else { Ok(()) }
    }

    /// A fault for each document whose key an earlier one has, as the string of an id has the id's.
    fn repeated_keys(&self) -> Vec<Fault> {
        let mut keys = HashSet::default();
        let is_repeated = |place: &usize| {
            key::cells(&self.layout, self.documents[*place])
                .is_some_and(|cells| !keys.insert(key::identity(self.layout.key(), cells)))
        };
        let fault =
            |document| Fault { document, path: Path::of(["_id"]), cause: Cause::RepeatedId };
        (0..self.documents.len()).filter(is_repeated).map(fault).collect()
    }
}

fn identity(layout: &Layout, document: Document) -> Option<Vec<u8>> {
    key::identity_of(layout, DocumentId::of(document).value())
}

/// For all that the collection's census has and its tables lack.
fn add_columns(job: &mut Job, name: &str) -> Result<()> {
    let definition = source::definition(job.state.entries[name].definition.as_bytes())?;
    let collection = Collection { name: name.into(), definition, ..Collection::default() };
    let mut plan = job.draft(&[(&collection, Key::default())], &Default::default())?;
    plan.notes.clear();
    plan_sql::carry_out(job, &plan)?;
    for addition in &plan.additions {
        say(&format!("New in {name}: {addition}"));
    }
    job.state.save_settings(&job.db)?;
    job.state.save_entry(&job.db, name)
}
