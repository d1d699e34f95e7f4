//! A mongodump folder or archive, or JSON files.

use super::archive::{self, Blocks};
use super::{Batch, Collection, Resume, Sink, is_internal, json};
use crate::document::{Builder, Document, MAX_SIZE, Value, extended_json, lossy};
use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::MultiGzDecoder;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
const JSON_ENDINGS: [&str; 3] = [".json", ".jsonl", ".ndjson"];

pub struct Files(Vec<(Collection, Content)>);

pub(super) enum Content {
    Bson(PathBuf),
    Json(PathBuf),
    Archived(Blocks),
    /// With the reason. It is an error only if the collection is wanted.
    Unreadable(String),
}

impl Content {
    /// For a view or a time series.
    pub fn not_dumped() -> Self {
        Self::Unreadable("a dump has a time series only in MongoDB's compressed form, so migrate from the server".into())
    }
}

impl Files {
    pub fn open(path: &Path) -> Result<Self> {
        let found = Self::find(path).with_context(|| path.display().to_string())?;
        for (place, (collection, _)) in found.iter().enumerate() {
            let is_repeated = found[..place].iter().any(|(other, _)| other.name == collection.name);
            ensure!(
                !is_repeated,
                "{} has two files of the collection {:?}",
                path.display(),
                collection.name
            );
        }
        Ok(Self(
            found.into_iter().filter(|(collection, _)| !is_internal(&collection.name)).collect(),
        ))
    }

    fn find(path: &Path) -> Result<Vec<(Collection, Content)>> {
        let kind =
            fs::metadata(path).context("this is neither a MongoDB URI nor a file or a folder")?;
        if kind.is_dir() {
            return folder(path);
        }
        ensure!(kind.is_file(), "the source is read several times, so it cannot be a pipe");
        let name = file_name(path);
        let mut start = Vec::new();
        unzipped(File::open(path)?)?.take(4).read_to_end(&mut start)?;
        if start == archive::MAGIC {
            archive::open(path, version(path)?)
        } else if name.ends_with(".bson") {
            Ok(vec![dumped(path.parent().unwrap_or(path), &name[..name.len() - ".bson".len()])?])
        } else {
            refuse_other_formats(&name)?;
            Ok(vec![exported(path)?])
        }
    }

    pub fn collections(&self) -> Vec<Collection> {
        self.0.iter().map(|(collection, _)| collection.clone()).collect()
    }

    pub fn check(&self, name: &str) -> Result<()> {
        match self.0.iter().find(|(collection, _)| collection.name == name) {
            Some((_, Content::Unreadable(why))) => {
                bail!("{why}. To go on without {name:?}, use --exclude")
            }
            _ => Ok(()),
        }
    }

    pub fn scan(&self, name: &str, skipped: u64, is_numbered: bool, sink: Sink) -> Result<()> {
        let Some((_, content)) = self.0.iter().find(|(collection, _)| collection.name == name)
        else {
            return Ok(());
        };
        let read = Cell::new(0);
        let mut batch = Batch::default();
        let mut documents = 0;
        let mut hand_over = |mut batch: Batch, documents| {
            (batch.size, batch.end) =
                (read.take(), Resume { documents, last_id: None, is_any_order: false });
            sink(batch)
        };
        let mut is_wanted = true;
        let each = |document: Document| {
            documents += 1;
            match is_numbered {
                _ if documents <= skipped => {}
                true => batch.push_numbered(document, documents),
                false => batch.push(document),
            }
            is_wanted = !batch.is_full() || hand_over(std::mem::take(&mut batch), documents);
            is_wanted
        };
        let open = |path: &Path| unzipped(Counted(File::open(path)?, &read));
        match content {
            Content::Bson(path) => open(path)
                .and_then(|file| each_bson(file, each))
                .with_context(|| path.display().to_string())?,
            Content::Json(path) => open(path)
                .and_then(|file| json::each(file, each))
                .with_context(|| path.display().to_string())?,
            Content::Archived(blocks) => {
                each_bson(BufReader::new(Counted(blocks.reader(), &read)), each)
                    .with_context(|| format!("the collection {name:?} in the archive"))?;
            }
            Content::Unreadable(_) => self.check(name)?,
        }
        if is_wanted && batch.count > 0 {
            hand_over(batch, documents);
        }
        Ok(())
    }
}

fn folder(path: &Path) -> Result<Vec<(Collection, Content)>> {
    let mut paths =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        !file_name(path).starts_with('.')
            && !["prelude.json", "oplog.bson"].contains(&&*file_name(path))
    });
    paths.sort();
    let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    let stem = |path: &PathBuf| {
        let name = file_name(path);
        Some(name.strip_suffix(".bson").or(name.strip_suffix(".metadata.json"))?.to_owned())
    };
    let stems: indexmap::IndexSet<_> = files.iter().filter_map(stem).collect();
    let mut found = stems.iter().map(|stem| dumped(path, stem)).collect::<Result<Vec<_>>>()?;
    for file in files.iter().filter(|file| stem(file).is_none()) {
        let name = file_name(file).to_lowercase();
        if name.ends_with("sv") {
            refuse_other_formats(&name).with_context(|| file_name(file))?;
        }
        if JSON_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            found.push(exported(file)?);
        }
    }
    let databases: Vec<_> =
        folders.iter().filter(|folder| !archive::is_system_database(&file_name(folder))).collect();
    match databases.as_slice() {
        _ if !found.is_empty() => Ok(found),
        [] => bail!("it has no .bson or .json file"),
        [only] => folder(only),
        _ => bail!(
            "it has several databases, so name one's folder, such as {}",
            databases[0].display()
        ),
    }
}

/// A collection of a dump, from `STEM.bson` and `STEM.metadata.json`.
fn dumped(folder: &Path, stem: &str) -> Result<(Collection, Content)> {
    let existing = |ending: &str| {
        [ending, &format!("{ending}.gz")]
            .map(|ending| folder.join(format!("{stem}{ending}")))
            .into_iter()
            .find(|path| path.exists())
    };
    let mut collection =
        Collection { definition: Document::EMPTY.0.into(), ..Collection::default() };
    if let Some(path) = existing(".metadata.json") {
        let mut text = Vec::new();
        let read =
            unzipped(File::open(&path)?).and_then(|mut file| Ok(file.read_to_end(&mut text)?));
        collection.definition =
            read.and_then(|_| definition(&text)).with_context(|| file_name(&path))?;
    }
    // mongodump escapes a name as in a URL's query, and cuts a long one.
    collection.name =
        match Document(&collection.definition).get("collectionName").and_then(Value::string) {
            Some(name) if stem.contains('%') => lossy(name).into_owned(),
            _ => percent_encoding::percent_decode_str(stem).decode_utf8_lossy().replace('+', " "),
        };
    match existing(".bson") {
        _ if collection.is_view() || collection.is_time_series() => {
            Ok((collection, Content::not_dumped()))
        }
        Some(path) => Ok((
            Collection { version: version(&path)?, size: fs::metadata(&path)?.len(), ..collection },
            Content::Bson(path),
        )),
        None => Ok((
            collection,
            Content::Unreadable(format!("{stem}.metadata.json has no {stem}.bson beside it")),
        )),
    }
}

fn exported(path: &Path) -> Result<(Collection, Content)> {
    let name = file_name(path);
    let name = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).to_owned();
    let definition = Document::EMPTY.0.into();
    let size = fs::metadata(path)?.len();
    Ok((Collection { name, definition, version: version(path)?, size }, Content::Json(path.into())))
}

pub fn definition(metadata: &[u8]) -> Result<Vec<u8>> {
    let mut out = Builder::default();
    extended_json::parse(metadata, &mut out, b"")
        .map_err(|error| anyhow!("byte {}: {}", error.offset, error.message))?;
    let parsed = out.into_document();
    Ok(Document(&parsed)
        .get("")
        .and_then(Value::document)
        .context("this is no collection's metadata")?
        .0
        .into())
}

fn refuse_other_formats(name: &str) -> Result<()> {
    ensure!(
        ![".tar", ".tgz", ".zip"].iter().any(|ending| name.ends_with(ending)),
        "unpack it first, and name its folder"
    );
    ensure!(
        ![".csv", ".tsv"].iter().any(|ending| name.to_lowercase().ends_with(ending)),
        "a CSV file has no types, and we do not guess them. Export JSON, or load it with psql's \\copy"
    );
    Ok(())
}

/// Without `.gz`.
fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

fn version(path: &Path) -> Result<String> {
    let metadata = fs::metadata(path)?;
    Ok(format!("{} bytes, {:?}", metadata.len(), metadata.modified()?))
}

pub(super) fn unzipped<'a>(file: impl Read + 'a) -> Result<Box<dyn BufRead + 'a>> {
    let mut file = BufReader::with_capacity(1 << 16, file);
    Ok(if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    })
}

fn each_bson(mut file: impl BufRead, mut each: impl FnMut(Document) -> bool) -> Result<()> {
    let (mut bytes, mut offset) = (Vec::new(), 0);
    for number in 1u64.. {
        let place = || format!("document {number}, at byte {offset}");
        if file.fill_buf().with_context(place)?.is_empty() {
            break;
        }
        let document = read_bson(&mut file, &mut bytes)
            .and_then(|found| found.context("it is not valid BSON"));
        let document = document.with_context(place)?;
        document.check(0).map_err(|why| anyhow!("it {why}")).with_context(place)?;
        offset += document.0.len();
        if !each(document) {
            break;
        }
    }
    Ok(())
}

/// The next document, unchecked inside. `None` for the length -1, which ends an archive's block.
pub(super) fn read_bson<'a>(
    file: &mut impl Read,
    bytes: &'a mut Vec<u8>,
) -> Result<Option<Document<'a>>> {
    let mut read = |bytes: &mut [u8]| match file.read_exact(bytes) {
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            bail!("the file ends too soon")
        }
        other => Ok(other?),
    };
    let mut length = [0; 4];
    read(&mut length)?;
    let len = match i32::from_le_bytes(length) {
        -1 => return Ok(None),
        len => usize::try_from(len)
            .ok()
            .filter(|len| (Document::EMPTY.0.len()..=MAX_SIZE).contains(len)),
    };
    bytes.resize(len.context("it is not valid BSON, or is larger than 64 MB")?, 0);
    bytes[..4].copy_from_slice(&length);
    read(&mut bytes[4..])?;
    Document::take(&mut &**bytes).map(Some).context("it is not valid BSON")
}

struct Counted<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|len| self.1.set(self.1.get() + *len as u64))
    }
}
