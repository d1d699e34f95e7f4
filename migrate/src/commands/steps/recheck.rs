//! Lets `verify` run beside `follow`, with no false alarm.
//!
//! A difference is real if it remains after `follow` has passed some time, and the document has had
//! no change since that time.

use super::comparison::{Comparison, Differences};
use super::reread::{Current, Rereader};
use crate::commands::job::Job;
use crate::document::DocumentId;
use crate::report::{Note, counted};
use crate::rows::key;
use crate::source::changes::Position;
use crate::source::server::Server;
use crate::target::state::{self, Stage, State};
use crate::target::{Connection, Target, catalog};
use anyhow::{Context, Result, ensure};
use foldhash::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;
const POLL: Duration = Duration::from_millis(50);
/// `follow` has no lock while it connects again.
const RECONNECTING: Duration = Duration::from_secs(30);

/// Outlives an attempt, since both commands lose their connections when the server restarts.
static WAS_FOLLOWED: AtomicBool = AtomicBool::new(false);

pub struct Rechecker<'a> {
    server: &'a Server,
    target: &'a Target,
}

impl<'a> Rechecker<'a> {
    /// `None` unless another command is applying changes. It has then caught up with this call.
    pub fn beside_follow(job: &Job<'a>) -> Result<Option<Self>> {
        let Some(server) = job.source.live() else { return Ok(None) };
        let this = Self { server, target: job.target };
        let barrier = server.barrier()?;
        let is_live = State::load(&job.db, job.target)?.is_some_and(|state| {
            state.settings.stage == Stage::Copied && state.settings.source == job.source.identity()
        });
        if !is_live || !(WAS_FOLLOWED.load(Ordering::Relaxed) || job.target.has_writer(&job.db)?) {
            return Ok(None);
        }
        WAS_FOLLOWED.store(true, Ordering::Relaxed);
        this.wait_for_follow(&job.db, barrier).map(|()| Some(this))
    }

    /// Keeps only the real differences. The note counts the documents that never held still.
    pub fn recheck(
        &self,
        db: &Connection,
        collection: &str,
        suspects: &mut Differences,
    ) -> Result<Option<Note>> {
        let mut restless = std::mem::take(suspects);
        for _ in 0..ROUNDS {
            if restless.is_empty() {
                break;
            }
            let since = self.server.barrier()?;
            self.wait_for_follow(db, since)?;
            let state =
                State::load(db, self.target)?.context("the schema objectid_migrate was dropped")?;
            let Some(entry) = state.entries.get(collection) else { return Ok(None) };
            let layout = catalog::layout(db, self.target, entry, &state.settings.repairs)?;
            let comparison = Comparison { layout: &layout, shape: &entry.census.shape };
            let column = &layout.key()[0];
            let waiting = state.waiting(db, Some(collection))?;

            // A row with no key can be no document's.
            let has_no_key = |id: &DocumentId, all: &mut Vec<crate::report::Difference>| {
                key::cell(column, id.value()).is_none() && all[0].source.is_none()
            };
            suspects.extend(restless.extract_if(.., has_no_key));
            let mut left = self.compare(db, &comparison, restless.into_keys().collect())?;
            let identity = |id: &DocumentId| {
                key::identity_of(&layout, id.value()).unwrap_or_else(|| id.0.clone())
            };
            let changed = self.changed_since(collection, since)?;
            let changed =
                changed.map(|ids| ids.iter().chain(&waiting).map(identity).collect::<HashSet<_>>());
            restless = left
                .extract_if(.., |id, _| {
                    changed.as_ref().is_none_or(|changed| changed.contains(&identity(id)))
                })
                .collect();
            suspects.extend(left);
        }
        let text = format!(
            "{} changed each time that it was looked at",
            counted(restless.len() as u64, "document")
        );
        Ok((!restless.is_empty()).then(|| Note::new(collection, text)))
    }

    fn wait_for_follow(&self, db: &Connection, time: u64) -> Result<()> {
        let mut last_seen = Instant::now();
        while state::position(db, self.target)?.is_none_or(|position| position.time <= time) {
            if self.target.has_writer(db)? {
                last_seen = Instant::now();
            }
            ensure!(
                last_seen.elapsed() < RECONNECTING,
                "follow has stopped, so differences cannot be told from changes"
            );
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn compare(
        &self,
        db: &Connection,
        comparison: &Comparison,
        mut ids: Vec<DocumentId>,
    ) -> Result<Differences> {
        let mut reader = Rereader::new(self.server);
        let mut differences = Differences::default();
        while !ids.is_empty() {
            let Current { cells, batch } =
                reader.read(comparison.layout, comparison.shape.field("_id"), &mut ids)?;
            differences.extend(comparison.compare(db, &batch.documents(), &cells)?.differences);
        }
        Ok(differences)
    }

    /// `None` if the whole collection was replaced.
    fn changed_since(&self, collection: &str, time: u64) -> Result<Option<HashSet<DocumentId>>> {
        let mut ids = HashSet::default();
        self.server.each_change_since(Position::after(time), |change| {
            if change.collection == collection {
                ids.insert(change.id);
            }
            Ok(())
        })?;
        Ok(ids.into_iter().collect())
    }
}
