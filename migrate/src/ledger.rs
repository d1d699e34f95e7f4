//! Every key and every id of a source, in a temporary file, to find repeats and references.
//!
//! Records are spread over parts by their hash, so that only one part's keys are in memory at once.

use crate::document::{Builder, Document, Value, json, lossy, spelled_id};
use crate::plan::draft::AllMatches;
use anyhow::{Context, Result};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use smallvec::SmallVec;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

const PARTS: usize = 512;
const CHUNK_BYTES: usize = 16 << 10;

/// A record's site, if it is no reference at a site of the census.
const ID: u32 = u32::MAX;
const ID_STRING: u32 = u32::MAX - 1;
const OTHER_KEY: u32 = u32::MAX - 2;

pub struct Ledger {
    file: File,
    written: u64,
    parts: Vec<Part>,
    failure: Option<io::Error>,
}

#[derive(Clone, Default)]
struct Part {
    /// Each chunk's offset in the file, and its length.
    chunks: Vec<(u64, usize)>,
    buffer: Vec<u8>,
}

/// How often it happened, and one `_id`.
pub type Clash = (u64, String);

/// By the number of the collection.
#[derive(Default)]
pub struct Findings {
    pub repeats: HashMap<usize, Clash>,
    /// An id and the string that spells it.
    pub twins: HashMap<usize, Clash>,
    pub matches: AllMatches,
}

impl Ledger {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().context("could not make a temporary file; set TMPDIR")?;
        Ok(Self { file, written: 0, parts: vec![Part::default(); PARTS], failure: None })
    }

    pub fn add_key(&mut self, collection: usize, key: Value) {
        match (key, key.string().and_then(spelled_id)) {
            (Value::ObjectId(id), _) => self.add(collection, ID, &id),
            (_, Some(id)) => self.add(collection, ID_STRING, &id),
            _ => self.add_key_bytes(collection, &key.identity()),
        }
    }

    pub fn add_key_bytes(&mut self, collection: usize, key: &[u8]) {
        self.add(collection, OTHER_KEY, key);
    }

    pub fn add(&mut self, collection: usize, site: u32, bytes: &[u8]) {
        let part = &mut self.parts[FixedState::default().hash_one(bytes) as usize % PARTS];
        for word in [collection as u32, site, bytes.len() as u32] {
            part.buffer.extend_from_slice(&word.to_ne_bytes());
        }
        part.buffer.extend_from_slice(bytes);
        if part.buffer.len() >= CHUNK_BYTES - 64 {
            self.failure = self.failure.take().or_else(|| self.file.write_all(&part.buffer).err());
            part.chunks.push((self.written, part.buffer.len()));
            self.written += part.buffer.len() as u64;
            part.buffer.clear();
        }
    }

    pub fn findings(&mut self) -> Result<Findings> {
        self.failure
            .take()
            .map_or(Ok(()), Err)
            .context("could not write a temporary file; set TMPDIR")?;
        let mut findings = Findings::default();
        // Most keys are short and in one collection, and so take no allocation.
        let mut keys = HashMap::<SmallVec<[u8; 32]>, SmallVec<[(usize, u32); 1]>>::default();
        for part in &self.parts {
            keys.clear();
            self.each(part, |collection, site, bytes| {
                if site < OTHER_KEY {
                    return;
                }
                let owners = keys.entry(bytes.into()).or_default();
                let clashes = match owners.iter().find(|(other, _)| *other == collection) {
                    None => return owners.push((collection, site)),
                    Some((_, same)) if *same == site => &mut findings.repeats,
                    Some(_) => &mut findings.twins,
                };
                clashes.entry(collection).or_insert_with(|| (0, shown(site, bytes))).0 += 1;
            })?;
            self.each(part, |collection, site, bytes| {
                if site < OTHER_KEY {
                    let matches = findings.matches.entry((collection, site)).or_default();
                    matches.ids += 1;
                    for (owner, _) in keys.get(bytes).into_iter().flatten() {
                        *matches.found_in.entry(*owner).or_default() += 1;
                    }
                }
            })?;
        }
        Ok(findings)
    }

    /// Gives the bytes of all records, some of them at a time.
    pub fn replay(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.parts.iter().try_for_each(|part| {
            let mut all = Vec::new();
            self.each(part, |_, _, bytes| all.extend_from_slice(bytes))?;
            if all.is_empty() { Ok(()) } else { take(&all) }
        })
    }

    fn each(&self, part: &Part, mut each: impl FnMut(usize, u32, &[u8])) -> Result<()> {
        let mut records = |mut rest: &[u8]| {
            while let Some((words, after)) = rest.split_first_chunk::<12>() {
                let [collection, site, len] =
                    [0, 1, 2].map(|word| u32::from_ne_bytes(words.as_chunks().0[word]));
                each(collection as usize, site, &after[..len as usize]);
                rest = &after[len as usize..];
            }
        };
        let mut chunk = Vec::new();
        for (offset, len) in &part.chunks {
            chunk.resize(*len, 0);
            self.file.read_exact_at(&mut chunk, *offset)?;
            records(&chunk);
        }
        records(&part.buffer);
        Ok(())
    }
}

fn shown(site: u32, bytes: &[u8]) -> String {
    match (site, bytes.try_into(), bytes.strip_prefix(b"#")) {
        (ID, Ok(id), _) => json::shown(Value::ObjectId(id)),
        (ID_STRING, _, _) => json::shown(Value::String(hex::encode(bytes).as_bytes())),
        (_, _, Some(number)) => lossy(number).into_owned(),
        _ => Document(&Builder { bytes: bytes.into() }.into_document())
            .values()
            .map(json::shown)
            .collect(),
    }
}
