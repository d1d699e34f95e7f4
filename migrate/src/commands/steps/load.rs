//! Fills tables from their collections, and builds the indexes.
//!
//! Workers write batches at the same time but commit them in order, each with the place where the
//! next begins. So what is committed is always the start of the collection, and nothing else.

use super::{plan_files, plan_sql};
use crate::commands::job::Job;
use crate::commands::threads::read_ahead;
use crate::document::{DocumentId, Kind};
use crate::plan::names::identifiers;
use crate::plan::tables::Catalog;
use crate::report::problems::Faults;
use crate::report::progress::{Progress, say};
use crate::rows::Cause;
use crate::rows::layout::Layout;
use crate::source::{Batch, Collection, Source};
use crate::target::state::State;
use crate::target::{self, Connection, catalog, writer};
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// To find the document of a refused row is slow, so the list of problems ends here.
const MAX_REFUSED: u64 = 1000;
const MANY_DOCUMENTS: u64 = 10_000;
const CHECK_OPLOG_EVERY: Duration = Duration::from_secs(30);
const DEADLOCK: &str = "40P01";

pub fn load_pending(job: &mut Job) -> Result<()> {
    for name in job.state.entries.keys().cloned().collect::<Vec<_>>() {
        if !job.state.progress(&job.db, &name)?.is_copied {
            job.source.live().map_or(Ok(()), |server| server.see_the_present())?;
            // If it was dropped meanwhile, the change stream will say so.
            let collection = job.source.collection(&name)?;
            ensure!(
                collection.is_some() || job.source.live().is_some(),
                "the source has no collection {name:?} any more: run copy --restart"
            );
            collection.iter().try_for_each(|collection| load(job, collection))?;
        }
    }
    job.stop_for_problems("Remedy the problems, and run the command again. After a change to a file or a plan, add --restart.")?;
    add_primary_keys(job)?;
    if !job.state.settings.indexes.lines().all(|line| line.is_empty() || line.starts_with("--")) {
        say("Building the indexes");
        let sql = std::mem::take(&mut job.state.settings.indexes);
        job.db.transaction(|| {
            plan_sql::run_script(&job.db, plan_files::INDEXES, &sql)
                .and_then(|()| job.state.save_settings(&job.db))
        })?;
    }
    Ok(())
}

/// An index that is built from all rows is quicker and smaller than one that grows with them. This
/// is for new tables of some size, whose ids cannot repeat.
pub fn put_off_primary_keys(job: &mut Job, layout: &Layout, existing: &Catalog) -> Result<()> {
    let entry = &job.state.entries[&layout.collection];
    let ids = entry.census.shape.field("_id");
    let is_unique = ids.is_all(|kind| kind == Kind::ObjectId)
        && !entry.is_time_series
        && job.source.live().is_none_or(|server| !server.is_sharded);
    if is_unique && ids.total() >= MANY_DOCUMENTS {
        for table in layout.tables.iter().filter(|table| !existing.contains_key(&table.name)) {
            let key = catalog::primary_key(&job.db, &table.qualified_name)?
                .context("a planned table has a key")?;
            job.db.run(&format!("ALTER TABLE {} DROP CONSTRAINT {key}", table.qualified_name))?;
            job.state.settings.keyless.insert(table.name.clone());
        }
    }
    Ok(())
}

fn add_primary_keys(job: &mut Job) -> Result<()> {
    let keyless = std::mem::take(&mut job.state.settings.keyless);
    let mut statements = Vec::new();
    for (name, table) in job.state.entries.values().flat_map(|entry| &entry.tables) {
        let qualified = job.target.qualified(name);
        if keyless.contains(name) && catalog::primary_key(&job.db, &qualified)?.is_none() {
            statements.push(format!(
                "ALTER TABLE {qualified} ADD PRIMARY KEY ({})",
                identifiers(&table.key)
            ));
        }
    }
    job.workers.run_each(statements)?;
    if keyless.is_empty() { Ok(()) } else { job.state.save_settings(&job.db) }
}

/// With no change stream, nothing else would tell that the rows are stale.
pub fn check_version(job: &Job, collection: &Collection) -> Result<()> {
    let is_same = job
        .state
        .entries
        .get(&collection.name)
        .is_none_or(|entry| entry.version == collection.version);
    ensure!(
        is_same || job.source.live().is_some(),
        "{:?} has changed since the migration began: run copy --restart",
        collection.name
    );
    Ok(())
}

fn load(job: &mut Job, collection: &Collection) -> Result<()> {
    check_version(job, collection)?;
    let layout = job.layout(&collection.name)?;
    let progress = Progress::new("Copying", &collection.name, collection.size);
    let faults = Mutex::new(Faults::default());
    // Two batches with the same unique value wait for each other. One worker gets past them.
    let mut is_careful = false;
    loop {
        let from = job.state.progress(&job.db, &collection.name)?.resume;
        let (workers, most_batches) = if is_careful {
            (1, 2 * job.workers.count as u64)
        } else {
            (job.workers.count, u64::MAX)
        };
        let (documents, mut is_whole) = (from.documents, false);
        let result = read_ahead(job.source, collection, from, layout.is_numbered, |batches| {
            let queue = Mutex::new(Queue {
                batches: Some(batches),
                is_drained: false,
                documents,
                taken: 0,
                most_batches,
                oplog_checked: Instant::now(),
            });
            let load = Load {
                source: job.source,
                state: &job.state,
                layout: &layout,
                queue,
                faults: &faults,
                progress: &progress,
            };
            job.workers.run(workers, |db| load.work(db))?;
            let queue = load.queue.into_inner();
            is_whole = queue.is_drained
                && job.state.progress(&job.db, &collection.name)?.resume.documents
                    == queue.documents;
            Ok(())
        });
        let is_deadlock = result.as_ref().is_err_and(|error| target::has_code(error, DEADLOCK));
        if !is_deadlock {
            result?;
        }
        if faults.lock().count() > 0 || is_whole {
            break;
        }
        is_careful = is_deadlock;
    }
    progress.finish();
    match faults.into_inner() {
        faults if faults.count() > 0 => job.report_faults(&layout, faults, false),
        _ => job.state.mark_copied(&job.db, &collection.name),
    }
}

struct Queue {
    /// `None` once a worker has failed.
    batches: Option<Receiver<Batch>>,
    is_drained: bool,
    /// How many come before the next batch.
    documents: u64,
    taken: u64,
    most_batches: u64,
    oplog_checked: Instant,
}

struct Load<'a> {
    source: &'a Source,
    state: &'a State,
    layout: &'a Layout,
    queue: Mutex<Queue>,
    faults: &'a Mutex<Faults>,
    progress: &'a Progress,
}

impl Load<'_> {
    fn work(&self, db: &Connection) -> Result<()> {
        let mut result = Ok(true);
        while matches!(result, Ok(true)) {
            result = self.write_next(db);
        }
        // First, since others may wait for this batch's turn to end, and the queue for them.
        db.run("ROLLBACK").ok();
        self.queue.lock().batches.take_if(|_| result.is_err());
        result.map(drop)
    }

    /// Returns false if there is no more to do.
    fn write_next(&self, db: &Connection) -> Result<bool> {
        let Some((batch, turn, before)) = self.take(db)? else { return Ok(false) };
        let name = &self.layout.collection;
        let documents = batch.documents();
        let written =
            writer::insert(db, self.layout, &self.state.entries[name].census.shape, &documents)?;
        let mut waiting = Vec::new();
        for fault in written.faults {
            let id = DocumentId::of(documents[fault.document]);
            match fault.cause {
                // It may have changed since the plan, or have taken a unique value from another.
                _ if self.source.live().is_some()
                    && !matches!(fault.cause, Cause::Refused { is_duplicate: false, .. }) =>
                {
                    waiting.push(id);
                }
                cause => self.faults.lock().add(fault.path, cause, &id),
            }
        }
        waiting.dedup();
        self.state.add_waiting(db, name, &waiting)?;
        self.progress.add(batch.count, batch.size);

        // After a problem, the other batches are only tried, to list all problems at once.
        let refused = || self.faults.lock().count();
        if refused() == 0 {
            self.lock_turn(db, turn - 1)?;
            if self.state.advance(db, name, before, &batch.end, written.rows)? {
                db.run("COMMIT")?;
                return Ok(true);
            }
        }
        db.run("ROLLBACK")?;
        Ok((1..MAX_REFUSED).contains(&refused()))
    }

    /// Begins the next batch's transaction. Returns it, its turn, and the documents before it.
    fn take(&self, db: &Connection) -> Result<Option<(Batch, u64, u64)>> {
        let mut queue = self.queue.lock();
        if let (Some(server), Some(position)) = (self.source.live(), &self.state.position)
            && queue.oplog_checked.elapsed() > CHECK_OPLOG_EVERY
        {
            server.stream(position.clone()).check()?;
            queue.oplog_checked = Instant::now();
        }
        let Some(batches) = queue.batches.as_ref().filter(|_| queue.taken < queue.most_batches)
        else {
            return Ok(None);
        };
        let Ok(batch) = batches.recv() else {
            queue.is_drained = true;
            return Ok(None);
        };
        let before = std::mem::replace(&mut queue.documents, batch.end.documents);
        queue.taken += 1;
        db.begin()?;
        // A crash loses the batch together with its record, and a later commit waits for the disk.
        db.run("SET LOCAL synchronous_commit = off")?;
        self.lock_turn(db, queue.taken)?;
        Ok(Some((batch, queue.taken, before)))
    }

    /// A lock of the server's, so that it sees a deadlock in which the order has a part.
    fn lock_turn(&self, db: &Connection, turn: u64) -> Result<()> {
        db.query(
            "SELECT pg_advisory_xact_lock(hashtext($1), $2::int)",
            &[(&self.state.schema).into(), turn.into()],
        )?;
        Ok(())
    }
}
