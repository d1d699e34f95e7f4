//! What a migration remembers, in the schema `objectid_migrate`. It is committed with the rows.

use super::{Connection, Target};
use crate::document::flaws::Flaw;
use crate::document::{Document, DocumentId, Value, json};
use crate::plan::census::Census;
use crate::plan::mapping::Tables;
use crate::report::Note;
use crate::rows::column::with_length;
use crate::rows::rebuild::Cells;
use crate::source::changes::Position;
use crate::source::{Collection, Filter, Resume};
use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const SCHEMA: &str = "
    CREATE SCHEMA IF NOT EXISTS objectid_migrate;
    CREATE TABLE IF NOT EXISTS objectid_migrate.migrations (
        schema text PRIMARY KEY, settings text NOT NULL, resume_token text, cluster_time bigint);
    CREATE TABLE IF NOT EXISTS objectid_migrate.collections (
        schema text, name text, entry text NOT NULL, is_copied boolean NOT NULL DEFAULT false,
        documents bigint NOT NULL DEFAULT 0, rows bigint NOT NULL DEFAULT 0, last_id bytea,
        PRIMARY KEY (schema, name));
    CREATE TABLE IF NOT EXISTS objectid_migrate.waiting (
        schema text, collection text, id bytea, number bigint GENERATED ALWAYS AS IDENTITY,
        PRIMARY KEY (schema, number));
    CREATE TABLE IF NOT EXISTS objectid_migrate.foreign_keys (
        schema text, from_table oid, to_table oid, noted_under oid, name text, definition text,
        comment text, is_proposed boolean, was_valid boolean, PRIMARY KEY (from_table, definition))";

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Copying,
    Copied,
    /// The application may have started, so no command writes a row.
    Finished,
    Validated,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub stage: Stage,
    /// Tells one source from another, and has no password.
    pub source: String,
    pub filter: Filter,
    /// Collections that were taken out of the plan.
    pub left_out: Vec<String>,
    pub repairs: Vec<Flaw>,
    pub is_nested_jsonb: bool,
    /// The checksum of the plan's files, if there were any.
    pub plan: Option<u64>,
    /// The tables that did not exist before.
    pub made: BTreeSet<String>,
    /// The tables that get their primary key after their rows.
    pub keyless: BTreeSet<String>,
    /// SQL that is still to be run, after the rows.
    pub indexes: String,
    pub notes: Vec<Note>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    pub tables: Tables,
    /// So that a table of the same name is not taken for the one that was filled.
    pub table_oids: Vec<i64>,
    pub census: Census,
    pub repairs: BTreeMap<Flaw, u64>,
    /// These three are as in [`Collection`], the first as Extended JSON.
    pub definition: String,
    pub version: String,
    pub is_time_series: bool,
    /// The collection was dropped, and its empty tables wait for one of the same name.
    pub is_gone: bool,
}

impl Settings {
    pub fn admits(&self, collection: &str) -> bool {
        self.filter.admits(collection) && !self.left_out.iter().any(|name| name == collection)
    }
}

impl Entry {
    pub fn describe(&mut self, collection: &Collection) {
        self.definition =
            json::text(Value::Document(Document(&collection.definition)), json::Style::Extended);
        self.version = collection.version.clone();
        self.is_time_series = collection.is_time_series();
    }
}

pub struct Progress {
    pub is_copied: bool,
    pub resume: Resume,
    pub rows: u64,
}

#[derive(Clone, Default)]
pub struct State {
    pub schema: String,
    pub settings: Settings,
    /// `None` if the source has no change stream.
    pub position: Option<Position>,
    pub entries: IndexMap<String, Entry>,
}

impl State {
    pub fn load(db: &Connection, target: &Target) -> Result<Option<Self>> {
        if !db
            .query("SELECT to_regclass('objectid_migrate.migrations') IS NOT NULL", &[])?
            .boolean(0, 0)
        {
            return Ok(None);
        }
        let schema = [(&target.schema).into()];
        let settings = db
            .query("SELECT settings FROM objectid_migrate.migrations WHERE schema = $1", &schema)?;
        if settings.len() == 0 {
            return Ok(None);
        }
        let rows = db.query("SELECT name, entry FROM objectid_migrate.collections WHERE schema = $1 ORDER BY name COLLATE \"C\"", &schema)?;
        let entries = (0..rows.len())
            .map(|row| Ok((rows.text(row, 0), parse(rows.cell(row, 1).unwrap_or_default())?)));
        let settings = parse(settings.cell(0, 0).unwrap_or_default())?;
        let entries = entries.collect::<Result<_>>()?;
        Ok(Some(Self {
            schema: target.schema.clone(),
            settings,
            position: position(db, target)?,
            entries,
        }))
    }

    /// The names of all collections' tables.
    pub fn tables(&self) -> impl Iterator<Item = &String> {
        self.entries.values().flat_map(|entry| entry.tables.keys())
    }

    /// Forgets an earlier attempt, but not the foreign keys that it set aside.
    pub fn begin(db: &Connection, target: &Target) -> Result<()> {
        db.run(SCHEMA)?;
        for table in ["migrations", "collections", "waiting"] {
            db.query(
                &format!("DELETE FROM objectid_migrate.{table} WHERE schema = $1"),
                &[(&target.schema).into()],
            )?;
        }
        Ok(())
    }

    pub fn save_settings(&self, db: &Connection) -> Result<()> {
        let sql = "INSERT INTO objectid_migrate.migrations VALUES ($1, $2)
                   ON CONFLICT (schema) DO UPDATE SET settings = excluded.settings";
        db.query(sql, &[(&self.schema).into(), (&serde_json::to_string(&self.settings)?).into()])?;
        Ok(())
    }

    pub fn save_position(&self, db: &Connection) -> Result<()> {
        let Some(Position { token, time }) = &self.position else { return Ok(()) };
        let sql = "UPDATE objectid_migrate.migrations SET (resume_token, cluster_time) = ($2, $3) WHERE schema = $1";
        db.query(sql, &[(&self.schema).into(), token.as_deref().into(), (*time).into()])?;
        Ok(())
    }

    pub fn save_entry(&self, db: &Connection, name: &str) -> Result<()> {
        let sql = "INSERT INTO objectid_migrate.collections VALUES ($1, $2, $3)
                   ON CONFLICT (schema, name) DO UPDATE SET entry = excluded.entry";
        db.query(
            sql,
            &[
                (&self.schema).into(),
                name.into(),
                (&serde_json::to_string(&self.entries[name])?).into(),
            ],
        )?;
        Ok(())
    }

    /// With its progress.
    pub fn remove_entry(&mut self, db: &Connection, name: &str) -> Result<Option<Entry>> {
        for rows in ["collections WHERE name", "waiting WHERE collection"] {
            db.query(
                &format!("DELETE FROM objectid_migrate.{rows} = $2 AND schema = $1"),
                &[(&self.schema).into(), name.into()],
            )?;
        }
        Ok(self.entries.shift_remove(name))
    }

    pub fn progress(&self, db: &Connection, name: &str) -> Result<Progress> {
        let sql = "SELECT is_copied, documents, rows, last_id FROM objectid_migrate.collections WHERE (schema, name) = ($1, $2)";
        let found = db.query(sql, &[(&self.schema).into(), name.into()])?;
        let last_id = found.cell(0, 3).map(|id| DocumentId(id.to_vec()));
        let resume = Resume { documents: found.integer(0, 1) as u64, last_id, is_any_order: false };
        Ok(Progress { is_copied: found.boolean(0, 0), resume, rows: found.integer(0, 2) as u64 })
    }

    /// Records a batch. Returns false if the batches before it were not committed.
    pub fn advance(
        &self,
        db: &Connection,
        name: &str,
        from: u64,
        to: &Resume,
        rows: u64,
    ) -> Result<bool> {
        let sql = "UPDATE objectid_migrate.collections SET (documents, last_id, rows) = ($4, $5, rows + $6)
                   WHERE (schema, name, documents) = ($1, $2, $3) RETURNING true";
        let last_id = to.last_id.as_ref().map(|id| &*id.0);
        let values = [
            (&self.schema).into(),
            name.into(),
            from.into(),
            to.documents.into(),
            last_id.into(),
            rows.into(),
        ];
        Ok(db.query(sql, &values)?.len() == 1)
    }

    pub fn mark_copied(&self, db: &Connection, name: &str) -> Result<()> {
        let sql = "UPDATE objectid_migrate.collections SET is_copied = true WHERE (schema, name) = ($1, $2)";
        db.query(sql, &[(&self.schema).into(), name.into()])?;
        Ok(())
    }

    /// Notes documents that could not be written yet. They count as changed until they are.
    pub fn add_waiting<'a>(
        &self,
        db: &Connection,
        collection: &str,
        ids: impl IntoIterator<Item = &'a DocumentId>,
    ) -> Result<()> {
        let mut rows = Vec::new();
        for id in ids {
            rows.extend_from_slice(&3u16.to_be_bytes());
            for cell in [self.schema.as_bytes(), collection.as_bytes(), &id.0] {
                with_length(&mut rows, |out| out.extend_from_slice(cell));
            }
        }
        if !rows.is_empty() {
            db.copy("objectid_migrate.waiting (schema, collection, id)", &rows)?;
        }
        Ok(())
    }

    /// Removes those that have waited longest.
    pub fn take_waiting(&self, db: &Connection, most: u64) -> Result<Vec<(String, DocumentId)>> {
        let sql = "DELETE FROM objectid_migrate.waiting WHERE schema = $1 AND number = ANY (ARRAY(
                       SELECT number FROM objectid_migrate.waiting WHERE schema = $1 ORDER BY number LIMIT $2))
                   RETURNING collection, id";
        let rows = db.query(sql, &[(&self.schema).into(), most.into()])?;
        Ok((0..rows.len())
            .map(|row| {
                (rows.text(row, 0), DocumentId(rows.cell(row, 1).unwrap_or_default().to_vec()))
            })
            .collect())
    }

    pub fn waiting(&self, db: &Connection, collection: Option<&str>) -> Result<Vec<DocumentId>> {
        let sql = "SELECT id FROM objectid_migrate.waiting WHERE schema = $1 AND (collection = $2) IS NOT FALSE LIMIT 100000";
        let rows = db.query(sql, &[(&self.schema).into(), collection.into()])?;
        Ok((0..rows.len())
            .map(|row| DocumentId(rows.cell(row, 0).unwrap_or_default().to_vec()))
            .collect())
    }
}

pub fn position(db: &Connection, target: &Target) -> Result<Option<Position>> {
    let sql = "SELECT resume_token, cluster_time FROM objectid_migrate.migrations WHERE schema = $1 AND cluster_time IS NOT NULL";
    let found = db.query(sql, &[(&target.schema).into()])?;
    Ok((found.len() > 0)
        .then(|| Position { token: found.optional_text(0, 0), time: found.integer(0, 1) as u64 }))
}

/// A census is nested deeper than serde_json goes by default.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
        .context("the state in schema objectid_migrate is damaged, or of another version")
}
