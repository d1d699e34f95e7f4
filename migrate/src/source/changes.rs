//! The database's change stream, as a list of what has changed. The documents are read afresh.

use super::server::{self, Cursor, Server};
use crate::document::{Document, DocumentId, Value, lossy};
use crate::report::progress::say;
use anyhow::{Context, Result};
use bson::{doc, rawdoc};
use mongodb::options::RunCursorCommandOptions;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

const BATCH_EVENTS: u32 = 5000;
const WAIT: Duration = Duration::from_millis(100);
const CHECK_PRIMARY_EVERY: Duration = Duration::from_secs(1);
/// An idle server logs a no-op every ten seconds.
const STANDSTILL: Duration = Duration::from_secs(30);
const MAJORITY_WAIT_MILLIS: i32 = 15_000;
/// ChangeStreamFatalError and ChangeStreamHistoryLost.
const LOST: [i32; 2] = [280, 286];

/// All changes before `time` have been read. A cluster time has seconds in its upper half.
#[derive(Clone, PartialEq)]
pub struct Position {
    pub token: Option<String>,
    pub time: u64,
}

impl Position {
    pub fn after(time: u64) -> Self {
        Self { token: None, time: time + 1 }
    }
}

pub struct Change {
    pub time: u64,
    pub collection: String,
    /// `None` if the whole collection was dropped, renamed or replaced.
    pub id: Option<DocumentId>,
    pub is_delete: bool,
}

pub struct Stream<'a> {
    server: &'a Server,
    cursor: Option<Cursor<'a>>,
    pub position: Position,
    /// The election that made the cursor's server the primary, and when that was last confirmed.
    election: (Option<bson::Bson>, Instant),
    moved: Instant,
}

impl Server {
    /// A cluster time that is no earlier than any write that was acknowledged before this call.
    /// A stream has all of those once its position is later.
    pub fn barrier(&self) -> Result<u64> {
        // A deposed primary fails such a read, and the real one answers it by logging a no-op.
        self.read_linearizably()?;
        // A router hears from every shard only by dbStats.
        let time = cluster_time(&self.command(doc! {"dbStats": 1})?)?;
        self.seen.fetch_max(time, Ordering::Relaxed);
        // In a replica set all those writes are before the no-op, so a stream need not wait for a
        // later one. Another shard's last write may be at this very time.
        Ok(if self.is_sharded { time } else { time - 1 })
    }

    /// Makes sure that no read is older than this program's start.
    pub fn see_the_present(&self) -> Result<()> {
        if self.seen.load(Ordering::Relaxed) == 0 { self.barrier().map(drop) } else { Ok(()) }
    }

    /// The seconds from a position to the latest write.
    pub fn lag(&self, position: &Position) -> Result<u64> {
        Ok((cluster_time(&self.command(doc! {"ping": 1})?)? >> 32)
            .saturating_sub(position.time >> 32))
    }

    pub fn stream(&self, position: Position) -> Stream<'_> {
        let now = Instant::now();
        Stream { server: self, cursor: None, position, election: (None, now), moved: now }
    }

    /// Calls `each` for every change from `position` up to this call, and perhaps a few later ones.
    pub fn each_change_since(
        &self,
        position: Position,
        mut each: impl FnMut(Change) -> Result<()>,
    ) -> Result<()> {
        let barrier = self.barrier()?;
        let mut stream = self.stream(position);
        while stream.position.time <= barrier {
            stream.next_changes()?.into_iter().try_for_each(&mut each)?;
        }
        Ok(())
    }

    fn read_linearizably(&self) -> Result<()> {
        let find = doc! {
            "find": "objectid-migrate", "limit": 1, "singleBatch": true, "projection": {"_id": 1},
            "readConcern": {"level": "linearizable"}, "maxTimeMS": MAJORITY_WAIT_MILLIS,
        };
        self.command(find)
            .map(drop)
            .context("could not confirm that a majority of MongoDB's members have its writes")
    }

    fn command(&self, command: bson::Document) -> Result<bson::Document> {
        Ok(self.runtime.block_on(self.database.run_command(command).into_future())?)
    }
}

fn cluster_time(reply: &bson::Document) -> Result<u64> {
    let time =
        reply.get_document("$clusterTime").and_then(|time| time.get_timestamp("clusterTime"));
    let time = time
        .or_else(|_| reply.get_timestamp("operationTime"))
        .context("the server gave no cluster time")?;
    Ok(u64::from(time.time) << 32 | u64::from(time.increment))
}

impl Stream<'_> {
    /// Waits a moment if there are none.
    pub fn next_changes(&mut self) -> Result<Vec<Change>> {
        self.read().map_err(|error| match server::code(&error) {
            Some(code) if LOST.contains(&code) => error.context(
                "MongoDB's oplog no longer reaches back to the last change that was applied, so the \
                 tables are stale. Enlarge the oplog, and run copy --restart",
            ),
            _ => error,
        })
    }

    /// Fails if the oplog no longer reaches back. A router finds that out only at the second batch.
    pub fn check(mut self) -> Result<()> {
        self.next_changes().and_then(|_| self.next_changes()).map(drop)
    }

    /// A cursor stays on a primary that steps down, and which may then fall behind for good. A
    /// router does not tell of its shards' elections, so there the sign is that nothing moves.
    fn leave_old_primary(&mut self) -> Result<()> {
        if self.cursor.is_none() || self.election.1.elapsed() > CHECK_PRIMARY_EVERY {
            let election = self.server.command(doc! {"isMaster": 1})?.remove("electionId");
            let (earlier, _) = std::mem::replace(&mut self.election, (election, Instant::now()));
            if earlier != self.election.0 && self.cursor.take().is_some() {
                say("MongoDB has held an election, and the change stream goes on from its primary");
            }
        }
        if self.moved.elapsed() > STANDSTILL {
            (self.cursor, self.moved) = (None, Instant::now());
        }
        Ok(())
    }

    fn read(&mut self) -> Result<Vec<Change>> {
        self.leave_old_primary()?;
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            None => self.cursor.insert(open(self.server, &self.position)?),
        };
        // Dropping the database ends the stream. Another begins after that event.
        let Some(batch) = cursor.next()? else {
            self.cursor = None;
            return Ok(Vec::new());
        };
        let reply =
            Document(batch.as_raw_document().as_bytes()).get("cursor").and_then(Value::document);
        let mut token = reply.and_then(|cursor| cursor.get("postBatchResumeToken"));
        let mut changes = Vec::new();
        for event in server::documents(&batch)? {
            let text = |value: Option<Value>| Some(lossy(value?.string()?).into_owned());
            let Some(Value::Timestamp(time)) = event.get("clusterTime") else {
                anyhow::bail!("a change event has no time")
            };
            let operation = text(event.get("operationType")).unwrap_or_default();
            let key = event.get("documentKey").and_then(Value::document);
            if operation == "invalidate" {
                token = event.get("_id");
            }
            // A rename names two collections, and one may be in another database.
            for namespace in ["ns", "to"].into_iter().filter_map(|key| event.get(key)?.document()) {
                if let Some(collection) = text(namespace.get("coll"))
                    && text(namespace.get("db")).as_deref() == Some(self.server.database.name())
                {
                    changes.push(Change {
                        time,
                        collection,
                        id: key.map(DocumentId::of),
                        is_delete: operation == "delete",
                    });
                }
            }
            self.server.seen.fetch_max(time, Ordering::Relaxed);
        }
        let token = token
            .and_then(|token| Some(lossy(token.document()?.get("_data")?.string()?).into_owned()));
        let time = token
            .as_deref()
            .and_then(time_of)
            .context("the change stream gave no position that we can read")?;
        if token != self.position.token {
            self.moved = Instant::now();
        }
        self.position = Position { token, time };
        Ok(changes)
    }
}

fn open<'a>(server: &'a Server, position: &Position) -> Result<Cursor<'a>> {
    let start = match &position.token {
        Some(token) => rawdoc! {"startAfter": {"_data": token.as_str()}},
        None => rawdoc! {"startAtOperationTime": server::timestamp(position.time)},
    };
    // Without its document, no event is too large to be sent.
    let fields = rawdoc! {"operationType": 1, "clusterTime": 1, "ns": 1, "to": 1, "documentKey": 1};
    let pipeline = bson::rawbson!([{"$changeStream": start}, {"$project": fields}]);
    let command = rawdoc! {"aggregate": 1, "pipeline": pipeline, "cursor": {"batchSize": BATCH_EVENTS as i32}};
    let options =
        RunCursorCommandOptions::builder().batch_size(BATCH_EVENTS).max_time(WAIT).build();
    server.cursor(command, options)
}

/// A token is hex, and begins with the tag of a timestamp and its eight bytes.
fn time_of(token: &str) -> Option<u64> {
    u64::from_str_radix(token.strip_prefix("82")?.get(..16)?, 16).ok()
}
