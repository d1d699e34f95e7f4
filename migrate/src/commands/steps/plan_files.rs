//! A plan's folder.

use crate::document::flaws::Flaw;
use crate::plan::draft::Plan;
use crate::plan::mapping::Mapping;
use crate::report::printable;
use anyhow::{Context, Result, anyhow, ensure};
use std::fs;
use std::path::Path;

pub const TABLES: &str = "tables.sql";
pub const INDEXES: &str = "indexes.sql";
pub const FOREIGN_KEYS: &str = "foreign_keys.sql";
const MAPPING: &str = "mapping.toml";
const NOTES: &str = "notes.txt";
/// Has the checksum of the files as they were written, so that edits are never overwritten.
const UNEDITED: &str = ".unedited";

pub struct Files {
    pub plan: Plan,
    pub repairs: Vec<Flaw>,
    pub checksum: u64,
}

pub fn read(folder: &Path) -> Result<Files> {
    let path = folder.join(MAPPING);
    ensure!(path.exists(), "{} is missing. The plan command writes it", path.display());
    let texts = texts(folder)?;
    let checksum = checksum(&texts);
    let [mapping, tables_sql, indexes_sql, foreign_keys_sql] = texts;
    let mapping: Mapping =
        toml::from_str(&mapping).map_err(|error| anyhow!("{}: {error}", path.display()))?;
    let collections = mapping.by_collection().with_context(|| path.display().to_string())?;
    ensure!(!collections.is_empty(), "{} maps no collection", path.display());
    let plan = Plan { collections, tables_sql, indexes_sql, foreign_keys_sql, ..Plan::default() };
    Ok(Files { plan, repairs: mapping.repair, checksum })
}

pub fn check_unedited(folder: &Path) -> Result<()> {
    let texts = texts(folder)?;
    let written = fs::read_to_string(folder.join(UNEDITED)).unwrap_or_default();
    let is_unedited =
        texts.iter().all(String::is_empty) || written.trim() == checksum(&texts).to_string();
    ensure!(
        is_unedited,
        "{} has a plan that was edited. Remove it, or choose another folder",
        folder.display()
    );
    Ok(())
}

pub fn write(folder: &Path, plan: &Plan, repairs: &[Flaw]) -> Result<()> {
    let tables = plan
        .collections
        .values()
        .flatten()
        .map(|(name, table)| (name.clone(), table.clone()))
        .collect();
    let texts = [
        Mapping { repair: repairs.into(), tables }.to_toml()?,
        format!(
            "-- Runs first. Change types and constraints here, and names also in {MAPPING}.\n\n{}",
            plan.tables_sql
        ),
        format!(
            "-- Runs when the rows are copied. Unique indexes are in {TABLES}.\n\n{}",
            plan.indexes_sql
        ),
        format!(
            "-- These take effect at finish, as do the foreign keys in {TABLES}.\n\n{}",
            plan.foreign_keys_sql
        ),
    ];
    let notes = plan.notes.iter().flat_map(|note| {
        [
            Some(format!("{}: {}", note.collection, note.text)),
            note.sql.as_ref().map(|sql| format!("    {sql}")),
        ]
    });
    let extras = [
        notes.flatten().map(|line| printable(&line) + "\n").collect(),
        format!("{}\n", checksum(&texts)),
    ];
    fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    for (name, text) in [MAPPING, TABLES, INDEXES, FOREIGN_KEYS, NOTES, UNEDITED]
        .iter()
        .zip(texts.iter().chain(&extras))
    {
        fs::write(folder.join(name), text)
            .with_context(|| folder.join(name).display().to_string())?;
    }
    Ok(())
}

/// A file that is missing is empty, as when the tables exist already.
fn texts(folder: &Path) -> Result<[String; 4]> {
    let mut texts = [const { String::new() }; 4];
    for (text, path) in
        texts.iter_mut().zip([MAPPING, TABLES, INDEXES, FOREIGN_KEYS].map(|name| folder.join(name)))
    {
        if path.exists() {
            let read = fs::File::open(&path)
                .map(encoding_rs_io::DecodeReaderBytes::new)
                .and_then(std::io::read_to_string);
            *text = read
                .with_context(|| path.display().to_string())?
                .trim_start_matches('\u{feff}')
                .into();
        }
    }
    Ok(texts)
}

fn checksum(texts: &[String]) -> u64 {
    crc::Crc::<u64>::new(&crc::CRC_64_XZ).checksum(texts.join("\0").as_bytes())
}
