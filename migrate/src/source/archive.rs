//! mongodump's archive: a list of collections, and then blocks of their documents in any order.

use super::Collection;
use super::files::{Content, definition, read_bson, unzipped};
use crate::document::{Document, Value, lossy};
use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

pub const MAGIC: [u8; 4] = 0x8199_e26du32.to_le_bytes();
static CHECKSUM: crc::Crc<u64, crc::Table<16>> =
    crc::Crc::<u64, crc::Table<16>>::new(&crc::CRC_64_XZ);

/// Where one collection's documents are.
pub struct Blocks {
    file: Arc<File>,
    ranges: Vec<Range<u64>>,
}

impl Blocks {
    pub fn reader(&self) -> Self {
        Self { file: self.file.clone(), ranges: self.ranges.iter().rev().cloned().collect() }
    }
}

/// Of a [`Blocks::reader`], whose next range is its last.
impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ranges.pop_if(|range| range.is_empty()).is_some() {}
        let Some(range) = self.ranges.last_mut() else { return Ok(0) };
        let len = (range.end - range.start).min(buffer.len() as u64) as usize;
        self.file.read_exact_at(&mut buffer[..len], range.start)?;
        range.start += len as u64;
        Ok(len)
    }
}

pub fn is_system_database(name: &str) -> bool {
    ["", "admin", "config", "local"].contains(&name)
}

pub fn open(path: &Path, version: String) -> Result<Vec<(Collection, Content)>> {
    let mut file = File::open(path)?;
    let mut start = [0; MAGIC.len()];
    file.read_exact_at(&mut start, 0)?;
    if start != MAGIC {
        // Each collection is read several times, and a compressed file cannot seek.
        let mut plain = tempfile::tempfile().context("could not make a temporary file")?;
        let copied = io::copy(&mut unzipped(file)?, &mut plain);
        copied.with_context(|| {
            format!(
                "could not unpack it beyond byte {}",
                plain.metadata().map_or(0, |plain| plain.len())
            )
        })?;
        file = plain;
    }
    file.seek(io::SeekFrom::Start(MAGIC.len() as u64))?;
    let file = Arc::new(file);
    let mut reader = Reader {
        file: BufReader::with_capacity(1 << 16, &file),
        offset: MAGIC.len() as u64,
        bytes: Vec::new(),
    };
    let index = reader.index();
    let mut found = Vec::new();
    let mut databases = Vec::new();
    for ((database, name), entry) in index.with_context(|| format!("byte {}", reader.offset))? {
        let size = entry.ranges.iter().map(|range| range.end - range.start).sum();
        let collection =
            Collection { name, definition: entry.definition, version: version.clone(), size };
        if !is_system_database(&database) {
            let content = if collection.is_view() || collection.is_time_series() {
                Content::not_dumped()
            } else {
                ensure!(
                    entry.is_whole,
                    "the file ends too soon, in the collection {:?}",
                    collection.name
                );
                Content::Archived(Blocks { file: file.clone(), ranges: entry.ranges })
            };
            found.push((collection, content));
            databases.push(database);
        }
    }
    databases.sort();
    databases.dedup();
    ensure!(
        databases.len() < 2,
        "it has several databases, {}. Dump one with --db",
        databases.join(" and ")
    );
    Ok(found)
}

struct Entry {
    definition: Vec<u8>,
    ranges: Vec<Range<u64>>,
    checksum: crc::Digest<'static, u64, crc::Table<16>>,
    is_whole: bool,
}

struct Reader<'a> {
    file: BufReader<&'a File>,
    offset: u64,
    bytes: Vec<u8>,
}

impl Reader<'_> {
    /// By database and collection.
    fn index(&mut self) -> Result<IndexMap<(String, String), Entry>> {
        let text = |document: Document, key| {
            lossy(document.get(key).and_then(Value::string).unwrap_or_default()).into_owned()
        };
        let name = |document: Document| (text(document, "db"), text(document, "collection"));
        let entry = |definition| Entry {
            definition,
            ranges: Vec::new(),
            checksum: CHECKSUM.digest(),
            is_whole: false,
        };
        let mut entries = IndexMap::new();
        self.next()?.context("the archive has no header")?;
        while let Some(listed) = self.next()? {
            let metadata = Some(text(listed, "metadata")).filter(|text| !text.is_empty());
            entries.insert(
                name(listed),
                entry(definition(metadata.as_deref().unwrap_or("{}").as_bytes())?),
            );
        }
        while !self.file.fill_buf()?.is_empty() {
            let header = self.next()?.context("a block has no header")?;
            let name = name(header);
            let is_last = header.get("EOF") == Some(Value::Bool(true));
            let checksum = header.get("CRC");
            let checksum =
                if let Some(Value::Long(checksum)) = checksum { checksum as u64 } else { 0 };
            if !entries.contains_key(&name) && !super::is_internal(&name.1) {
                bail!("a block belongs to no collection");
            }
            let entry =
                entries.entry(name.clone()).or_insert_with(|| entry(Document::EMPTY.0.into()));
            let (start, mut len) = (self.offset, 0);
            while let Some(document) = self.next()? {
                entry.checksum.update(document.0);
                len += document.0.len() as u64;
            }
            entry.ranges.push(start..start + len);
            entry.is_whole = is_last;
            ensure!(
                !is_last || entry.checksum.clone().finalize() == checksum,
                "the collection {:?} is damaged: its checksum is wrong",
                name.1
            );
        }
        Ok(entries)
    }

    fn next(&mut self) -> Result<Option<Document<'_>>> {
        let document = read_bson(&mut self.file, &mut self.bytes)?;
        self.offset += document.map_or(4, |document| document.0.len() as u64);
        Ok(document)
    }
}
