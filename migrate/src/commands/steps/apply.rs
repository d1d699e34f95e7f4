//! Applies the change stream.
//!
//! An event only names a document. That is read again from the primary, and its rows are replaced,
//! in one transaction with the stream's position. So to apply an event twice does no harm.
//!
//! What is read is newer than the event. A document may thus have a unique value that another's
//! rows still hold, because that one's event is yet to come. It then waits.

use super::reread::Rereader;
use super::{reload, set_up};
use crate::commands::job::Job;
use crate::document::{Document, DocumentId, Kind, Path, flaws};
use crate::plan::tables::Key;
use crate::report::problems::Faults;
use crate::report::progress::{Status, say};
use crate::rows::layout::Layout;
use crate::rows::split::{Fault, split};
use crate::rows::{Cause, key};
use crate::source::changes::Stream;
use crate::source::server::Server;
use crate::source::{self, Collection};
use crate::target::{reader, writer};
use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use std::time::{Duration, Instant};

const MAX_WAITING: u64 = 5000;
const STALLED: Duration = Duration::from_secs(120);
const NEXT: &str =
    "Nothing was skipped. Remedy the problems and run the command again, and it goes on from here.";

#[derive(PartialEq)]
pub enum Writes {
    Stopped,
    GoOn,
}

pub struct Follower<'a> {
    server: &'a Server,
    stream: Stream<'a>,
    reader: Rereader<'a>,
    /// For each document that waits: how often the stream has since caught up without an event for
    /// it, and the time that it must pass next.
    blocked: HashMap<(String, DocumentId), (u32, u64)>,
    /// Of the latest event. Deletes do not count, since a TTL index never stops making them.
    last_write: u64,
    has_waiting: bool,
}

impl<'a> Follower<'a> {
    /// `None` if the source has no change stream.
    pub fn new(job: &Job<'a>) -> Option<Self> {
        let server = job.source.live()?;
        let stream = server.stream(job.state.position.clone()?);
        Some(Self {
            server,
            stream,
            reader: Rereader::new(server),
            blocked: HashMap::default(),
            last_write: 0,
            has_waiting: true,
        })
    }

    pub fn lag(&self) -> Result<u64> {
        self.server.lag(&self.stream.position)
    }

    /// Applies every write that was acknowledged before this call. Unless there are later ones, no
    /// document is then left waiting. It looks out for later ones for at least `watch_for`.
    pub fn catch_up(&mut self, job: &mut Job, watch_for: Duration) -> Result<Writes> {
        let start = Instant::now();
        let (barrier, status, mut moved) = (self.server.barrier()?, Status::new(), Instant::now());
        loop {
            let before = self.stream.position.time;
            let changes = self.step(job)?;
            match self.stream.position.time > barrier {
                true if self.last_write > barrier => return Ok(Writes::GoOn),
                true if !self.has_waiting && changes == 0 && start.elapsed() >= watch_for => {
                    return Ok(Writes::Stopped);
                }
                _ if changes > 0 || self.stream.position.time > before || self.has_waiting => {
                    moved = Instant::now()
                }
                _ => ensure!(
                    moved.elapsed() < STALLED,
                    "the change stream does not move on. Does every shard have a majority of its members?"
                ),
            }
            status.show(|| {
                format!(
                    "Catching up: lag {} s",
                    (barrier >> 32).saturating_sub(self.stream.position.time >> 32)
                )
            });
        }
    }

    /// Applies one batch of events, and returns how many there were.
    pub fn step(&mut self, job: &mut Job) -> Result<usize> {
        let mut changes = self.stream.next_changes()?;
        let entries = &job.state.entries;
        changes.retain(|change| {
            job.state.settings.admits(&change.collection)
                && entries.get(&change.collection).is_none_or(|entry| !entry.is_time_series)
        });
        let (count, mut replaced, mut changed) =
            (changes.len(), IndexSet::new(), IndexMap::<String, IndexSet<_>>::new());
        for change in changes {
            self.last_write = self.last_write.max(if change.is_delete { 0 } else { change.time });
            // The table of an empty collection has a key for ids, and is planned again for another.
            let has_table = |id: &DocumentId| {
                entries.get(&change.collection).is_some_and(|entry| {
                    !entry.is_gone
                        && (entry.census.shape.total() > 0 || id.value().kind() == Kind::ObjectId)
                })
            };
            match change.id.filter(has_table) {
                Some(id) => {
                    if !self.blocked.is_empty() {
                        self.blocked.remove(&(change.collection.clone(), id.clone()));
                    }
                    changed.entry(change.collection).or_default().insert(id);
                }
                None => drop(replaced.insert(change.collection)),
            }
        }
        for name in replaced {
            changed.shift_remove(&name);
            reload::reload(job, &name)?;
            self.has_waiting = true;
        }
        if count == 0
            && !self.has_waiting
            && job.state.position.as_ref() == Some(&self.stream.position)
        {
            return Ok(0);
        }

        job.db.begin()?;
        job.db.run(reader::BY_INDEX)?;
        let waiting = job.state.take_waiting(&job.db, MAX_WAITING)?;
        self.has_waiting = waiting.len() as u64 == MAX_WAITING;
        for (name, id) in waiting {
            changed.entry(name).or_default().insert(id);
        }
        for (name, ids) in changed {
            let mut ids: Vec<_> = ids.into_iter().collect();
            while !ids.is_empty() && job.report.problems.is_empty() {
                let left = self.apply(job, &name, &mut ids)?;
                self.has_waiting |= !left.is_empty();
                job.state.add_waiting(&job.db, &name, &left)?;
            }
        }
        job.stop_for_problems(NEXT)?;
        if !self.has_waiting {
            self.blocked.clear();
        }
        job.state.position = Some(self.stream.position.clone());
        job.state.save_position(&job.db)?;
        job.db.run("COMMIT")?;
        job.report.changes += count as u64;
        Ok(count)
    }

    /// Takes as many of the ids as fit in memory. Returns the documents that must wait.
    fn apply(
        &mut self,
        job: &mut Job,
        name: &str,
        ids: &mut Vec<DocumentId>,
    ) -> Result<Vec<DocumentId>> {
        // Afresh each time, since the user may have altered a column.
        let mut layout = job.layout(name)?;
        let shape = job.state.entries[name].census.shape.field("_id");
        let current = self.reader.read(&layout, shape, ids)?;
        let mut documents = current.batch.documents();
        // Under a collation, "b" finds "B", which has an event of its own.
        let mut cells: IndexMap<_, _> =
            current.cells.iter().map(|cell| (key::identity(layout.key(), [cell]), cell)).collect();
        let id_of = |layout: &Layout, document: &Document| {
            key::identity_of(layout, DocumentId::of(*document).value())
        };
        documents
            .retain(|document| id_of(&layout, document).is_none_or(|key| cells.contains_key(&key)));
        if self.count_in(job, &layout, &documents)? {
            layout = job.layout(name)?;
        }

        let shape = &job.state.entries[name].census.shape;
        let replace = |cells: &IndexMap<_, &Vec<u8>>, documents: &[Document]| {
            job.db.run("ROLLBACK TO changes")?;
            writer::delete(&job.db, &layout, &cells.values().collect::<Vec<_>>())?;
            writer::insert(&job.db, &layout, shape, documents)
        };
        job.db.run("SAVEPOINT changes")?;
        let mut written = replace(&cells, &documents)?;
        let twins = repeated_keys(&layout, &documents);
        written.faults.retain(|fault| !twins.iter().any(|twin| twin.document == fault.document));
        let (mut faults, mut waiting, mut barrier) = (Faults::default(), Vec::new(), None);
        let (mut all_cells, mut has_blocked) = (cells.clone(), false);
        for Fault { document, path, cause } in written.faults.drain(..).chain(twins) {
            let (id, key) = (
                DocumentId::of(documents[document]),
                id_of(&layout, &documents[document]).unwrap_or_default(),
            );
            let may_pass =
                matches!(cause, Cause::RepeatedId | Cause::Refused { is_duplicate: true, .. });
            if cause == Cause::RepeatedId {
                all_cells.swap_remove(&key);
            }
            if !may_pass || self.is_blocked_for_good(name, &id, &mut barrier)? {
                faults.add(path, cause, &id);
            }
            has_blocked |= cells.swap_remove(&key).is_some();
            waiting.push(id);
        }
        if faults.count() == 0 && has_blocked {
            // Documents with the same _id on another shard wait with them, since they share its key.
            documents.retain(|document| {
                id_of(&layout, document).is_some_and(|key| cells.contains_key(&key))
            });
            written = replace(&cells, &documents)?;
            // Their old rows keep others out in turn. Such a chain can be as long as the collection,
            // so they go without rows until they can be written.
            if !written.faults.is_empty() {
                written = replace(&all_cells, &documents)?;
                waiting.extend(
                    written.faults.iter().map(|fault| DocumentId::of(documents[fault.document])),
                );
            }
        }
        job.db.run("RELEASE changes")?;
        written
            .repairs
            .into_iter()
            .for_each(|flaw| *job.report.repaired.entry(flaw).or_default() += 1);
        job.report_faults(&layout, faults, false)?;
        Ok(waiting)
    }

    /// Adds the documents to the census, and gives new keys their columns. Returns whether it did.
    fn count_in(&self, job: &mut Job, layout: &Layout, documents: &[Document]) -> Result<bool> {
        let (name, mut is_new) = (&layout.collection, false);
        let entry = &mut job.state.entries[name];
        for document in documents {
            let repaired = flaws::repaired(*document).map(|(bytes, _)| bytes);
            is_new |=
                entry.census.add(repaired.as_deref().map_or(*document, Document), &mut |_, _| {});
        }
        let faults = split(layout, &entry.census.shape, documents).faults;
        let lacks_column = faults
            .iter()
            .any(|fault| matches!(fault.cause, Cause::NoColumn { .. } | Cause::NoParts { .. }));
        if lacks_column {
            let collection = Collection {
                name: name.clone(),
                definition: source::definition(entry.definition.as_bytes())?,
                ..Collection::default()
            };
            let mut plan = job.draft(&[(&collection, Key::default())], &Default::default())?;
            plan.notes.clear();
            set_up::carry_out(job, &plan)?;
            let statements = plan.tables_sql.lines().filter(|line| line.starts_with(['A', 'C']));
            statements
                .for_each(|line| say(&format!("New in {name}: {}", line.trim_end_matches(" ("))));
            job.state.save_settings(&job.db)?;
        }
        if is_new || lacks_column {
            job.state.save_entry(&job.db, name)?;
        }
        Ok(lacks_column)
    }

    /// Whether no change can free the document: it has had none while the stream twice caught up.
    /// Once would not do, since the reads that follow a catch-up are a little newer than it.
    fn is_blocked_for_good(
        &mut self,
        name: &str,
        id: &DocumentId,
        barrier: &mut Option<u64>,
    ) -> Result<bool> {
        let (rounds, until) = self.blocked.entry((name.into(), id.clone())).or_default();
        if self.stream.position.time > *until {
            *until = barrier.map_or_else(|| self.server.barrier(), Ok)?;
            *barrier = Some(*until);
            *rounds += 1;
        }
        Ok(*rounds > 2)
    }
}

/// A fault for each document whose key an earlier one has, as the string of an id has the id's.
fn repeated_keys(layout: &Layout, documents: &[Document]) -> Vec<Fault> {
    let mut keys = HashSet::default();
    let is_repeated = |place: &usize| {
        key::cells(layout, documents[*place])
            .is_some_and(|cells| !keys.insert(key::identity(layout.key(), cells)))
    };
    let fault = |document| Fault { document, path: Path::of(["_id"]), cause: Cause::RepeatedId };
    (0..documents.len()).filter(is_repeated).map(fault).collect()
}
