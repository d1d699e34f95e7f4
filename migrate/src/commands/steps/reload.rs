//! Makes a collection's tables follow when it is new, dropped, renamed or replaced.
//!
//! Documents are read by their collection's name, which may since have passed to another. So rows
//! are never moved from one name to the other: both collections are copied as they are now.

use super::{load, plan_sql, survey};
use crate::commands::job::Job;
use crate::plan::draft::option_notes;
use crate::report::Problem;
use crate::report::progress::say;
use crate::target::state::Entry;
use anyhow::Result;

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
    let (mut surveys, matches) = survey::survey(
        job.source,
        collection.into_iter().collect(),
        &job.state.settings.repairs,
        |_| Vec::new(),
    )?;
    job.db.begin()?;
    let mut earlier = job.state.remove_entry(&job.db, name)?.unwrap_or_default();
    // What a person has mapped or made is kept. Our own table of no document was only a guess.
    let settings = &mut job.state.settings;
    let is_ours =
        settings.plan.is_none() && earlier.tables.keys().all(|table| settings.made.contains(table));
    let is_dropped = is_ours && (surveys.is_empty() || earlier.census.shape.total() == 0);
    for table in earlier.tables.keys() {
        let verb = if is_dropped && settings.made.remove(table) { "DROP" } else { "TRUNCATE" };
        job.db.run(&format!("{verb} TABLE {}", job.target.qualified(table)))?;
    }
    if surveys.is_empty() && !earlier.tables.is_empty() {
        say(&format!("{name} is gone, and so are its rows"));
    }
    let may_create =
        !settings.made.is_empty() || job.state.entries.is_empty() || !earlier.tables.is_empty();
    if is_dropped {
        settings.notes.retain(|note| note.collection != name);
        earlier = Entry::default();
    }
    match surveys.pop() {
        None if is_dropped => {}
        None => {
            job.state.entries.insert(name.into(), Entry { is_gone: true, ..earlier });
            job.state.save_entry(&job.db, name)?;
            job.state.mark_copied(&job.db, name)?;
        }
        Some(survey) => {
            let is_new = earlier.tables.is_empty();
            job.state.entries.insert(
                name.into(),
                Entry { tables: earlier.tables, table_oids: earlier.table_oids, ..survey.entry() },
            );
            let mut plan = job.draft(&[(&survey.collection, survey.key.clone())], &matches)?;
            plan.foreign_keys_sql.clear();
            if is_new && !may_create && !plan.tables_sql.is_empty() {
                job.report.problems.push(Problem {
                    collection: name.into(),
                    path: String::new(),
                    cause: "the collection is new, and has no table among yours".into(),
                    count: survey.census.shape.total(),
                    id: "any".into(),
                    remedy: "Make one, such as this:".into(),
                    sql: Some(
                        plan.tables_sql
                            .lines()
                            .map(|line| line.split("  -- ").next().unwrap_or(line).trim())
                            .collect::<Vec<_>>()
                            .join(" "),
                    ),
                });
                job.stop_for_problems("Remedy the problem, and run the command again.")?;
            }
            if survey.key.may_repeat && is_new {
                say(&format!(
                    "{name} is a time series and has no change stream, so finish copies it again"
                ));
            }
            plan_sql::carry_out(job, &plan)?;
            job.state.save_entry(&job.db, name)?;
        }
    }
    job.state.save_settings(&job.db)?;
    job.db.run("COMMIT")?;
    load::load_pending(job)
}
