//! MongoDB, its dumps and its JSON files. Each yields raw BSON, and none is written to.

mod archive;
pub mod changes;
mod files;
mod json;
pub mod server;

pub use files::definition;

use crate::document::{Builder, Document, DocumentId, Path, Value};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use server::Server;
use std::sync::mpsc::Sender;

/// A batch is one transaction and one thread's piece of work. These bound its memory.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_DOCUMENTS: usize = 4000;

pub enum Source {
    Server(Server),
    Files(files::Files),
}

#[derive(Clone, Default)]
pub struct Collection {
    pub name: String,
    /// The BSON of `{options, indexes}`, as in a dump's metadata.
    pub definition: Vec<u8>,
    /// Changes when the collection or the file is replaced.
    pub version: String,
    /// In the units of [`Batch::size`].
    pub size: u64,
}

impl Collection {
    pub fn options(&self) -> Document<'_> {
        Document(&self.definition)
            .get("options")
            .and_then(Value::document)
            .unwrap_or(Document::EMPTY)
    }

    pub fn indexes(&self) -> impl Iterator<Item = Document<'_>> {
        indexes(Document(&self.definition))
    }

    pub fn is_view(&self) -> bool {
        self.options().get("viewOn").is_some() && !self.is_time_series()
    }

    pub fn is_time_series(&self) -> bool {
        self.options().get("timeseries").is_some()
    }
}

pub fn indexes(definition: Document<'_>) -> impl Iterator<Item = Document<'_>> {
    let Some(Value::Array(all)) = definition.get("indexes") else {
        return Document::EMPTY.values().filter_map(Value::document);
    };
    all.values().filter_map(Value::document)
}

/// MongoDB's own collections, and those that `$out` fills before it renames them.
pub fn is_internal(name: &str) -> bool {
    name.starts_with("system.") || name.starts_with("tmp.agg_out.")
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Filter {
    /// Only this collection; repeat it for more
    #[arg(long, value_name = "COLLECTION")]
    pub include: Vec<String>,
    /// Not this collection; repeat it for more
    #[arg(long, value_name = "COLLECTION")]
    pub exclude: Vec<String>,
}

impl Filter {
    pub fn admits(&self, name: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|other| other == name);
        !is_internal(name)
            && !lists(&self.exclude)
            && (self.include.is_empty() || lists(&self.include))
    }

    /// Refuses a name that is misspelled.
    pub fn check<'a>(&self, collections: impl Iterator<Item = &'a String>) -> Result<()> {
        let names: Vec<_> = collections.map(String::as_str).collect();
        match self.include.iter().chain(&self.exclude).find(|name| !names.contains(&name.as_str()))
        {
            Some(name) => {
                bail!("the source has no collection {name:?}. It has: {}", names.join(", "))
            }
            None => Ok(()),
        }
    }
}

/// How far a scan has come. A file is read again up to there; a server seeks.
#[derive(Clone, Default)]
pub struct Resume {
    pub documents: u64,
    pub last_id: Option<DocumentId>,
    /// For a scan that never resumes. It is quicker, but may see a document twice that is deleted
    /// and inserted again, and does not keep documents with one `_id` in one batch.
    pub is_any_order: bool,
}

#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    pub count: usize,
    /// For the progress: documents of a server, and bytes of a file.
    pub size: u64,
    /// Where the next batch begins.
    pub end: Resume,
    /// Its receiver learns when the batch is dropped.
    pub in_use: Option<Sender<()>>,
}

impl Batch {
    pub fn documents(&self) -> Vec<Document<'_>> {
        let mut rest = &*self.bytes;
        std::iter::from_fn(|| Document::take(&mut rest)).collect()
    }

    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    /// One document has made it much larger than a batch should be.
    pub fn is_oversized(&self) -> bool {
        self.bytes.len() > BATCH_BYTES + BATCH_BYTES / 4
    }

    fn is_full(&self) -> bool {
        self.bytes.len() >= BATCH_BYTES || self.count >= BATCH_DOCUMENTS
    }

    fn push(&mut self, document: Document) {
        // A batch that has come so far is likely to fill up, and to grow would copy it many times.
        if self.count == 100 {
            self.bytes.reserve(BATCH_BYTES + BATCH_BYTES / 8);
        }
        self.bytes.extend_from_slice(document.0);
        self.count += 1;
    }

    fn push_numbered(&mut self, document: Document, number: u64) {
        let mut numbered = Builder::default();
        numbered.push(Path::NUMBER.as_bytes(), Value::Long(number as i64));
        for (key, value) in document.fields() {
            numbered.push(key, value);
        }
        self.push(Document(&numbered.into_document()));
    }
}

/// Takes each batch, and returns false to end the scan.
pub type Sink<'a> = &'a mut dyn FnMut(Batch) -> bool;

impl Source {
    pub fn open(name: &str) -> Result<Self> {
        if name.starts_with("mongodb://") || name.starts_with("mongodb+srv://") {
            Server::open(name).map(Self::Server)
        } else {
            files::Files::open(name.as_ref()).map(Self::Files)
        }
    }

    /// By name, with the views.
    pub fn collections(&self) -> Result<Vec<Collection>> {
        let mut all = match self {
            Self::Server(server) => server.collections(None)?,
            Self::Files(files) => files.collections(),
        };
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn collection(&self, name: &str) -> Result<Option<Collection>> {
        match self {
            Self::Server(server) => Ok(server.collections(Some(name))?.pop()),
            Self::Files(files) => {
                Ok(files.collections().into_iter().find(|found| found.name == name))
            }
        }
    }

    /// Refuses a collection that a dump names but does not hold.
    pub fn check(&self, collection: &Collection) -> Result<()> {
        if let Self::Files(files) = self { files.check(&collection.name) } else { Ok(()) }
    }

    /// If `is_numbered`, each document gets its place in the file under [`Path::NUMBER`].
    pub fn scan(
        &self,
        collection: &Collection,
        from: Resume,
        is_numbered: bool,
        sink: Sink,
    ) -> Result<()> {
        match self {
            Self::Server(server) => server.scan(collection, from, sink),
            Self::Files(files) => files.scan(&collection.name, from.documents, is_numbered, sink),
        }
    }

    /// The same for any address of one replica set.
    pub fn identity(&self) -> String {
        match self {
            Self::Server(server) => server.identity(),
            Self::Files(_) => "files".into(),
        }
    }

    pub fn has_unique_ids(&self) -> bool {
        matches!(self, Self::Server(server) if !server.is_sharded)
    }

    /// The server, if it has a change stream.
    pub fn live(&self) -> Option<&Server> {
        match self {
            Self::Server(server) if server.has_oplog => Some(server),
            _ => None,
        }
    }
}
