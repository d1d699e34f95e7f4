//! `finish`: applies the last changes, adds the foreign keys, and lets the application start.

use super::job::Job;
use super::steps::apply::{Follower, Writes};
use super::steps::{load, reload};
use super::verify;
use crate::document::Document;
use crate::plan::indexes::{Indexes, Translator, name_of};
use crate::plan::names::{Names, identifier};
use crate::report::Note;
use crate::report::progress::say;
use crate::source::{self, Source};
use crate::target::state::Stage;
use crate::target::{catalog, foreign_keys, reminders};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::time::Duration;

/// It adds to the downtime, but there is no way back from `finish`.
const WATCH_FOR_WRITERS: Duration = Duration::from_secs(1);
const GO: &str = "The application may start.";

pub fn finish(job: &mut Job) -> Result<()> {
    // With no oplog, only a comparison can show that a server's documents have not changed.
    if matches!(job.source, Source::Server(server) if !server.has_oplog) {
        return verify_and_finish(job);
    }
    if !is_finished(job)? {
        take_last_writes(job, WATCH_FOR_WRITERS)?;
        hand_over(job)?;
        say(GO);
    }
    validate(job)?;
    let next = "The migration is finished, so run verify to see what to carry over by hand";
    check_no_later_write(job, next)?;
    conclude(job, format!("Finished. {GO}"));
    Ok(())
}

/// The proof comes before the point after which no command may write.
pub fn verify_and_finish(job: &mut Job) -> Result<()> {
    if is_finished(job)? {
        compare_all(job, false)?;
    } else {
        // The comparison takes its time, and later writes are looked for after it.
        take_last_writes(job, Duration::ZERO)?;
        compare_all(job, true)?;
        check_no_later_write(job, "Stop all writers, and run the command again")?;
        hand_over(job)?;
    }
    validate(job)?;
    conclude(job, verify::conclusion(job));
    Ok(())
}

fn is_finished(job: &mut Job) -> Result<bool> {
    job.lock()?;
    job.go_on()?;
    ensure!(job.state.settings.stage >= Stage::Copied, "the copy is not complete: run copy again");
    Ok(job.state.settings.stage >= Stage::Finished)
}

fn compare_all(job: &mut Job, is_finishing: bool) -> Result<()> {
    let state = job.state.clone();
    verify::compare_all(job, is_finishing)?;
    job.state = state;
    Ok(())
}

/// The point after which no command writes a row.
fn hand_over(job: &mut Job) -> Result<()> {
    job.state.settings.stage = Stage::Finished;
    job.db.transaction(|| {
        if job.options.no_foreign_keys {
            foreign_keys::forget_proposed(&job.db, job.target)?;
        }
        foreign_keys::add(&job.db, job.target)?;
        reminders::remove_all(&job.db, job.target)?;
        advance_sequences(job)?;
        job.state.save_settings(&job.db)
    })
}

/// The work that grows with the tables, and so is done beside the application.
fn validate(job: &mut Job) -> Result<()> {
    if job.state.settings.stage == Stage::Validated {
        return Ok(());
    }
    let tables = job.state.tables();
    let statements =
        tables.map(|table| format!("ANALYZE {}", job.target.qualified(table))).collect();
    let mut notes = std::thread::scope(|scope| {
        let analyzing = scope.spawn(|| job.workers.run_each(statements));
        let notes = foreign_keys::validate(&job.db, job.target);
        analyzing.join().expect("a panic ends the program").and(notes)
    })?;
    notes.extend(later_indexes(job)?);
    job.state.settings.notes.extend(notes);
    job.state.settings.stage = Stage::Validated;
    job.state.save_settings(&job.db)
}

fn conclude(job: &mut Job, next: String) {
    // What copy said about the time until now is over.
    job.report.notes.clear();
    job.report.add_notes(job.state.settings.notes.clone());
    job.report.next = next;
}

fn take_last_writes(job: &mut Job, watch_for: Duration) -> Result<()> {
    let Some(mut follower) = Follower::new(job) else {
        let mut collections = job.source.collections()?;
        collections.retain(|collection| !collection.is_view());
        let names = collections
            .iter()
            .map(|each| &each.name)
            .filter(|name| job.state.settings.admits(name));
        let is_same = names.collect::<BTreeSet<_>>() == job.state.entries.keys().collect();
        ensure!(
            is_same,
            "the source has other collections than when the migration began: run copy --restart"
        );
        return collections.iter().try_for_each(|collection| load::check_version(job, collection));
    };
    load::load_pending(job)?;
    ensure!(
        follower.catch_up(job, watch_for)? == Writes::Stopped,
        "MongoDB is still being written to, and those writes would be lost. Stop all writers, and run finish again"
    );
    reload::reconcile(job)?;
    let unfollowed: Vec<_> = job
        .state
        .entries
        .iter()
        .filter(|(_, entry)| entry.is_time_series)
        .map(|(name, _)| name.clone())
        .collect();
    unfollowed.iter().try_for_each(|name| reload::reload(job, name))?;
    // A document that did not fit has waited, and is now a problem.
    if !job.state.waiting(&job.db, None)?.is_empty() {
        ensure!(
            follower.catch_up(job, Duration::ZERO)? == Writes::Stopped,
            "MongoDB is still being written to"
        );
    }
    Ok(())
}

/// A writer that was forgotten must not go unnoticed, if we can still see it.
fn check_no_later_write(job: &Job, next: &str) -> Result<()> {
    let (Some(server), Some(position)) = (job.source.live(), &job.state.position) else {
        return Ok(());
    };
    server.each_change_since(position.clone(), |change| {
        ensure!(
            change.is_delete || !job.state.settings.admits(&change.collection),
            "{:?} was written to after the last changes were applied. {next}",
            change.collection
        );
        Ok(())
    })
}

/// A serial or identity column must not give a value that was copied.
fn advance_sequences(job: &Job) -> Result<()> {
    for (name, table) in job.state.entries.values().flat_map(|entry| &entry.tables) {
        let name = job.target.qualified(name);
        let sql =
            "SELECT attname::text FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0
                       AND NOT attisdropped AND pg_get_serial_sequence($1, attname) IS NOT NULL";
        let columns = job.db.query(sql, &[(&name).into()])?.texts();
        for column in columns.iter().filter(|column| table.columns.contains_key(*column)) {
            let sql = format!(
                "SELECT setval(sequence, highest) FROM pg_get_serial_sequence($1, $2) AS sequence,
                     (SELECT max({})::bigint AS highest FROM {name}) AS copied WHERE highest >= nextval(sequence)",
                identifier(column)
            );
            job.db.query(&sql, &[(&name).into(), column.into()])?;
        }
    }
    Ok(())
}

/// Names the indexes that MongoDB got during the migration, and keeps them for the way back.
fn later_indexes(job: &mut Job) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    let mut relations = Names::of_relations(catalog::relations(&job.db, job.target)?.keys());
    for collection in job.source.live().map_or(Ok(Vec::new()), |_| job.source.collections())? {
        let Some(entry) = job.state.entries.get_mut(&collection.name) else { continue };
        let planned = source::definition(entry.definition.as_bytes())?;
        let planned: Vec<_> = source::indexes(Document(&planned)).map(name_of).collect();
        for index in collection.indexes() {
            // An index on a key that no document had may have a column by now.
            let is_about = |note: &mut Note| {
                note.collection == collection.name && note.awaits_column == Some(name_of(index))
            };
            let had_no_column = job.state.settings.notes.extract_if(.., is_about).count() > 0;
            if planned.contains(&name_of(index)) && !had_no_column {
                continue;
            }
            let mut indexes = Indexes::default();
            let outcome = &mut Default::default();
            let collection = &*collection.name;
            let shape = &entry.census.shape;
            let tables = &entry.tables;
            Translator {
                collection,
                shape,
                tables,
                relations: &mut relations,
                outcome,
                indexes: &mut indexes,
            }
            .add(index);
            let sql =
                Some([indexes.before_tables, indexes.unique, indexes.others].concat().join(" "))
                    .filter(|sql| !sql.is_empty());
            let text = format!("index {}: it or its field came after the plan", name_of(index));
            notes.extend(sql.map(|sql| Note::not_carried(collection, text, Some(sql))));
            notes.extend(indexes.notes);
        }
        entry.describe(&collection);
        job.state.save_entry(&job.db, &collection.name)?;
    }
    Ok(notes)
}
