//! The threads that read the source, and those that work on its batches.

use crate::source::{Batch, Collection, Resume, Source};
use crate::target::{Connection, Target};
use anyhow::Result;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, channel, sync_channel};
use std::thread;

/// More would seldom be faster, and each holds a batch in memory.
const MAX_DEFAULT_JOBS: usize = 8;
/// As much as one reply of MongoDB's, so that the workers are busy while the next is on its way.
const BATCHES_AHEAD: usize = 8;
/// Oversized batches in use have at most so many bytes together, unless there is only one.
const MAX_OVERSIZED_BYTES: usize = 16 << 20;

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
            let mut oversized = Oversized::default();
            source.scan(collection, from, is_numbered, &mut |mut batch| {
                oversized.wait_for_room(&mut batch);
                sender.send(batch).is_ok()
            })
        });
        consume(receiver).and(reader.join().expect("a panic ends the program"))
    })
}

/// The batches of large documents that are in use, with their bytes. However many workers there
/// are, only a few may hold one.
#[derive(Default)]
struct Oversized(VecDeque<(Receiver<()>, usize)>);

impl Oversized {
    fn wait_for_room(&mut self, batch: &mut Batch) {
        if !batch.is_oversized() {
            return;
        }
        let mut bytes = batch.byte_len() + self.0.iter().map(|(_, bytes)| bytes).sum::<usize>();
        while bytes > MAX_OVERSIZED_BYTES
            && let Some((dropped, freed)) = self.0.pop_front()
        {
            dropped.recv().ok();
            bytes -= freed;
        }
        let (in_use, dropped) = channel();
        batch.in_use = Some(in_use);
        self.0.push_back((dropped, batch.byte_len()));
    }
}
