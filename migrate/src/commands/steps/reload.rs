//! Makes a collection's tables follow when it is new, dropped, renamed or replaced.
//!
//! Documents are read by their collection's name, which may since have passed to another. So rows
//! are never moved from one name to the other: both collections are copied as they are now.

use super::survey::{self, Survey};
use super::{load, plan_sql};
use crate::commands::job::Job;
use crate::plan::draft::{AllMatches, option_notes};
use crate::report::Problem;
use crate::report::progress::say;
use crate::target::state::Entry;
use anyhow::Result;

pub const COPIED_AGAIN: &str = "a time series has no change stream, so finish copies it again";

/// Finds what no change event tells of, such as a new collection that is empty.
pub fn reconcile(job: &mut Job) -> Result<()> {
    let Some(server) = job.source.live() else { return Ok(()) };
    let mut present = server.versions()?;
    present.retain(|collection| job.state.settings.admits(&collection.name));
    for note in present
        .extract_if(.., |collection| collection.is_view())
        .flat_map(|view| option_notes(&view))
    {
        if !job.state.settings.notes.contains(&note) {
            job.state.settings.notes.push(note);
            job.state.save_settings(&job.db)?;
        }
    }
    let entries = &job.state.entries;
    let gone = entries
        .keys()
        .filter(|name| !entries[*name].is_gone)
        .filter(|name| present.iter().all(|collection| collection.name != **name));
    let other = present.iter().filter(|collection| {
        entries
            .get(&collection.name)
            .is_none_or(|entry| entry.is_gone || entry.version != collection.version)
    });
    let names: Vec<_> = gone.chain(other.map(|collection| &collection.name)).cloned().collect();
    names.iter().try_for_each(|name| reload(job, name))
}

pub fn reload(job: &mut Job, name: &str) -> Result<()> {
    let collection = job.source.collection(name)?.filter(|collection| !collection.is_view());
    let collections = collection.into_iter().collect();
    let (mut surveys, matches) =
        survey::survey(job.source, collections, &job.state.settings.repairs, |_| Vec::new())?;
    let survey = surveys.pop();
    job.db.begin()?;
    let earlier = job.state.remove_entry(&job.db, name)?.unwrap_or_default();
    if survey.is_none() && !earlier.tables.is_empty() {
        say(&format!("{name} is gone, and so are its rows"));
    }
    // If all tables are the user's, a new one is theirs to make.
    let may_create = !job.state.settings.made.is_empty()
        || job.state.entries.is_empty()
        || !earlier.tables.is_empty();
    let kept = empty_tables(job, name, earlier, survey.is_none())?;
    if let Some(survey) = survey {
        fit_tables(job, &survey, &matches, kept.unwrap_or_default(), may_create)?;
    } else if let Some(kept) = kept {
        job.state.entries.insert(name.into(), Entry { is_gone: true, ..kept });
        job.state.save_entry(&job.db, name)?;
        job.state.mark_copied(&job.db, name)?;
    }
    job.state.save_settings(&job.db)?;
    job.db.run("COMMIT")?;
    load::load_pending(job)
}

/// Returns the entry, unless its tables were dropped.
fn empty_tables(job: &mut Job, name: &str, entry: Entry, is_gone: bool) -> Result<Option<Entry>> {
    // What a person has mapped or made is kept. Our own table of no document was only a guess.
    let settings = &mut job.state.settings;
    let is_ours =
        settings.plan.is_none() && entry.tables.keys().all(|table| settings.made.contains(table));
    let is_dropped = is_ours && (is_gone || entry.census.shape.total() == 0);
    for table in entry.tables.keys() {
        let verb = if is_dropped && settings.made.remove(table) { "DROP" } else { "TRUNCATE" };
        job.db.run(&format!("{verb} TABLE {}", job.target.qualified(table)))?;
    }
    if is_dropped {
        settings.notes.retain(|note| note.collection != name);
        return Ok(None);
    }
    Ok(Some(entry))
}

/// Gives the collection the tables and columns that it lacks.
fn fit_tables(
    job: &mut Job,
    survey: &Survey,
    matches: &AllMatches,
    Entry { tables, table_oids, .. }: Entry,
    may_create: bool,
) -> Result<()> {
    let name = &survey.collection.name;
    if survey.key.may_repeat && tables.is_empty() {
        say(&format!("{name}: {COPIED_AGAIN}"));
    }
    job.state.entries.insert(name.clone(), Entry { tables, table_oids, ..survey.entry() });
    let mut plan = job.draft(&[(&survey.collection, survey.key.clone())], matches)?;
    plan.foreign_keys_sql.clear();
    if !may_create && !plan.tables_sql.is_empty() {
        let without_comments =
            plan.tables_sql.lines().map(|line| line.split("  -- ").next().unwrap_or(line).trim());
        job.report.problems.push(Problem {
            collection: name.clone(),
            path: String::new(),
            cause: "the collection is new, and has no table among yours".into(),
            count: survey.census.shape.total(),
            id: "any".into(),
            remedy: "Make one, such as this:".into(),
            sql: Some(without_comments.collect::<Vec<_>>().join(" ")),
        });
        job.stop_for_problems("Remedy the problem, and run the command again.")?;
    }
    plan_sql::carry_out(job, &plan)?;
    job.state.save_entry(&job.db, name)
}
