//! Applies the change stream.
//!
//! An event only names a document. That is read again from the primary, and its rows are replaced,
//! in one transaction with the stream's position. So to apply an event twice does no harm.
//!
//! What is read is newer than the event. A document may thus have a unique value that another's
//! rows still hold, because that one's event is yet to come. It then waits.

use super::reload;
use super::replace::Replacement;
use super::reread::Rereader;
use crate::commands::job::Job;
use crate::document::{DocumentId, Kind};
use crate::report::problems::Faults;
use crate::report::progress::Status;
use crate::rows::Cause;
use crate::source::changes::{Change, Stream};
use crate::source::server::Server;
use crate::target::reader;
use crate::target::state::Entry;
use anyhow::{Result, ensure};
use foldhash::HashMap;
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
        let barrier = self.server.barrier()?;
        let status = Status::new();
        let mut moved = Instant::now();
        loop {
            let before = self.stream.position.time;
            let changes = self.step(job)?;
            match self.stream.position.time > barrier {
                true if self.last_write > barrier => return Ok(Writes::GoOn),
                true if !self.has_waiting && changes == 0 && start.elapsed() >= watch_for => {
                    return Ok(Writes::Stopped);
                }
                _ if changes > 0 || self.stream.position.time > before || self.has_waiting => {
                    moved = Instant::now();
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
        changes.retain(|change| {
            let entry = job.state.entries.get(&change.collection);
            job.state.settings.admits(&change.collection)
                && entry.is_none_or(|entry| !entry.is_time_series)
        });
        let count = changes.len();
        let mut replaced = IndexSet::new();
        let mut changed = IndexMap::<String, IndexSet<_>>::new();
        for Change { time, collection, id, is_delete } in changes {
            if !is_delete {
                self.last_write = self.last_write.max(time);
            }
            let entry = job.state.entries.get(&collection);
            let Some(id) = id.filter(|id| entry.is_some_and(|entry| has_table_for(entry, id)))
            else {
                replaced.insert(collection);
                continue;
            };
            if !self.blocked.is_empty() {
                self.blocked.remove(&(collection.clone(), id.clone()));
            }
            changed.entry(collection).or_default().insert(id);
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
        let layout = job.layout(name)?;
        let shape = job.state.entries[name].census.shape.field("_id");
        let current = self.reader.read(&layout, shape, ids)?;
        let mut replacement = Replacement::new(layout, &current);
        let blocked = replacement.write(job)?;

        let mut faults = Faults::default();
        let mut barrier = None;
        for (path, cause, id) in &blocked {
            let may_pass =
                matches!(cause, Cause::RepeatedId | Cause::Refused { is_duplicate: true, .. });
            if !may_pass || self.is_blocked_for_good(name, id, &mut barrier)? {
                faults.add(path.clone(), cause.clone(), id);
            }
        }
        let mut waiting: Vec<_> = blocked.iter().map(|(_, _, id)| id.clone()).collect();
        if faults.count() == 0 {
            waiting.extend(replacement.write_without(job, &blocked)?);
        }
        let layout = replacement.keep(job)?;
        job.report_faults(&layout, faults, false)?;
        Ok(waiting)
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

/// The table of an empty collection has a key for ids, and is planned again for another.
fn has_table_for(entry: &Entry, id: &DocumentId) -> bool {
    !entry.is_gone && (entry.census.shape.total() > 0 || id.value().kind() == Kind::ObjectId)
}
