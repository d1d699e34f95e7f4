//! A running MongoDB: its collections and their documents.

use super::{Batch, Collection, Resume, Sink, is_internal};
use crate::document::{Builder, Document, DocumentId, Value, lossy};
use anyhow::{Context, Result, bail, ensure};
use bson::{RawDocumentBuf, Timestamp, doc, rawdoc};
use futures_util::StreamExt;
use mongodb::error::{Error, ErrorKind};
use mongodb::options::{ClientOptions, RunCursorCommandOptions};
use mongodb::raw_batch_cursor::{RawBatch, RawBatchCursor};
use mongodb::{Client, Database};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::runtime::Runtime;

/// We always read the primary, and decode no UUID.
const IGNORED_OPTIONS: [&str; 5] = [
    "readpreference",
    "readpreferencetags",
    "maxstalenessseconds",
    "readconcernlevel",
    "uuidrepresentation",
];
const NAMESPACE_NOT_FOUND: i32 = 26;

pub struct Server {
    pub(super) database: Database,
    pub(super) runtime: Runtime,
    pub has_oplog: bool,
    pub is_sharded: bool,
    set_name: Option<String>,
    /// The latest cluster time that we know of. No read is older.
    pub(super) seen: AtomicU64,
}

pub(super) struct Cursor<'a> {
    server: &'a Server,
    inner: RawBatchCursor,
}

impl Server {
    pub fn open(uri: &str) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let connect = async {
            let mut options = ClientOptions::parse(without_ignored_options(uri)).await?;
            options.app_name.get_or_insert("objectid-migrate".into());
            options.server_selection_timeout.get_or_insert(Duration::from_secs(10));
            let database = Client::with_options(options)?.default_database();
            let database =
                database.context("the URI names no database, as in mongodb://localhost/shop")?;
            anyhow::Ok((database.run_command(doc! {"isMaster": 1}).await?, database))
        };
        let (hello, database) =
            runtime.block_on(connect).context("could not connect to MongoDB")?;
        ensure!(
            hello.get_bool("ismaster").unwrap_or(false),
            "this MongoDB server is not the primary. Name the primary, or take directConnection out of the URI"
        );
        let set_name = hello.get_str("setName").ok().map(str::to_owned);
        let is_sharded = hello.get_str("msg").is_ok_and(|msg| msg == "isdbgrid");
        Ok(Self {
            database,
            runtime,
            has_oplog: is_sharded || set_name.is_some(),
            is_sharded,
            set_name,
            seen: 0.into(),
        })
    }

    pub(super) fn identity(&self) -> String {
        let place = match &self.set_name {
            Some(name) => format!("the replica set {name}"),
            None if self.is_sharded => "a sharded cluster".into(),
            None => "a standalone server".into(),
        };
        format!("the database {} of {place}", self.database.name())
    }

    /// Each collection's name and version, in one round trip.
    pub fn versions(&self) -> Result<Vec<Collection>> {
        self.list(None)
    }

    fn list(&self, only: Option<&str>) -> Result<Vec<Collection>> {
        let filter = only.map_or(rawdoc! {}, |name| rawdoc! {"name": name});
        let mut found = Vec::new();
        self.each(rawdoc! {"listCollections": 1, "filter": filter}, |info| {
            let name =
                lossy(info.get("name").and_then(Value::string).unwrap_or_default()).into_owned();
            let uuid = info.get("info").and_then(Value::document).and_then(|info| info.get("uuid"));
            let mut definition = Builder::default();
            definition
                .push(b"options", info.get("options").unwrap_or(Value::Document(Document::EMPTY)));
            let version = uuid.and_then(crate::document::json::as_string).unwrap_or_default();
            found.push(Collection {
                name,
                definition: definition.into_document(),
                version,
                size: 0,
            });
            true
        })?;
        found.retain(|collection| !is_internal(&collection.name));
        Ok(found)
    }

    pub(super) fn collections(&self, only: Option<&str>) -> Result<Vec<Collection>> {
        let mut all = self.list(only)?;
        for collection in all.iter_mut().filter(|collection| !collection.is_view()) {
            let name = collection.name.as_str();
            let mut definition = Builder::default();
            let mut count = 0u32;
            definition.push(b"options", Value::Document(collection.options()));
            let start = definition.open_array(b"indexes");
            let listed = self.each(rawdoc! {"listIndexes": name}, |index| {
                definition.push(count.to_string().as_bytes(), Value::Document(index));
                count += 1;
                true
            });
            // It was dropped just now.
            listed.or_else(|error| {
                if code(&error) == Some(NAMESPACE_NOT_FOUND) { Ok(()) } else { Err(error) }
            })?;
            definition.close(start);
            let size = self.database.collection::<()>(name);
            collection.size =
                self.runtime.block_on(size.estimated_document_count().into_future())?;
            collection.definition = definition.into_document();
        }
        Ok(all)
    }

    /// In the order of `_id`, so that it can go on from any batch.
    pub(super) fn scan(&self, collection: &Collection, from: Resume, sink: Sink) -> Result<()> {
        // A plain $gt would find only the ids of the same type.
        let filter = match &from.last_id {
            Some(id) => rawdoc! {"$expr": {"$gt": ["$_id", {"$literal": raw(id)?}]}},
            None => rawdoc! {},
        };
        let mut find = self.find(&collection.name, filter);
        if !from.is_any_order {
            // A time series has no index on _id, so the server sorts it.
            find.append(bson::cstr!("sort"), rawdoc! {"_id": 1});
            find.append(bson::cstr!("allowDiskUse"), true);
        }

        let mut batch = Batch::default();
        let mut documents = from.documents;
        let mut last = Vec::new();
        let mut hand_over = |mut batch: Batch, last: &[u8]| {
            documents += batch.count as u64;
            (batch.size, batch.end) = (
                batch.count as u64,
                Resume {
                    documents,
                    last_id: Some(DocumentId::of(Document(last))),
                    is_any_order: false,
                },
            );
            sink(batch)
        };
        let mut is_wanted = true;
        self.each(find, |document| {
            // Documents with one _id stay together, or a scan that goes on after it would skip some.
            let identity = |document: Document| document.get("_id").map(Value::identity);
            if batch.is_full() && identity(document) != identity(Document(&last)) {
                is_wanted = hand_over(std::mem::take(&mut batch), &last);
            }
            batch.push(document);
            if batch.is_full() {
                last = DocumentId::of(document).0;
            }
            is_wanted
        })?;
        if let Some(last) = batch.documents().pop().filter(|_| is_wanted).map(DocumentId::of) {
            hand_over(batch, &last.0);
        }
        Ok(())
    }

    /// The documents that have these ids now. `None` if they have more than `most` bytes.
    pub fn read<'a>(
        &self,
        collection: &str,
        ids: impl IntoIterator<Item = &'a DocumentId>,
        most: usize,
    ) -> Result<Option<Batch>> {
        let mut list = Builder::default();
        let start = list.open_array(b"$in");
        for (place, id) in ids.into_iter().enumerate() {
            list.push(itoa::Buffer::new().format(place).as_bytes(), id.value());
        }
        list.close(start);
        // A command has at most 16 MB.
        if list.bytes.len() > most / 4 {
            return Ok(None);
        }
        let filter = rawdoc! {"_id": RawDocumentBuf::from_bytes(list.into_document())?};
        let mut batch = Batch::default();
        let mut find = self.find(collection, filter);
        find.append(bson::cstr!("batchSize"), i32::MAX);
        self.each(find, |document| {
            batch.push(document);
            batch.byte_len() <= most
        })?;
        Ok(Some(batch).filter(|batch| batch.byte_len() <= most))
    }

    fn find(&self, collection: &str, filter: RawDocumentBuf) -> RawDocumentBuf {
        let mut find = rawdoc! {"find": collection, "filter": filter};
        // What a majority does not have can be rolled back, and no change event would say so. After
        // an election, a new primary may at first be behind what we have seen.
        if let time @ 1.. = self.seen.load(Ordering::Relaxed) {
            find.append(
                bson::cstr!("readConcern"),
                rawdoc! {"level": "majority", "afterClusterTime": timestamp(time)},
            );
        }
        find
    }

    /// Calls `each` for the documents of a command's cursor, until it returns false.
    fn each(&self, command: RawDocumentBuf, mut each: impl FnMut(Document) -> bool) -> Result<()> {
        let mut cursor = self.cursor(command, RunCursorCommandOptions::default())?;
        while let Some(batch) = cursor.next()? {
            if !documents(&batch)?.all(&mut each) {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn cursor(
        &self,
        command: RawDocumentBuf,
        options: RunCursorCommandOptions,
    ) -> Result<Cursor<'_>> {
        let open = self.database.run_raw_cursor_command(command).with_options(options).batch();
        Ok(Cursor { server: self, inner: self.runtime.block_on(open)? })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes our cursors and sessions, unless the server is gone.
        let shutdown = self.database.client().clone().shutdown().into_future();
        self.runtime
            .block_on(async { tokio::time::timeout(Duration::from_secs(1), shutdown).await.ok() });
    }
}

impl Cursor<'_> {
    pub fn next(&mut self) -> Result<Option<RawBatch>> {
        Ok(self.server.runtime.block_on(self.inner.next()).transpose()?)
    }
}

pub(super) fn documents(batch: &RawBatch) -> Result<impl Iterator<Item = Document<'_>>> {
    Ok(Document(batch.doc_slices()?.as_bytes()).values().filter_map(Value::document))
}

pub(super) fn timestamp(time: u64) -> Timestamp {
    Timestamp { time: (time >> 32) as u32, increment: time as u32 }
}

fn raw(id: &DocumentId) -> Result<bson::RawBson> {
    match bson::RawDocument::from_bytes(&id.0)?.iter().next() {
        Some(field) => Ok(field?.1.into()),
        None => bail!("the last _id that was copied is empty"),
    }
}

fn without_ignored_options(uri: &str) -> String {
    let Some((start, options)) = uri.rsplit_once('?') else { return uri.into() };
    let is_kept = |option: &&str| {
        !IGNORED_OPTIONS.contains(&&*option.split('=').next().unwrap_or("").to_lowercase())
    };
    format!("{start}?{}", options.split('&').filter(is_kept).collect::<Vec<_>>().join("&"))
}

pub(super) fn code(error: &anyhow::Error) -> Option<i32> {
    match &*error.downcast_ref::<Error>()?.kind {
        ErrorKind::Command(error) => Some(error.code),
        _ => None,
    }
}

/// A lost connection, an election, a server that stops, or a cursor that one of them ended.
pub fn is_transient(error: &anyhow::Error) -> bool {
    const CODES: [i32; 24] = [
        6, 7, 43, 50, 63, 64, 89, 91, 133, 134, 136, 150, 175, 189, 234, 237, 262, 9001, 10107,
        11600, 11602, 13388, 13435, 13436,
    ];
    error.downcast_ref::<Error>().is_some_and(|error| match &*error.kind {
        ErrorKind::Command(failure) => {
            CODES.contains(&failure.code) || error.contains_label("ResumableChangeStreamError")
        }
        // The driver takes a reply that was cut off for malformed BSON.
        ErrorKind::Bson(_) => true,
        kind => matches!(
            kind,
            ErrorKind::Io(_)
                | ErrorKind::ConnectionPoolCleared { .. }
                | ErrorKind::ServerSelection { .. }
        ),
    })
}

/// The driver's own text has its whole topology, and the server's reply in hex.
pub fn describe(error: &Error) -> String {
    match &*error.kind {
        ErrorKind::Command(error) => format!("{} ({})", error.message, error.code_name),
        ErrorKind::ServerSelection { message, .. } => match message.split_once("Error: Kind: ") {
            Some((_, cause)) => {
                format!("no primary answers: {}", cause.split(", labels").next().unwrap_or(cause))
            }
            None => "no primary answers".into(),
        },
        kind => kind.to_string(),
    }
}
