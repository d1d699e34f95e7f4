//! `export`: writes the tables as a dump, for `mongorestore --db`.

use crate::arguments::TargetOptions;
use crate::document::json::{self, Style};
use crate::document::{Builder, Document, Path as KeyPath, Value};
use crate::plan::draft::ignored_note;
use crate::plan::mapping::Tables;
use crate::plan::tables::Catalog;
use crate::report::progress::Progress;
use crate::report::{Counts, Note, Report, counted};
use crate::rows::layout::Layout;
use crate::rows::rebuild::{Cells, Rebuilder};
use crate::source::{self, Filter};
use crate::target::state::{Entry, Stage, State};
use crate::target::{Connection, Target, catalog, reader};
use anyhow::{Context, Result, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

/// As mongodump escapes a collection's name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_ROWS: usize = 2000;
const MONGODB_MAX_SIZE: usize = 16 << 20;

pub fn export(
    folder: &Path,
    options: &TargetOptions,
    filter: &Filter,
    report: &mut Report,
) -> Result<()> {
    ensure!(
        !folder.to_string_lossy().contains("://"),
        "export takes a folder to write to, not a URI"
    );
    let is_unused =
        !folder.exists() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_unused, "{} exists and is not an empty folder", folder.display());
    let (target, db) = Target::open(options.connection(), options.schema.as_deref())?;
    target.set_search_path(&db)?;
    // All collections come from one snapshot.
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
    let state = State::load(&db, &target)?;
    let mut state = state.with_context(|| {
        format!("schema objectid_migrate has no mapping for the schema {}", target.schema)
    })?;
    ensure!(state.settings.stage >= Stage::Copied, "the copy is not complete: run copy again");
    filter.check(state.entries.keys())?;

    // A dump that was cut short must not look whole, so it gets its name last.
    let folder = std::path::absolute(folder)?;
    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent).with_context(|| parent.display().to_string())?;
    let partial = parent
        .join(format!(".{}.partial-export", folder.file_name().unwrap_or_default().display()));
    if partial.exists() {
        fs::remove_dir_all(&partial)?;
    }
    fs::create_dir(&partial).with_context(|| partial.display().to_string())?;
    let relations = catalog::relations(&db, &target)?;
    for (name, entry) in
        state.entries.iter_mut().filter(|(name, entry)| filter.admits(name) && !entry.is_gone)
    {
        report.notes.extend(ignored_note(name, &entry.tables));
        report.notes.extend(follow_changes(name, &mut entry.tables, &relations));
        let layout = catalog::layout(&db, &target, entry, &[])?;
        let stem = utf8_percent_encode(name, ESCAPED).to_string().replace("%20", "+");
        let file = |ending| partial.join(format!("{stem}.{ending}"));
        fs::write(file("metadata.json"), metadata(name, entry)?)?;
        write_documents(&db, &layout, entry, File::create(file("bson"))?, report)?;
    }
    let is_unmapped =
        |table: &&String| state.entries.values().all(|entry| !entry.tables.contains_key(*table));
    for table in relations.keys().filter(|name| !relations[*name].is_empty()).filter(is_unmapped) {
        report.notes.push(Note::not_carried(
            table,
            "this table is not in the mapping".into(),
            None,
        ));
    }
    fs::rename(&partial, &folder).with_context(|| folder.display().to_string())?;
    report.next = format!("Exported. Restore it with mongorestore --db=NAME {}", folder.display());
    Ok(())
}

/// Leaves out the columns that were dropped since, and names them and those that were added.
fn follow_changes(collection: &str, tables: &mut Tables, relations: &Catalog) -> Vec<Note> {
    let mut texts = Vec::new();
    for (name, table) in tables {
        let Some(present) = relations.get(name) else { continue };
        let dropped = table
            .columns
            .extract_if(.., |column, _| !present.contains(column) && !table.key.contains(column));
        texts.extend(dropped.map(|(column, path)| {
            format!("{path} is left out, since {name} has no column {column} any more")
        }));
        let is_mapped = |column: &&String| {
            table.columns.contains_key(*column)
                || table.key.iter().chain(&table.rest).any(|other| other == *column)
        };
        texts.extend(
            present
                .iter()
                .filter(|column| !is_mapped(column))
                .map(|column| format!("column {column} of {name} is not in the mapping")),
        );
    }
    texts.into_iter().map(|text| Note::not_carried(collection, text, None)).collect()
}

fn metadata(name: &str, entry: &Entry) -> Result<String> {
    let definition = source::definition(entry.definition.as_bytes())?;
    let mut out = Builder::default();
    // mongorestore wants a time series in compressed buckets, so it returns as a plain collection.
    if !entry.is_time_series {
        let kept = Document(&definition)
            .fields()
            .filter(|(key, _)| matches!(*key, b"options" | b"indexes"));
        for (key, value) in kept {
            out.push(key, value);
        }
    }
    out.push(b"collectionName", Value::String(name.as_bytes()));
    Ok(json::text(Value::Document(Document(&out.into_document())), Style::Extended))
}

fn write_documents(
    db: &Connection,
    layout: &Layout,
    entry: &Entry,
    file: File,
    report: &mut Report,
) -> Result<()> {
    let (name, root) = (&layout.collection, &layout.tables[0]);
    let estimate = db.query(
        "SELECT greatest(reltuples, 0)::int8 FROM pg_class WHERE oid = $1::regclass",
        &[(&root.qualified_name).into()],
    )?;
    let progress = Progress::new("Exporting", name, estimate.integer(0, 0) as u64);
    db.run(&format!(
        "RESET enable_seqscan; DECLARE documents CURSOR FOR {}; {}",
        reader::select(root),
        reader::BY_INDEX
    ))?;
    let mut file = BufWriter::new(file);
    let mut wanted = 1;
    let mut rows = 0;
    let mut times_cut = 0;
    let mut oversized = 0;
    loop {
        let mut tables = vec![db.query(&format!("FETCH {wanted} FROM documents"), &[])?];
        let (count, mut bytes) = (tables[0].len(), 0);
        if count == 0 {
            break;
        }
        let ids = reader::ids(
            layout,
            &(0..count).filter_map(|row| tables[0].cell(row, 0)).collect::<Vec<_>>(),
        );
        tables.extend(reader::fetch(db, &layout.tables[1..], ids)?);
        let mut rebuilder = Rebuilder::new(layout, &entry.census.shape, &tables, true);
        for row in 0..count {
            let document = rebuilder.document(row);
            let unnumbered = layout.is_numbered.then(|| without_number(document));
            file.write_all(unnumbered.as_deref().unwrap_or(document.0))?;
            bytes += document.0.len();
            oversized += u64::from(document.0.len() > MONGODB_MAX_SIZE);
        }
        rows += tables.iter().map(Cells::count).sum::<usize>() - rebuilder.unused().len();
        times_cut += rebuilder.times_cut();
        wanted = (BATCH_BYTES * count / bytes).clamp(1, MAX_BATCH_ROWS.min(4 * count));
        progress.add(count, count as u64);
    }
    db.run("CLOSE documents")?;
    file.into_inner()?.sync_all()?;

    let mut note = |text: String| report.notes.push(Note::not_carried(name, text, None));
    if times_cut > 0 {
        let times = counted(times_cut, "time");
        note(format!("{times} had a fraction of a millisecond, which a date cannot hold"));
    }
    if oversized > 0 {
        let documents = counted(oversized, "document");
        note(format!("{documents} will be refused by MongoDB, as larger than 16 MB"));
    }
    if entry.is_time_series {
        note("it returns as a plain collection, which takes each _id only once".into());
    }
    let tables = entry.tables.keys().cloned().collect();
    report.collections.insert(
        name.clone(),
        Counts {
            tables,
            documents: progress.finish(),
            rows: Some(rows as u64),
            is_verified: false,
        },
    );
    Ok(())
}

fn without_number(document: Document) -> Vec<u8> {
    let mut out = Builder::default();
    for (key, value) in document.fields().filter(|(key, _)| *key != KeyPath::NUMBER.as_bytes()) {
        out.push(key, value);
    }
    out.into_document()
}
