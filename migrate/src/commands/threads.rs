//! The threads that read the source, and those that work on its batches.

use crate::source::{Batch, Collection, Resume, Source};
use crate::target::{Connection, Target};
use anyhow::Result;
use parking_lot::Mutex;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

/// More would seldom be faster, and each holds a batch in memory.
const MAX_DEFAULT_JOBS: usize = 8;
const BATCHES_AHEAD: usize = 4;

/// Threads, each with a connection of its own.
pub struct Workers {
    target: Target,
    pub count: usize,
    connections: Vec<Connection>,
}

impl Workers {
    pub fn new(target: &Target, jobs: Option<NonZeroUsize>) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_JOBS);
        let count = jobs.map_or(cores, usize::from);
        Self { target: target.clone(), count, connections: Vec::new() }
    }

    /// Each statement is a transaction of its own.
    pub fn run_each(&mut self, statements: Vec<String>) -> Result<()> {
        let count = self.count.min(statements.len());
        let statements = Mutex::new(statements);
        let next = || statements.lock().pop();
        self.run(count, |db| std::iter::from_fn(next).try_for_each(|sql| Ok(db.run(&sql)?)))
    }

    /// Runs `work` in `count` threads.
    pub fn run(
        &mut self,
        count: usize,
        work: impl Fn(&Connection) -> Result<()> + Sync,
    ) -> Result<()> {
        while self.connections.len() < count {
            self.connections.push(self.target.connect()?);
        }
        let work = &work;
        thread::scope(|scope| {
            let threads: Vec<_> = self.connections[..count]
                .iter_mut()
                .map(|db| scope.spawn(move || work(db)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a panic ends the program"))
                .fold(Ok(()), Result::and)
        })
    }
}

/// Reads a collection in a thread of its own, while `consume` takes its batches.
pub fn read_ahead(
    source: &Source,
    collection: &Collection,
    from: Resume,
    is_numbered: bool,
    consume: impl FnOnce(Receiver<Batch>) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = sync_channel(BATCHES_AHEAD);
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            source.scan(collection, from, is_numbered, &mut |batch| sender.send(batch).is_ok())
        });
        consume(receiver).and(reader.join().expect("a panic ends the program"))
    })
}
