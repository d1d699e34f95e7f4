//! `copy`: plans, makes the tables, fills them, builds the indexes, and catches up.

use super::job::Job;
use super::steps::apply::Follower;
use super::steps::reload::COPIED_AGAIN;
use super::steps::{load, plan_files, set_up};
use crate::report::{Counts, Note};
use crate::target::state::Stage;
use anyhow::{Result, ensure};
use std::time::Duration;

pub fn copy(job: &mut Job) -> Result<()> {
    fill_tables(job)?;
    if let Some(mut follower) = Follower::new(job) {
        follower.catch_up(job, Duration::ZERO)?;
    }
    job.report.add_notes(job.state.settings.notes.clone());
    job.report.next = match job.source.live() {
        Some(_) => "Copied. Next, run follow, and verify beside it. When the application has stopped, run finish.",
        None => "Copied. The source has no oplog, so later writes cannot be followed. Next, run finish.",
    }
    .into();
    Ok(())
}

pub fn fill_tables(job: &mut Job) -> Result<()> {
    job.lock()?;
    job.refuse_if_finished()?;
    let files = job.options.plan.as_deref().map(plan_files::read).transpose()?;
    let is_new_plan =
        files.as_ref().is_some_and(|files| job.state.settings.plan != Some(files.checksum));
    if job.has_begun() && is_new_plan && !*job.must_restart {
        for name in job.state.entries.keys() {
            ensure!(
                job.state.progress(&job.db, name)?.resume.documents == 0,
                "the migration began with another plan. To use this one, add --restart"
            );
        }
    }
    if !job.has_begun() || is_new_plan || *job.must_restart {
        set_up::begin(job, files)?;
        *job.must_restart = false;
    }
    job.go_on()?;
    load::load_pending(job)?;
    job.state.settings.stage = Stage::Copied;
    job.state.save_settings(&job.db)?;

    for (name, entry) in &job.state.entries {
        let progress = job.state.progress(&job.db, name)?;
        let tables = entry.tables.keys().cloned().collect();
        let documents = progress.resume.documents;
        job.report.collections.insert(
            name.clone(),
            Counts { tables, documents, rows: Some(progress.rows), is_verified: false },
        );
        for (flaw, count) in &entry.repairs {
            *job.report.repaired.entry(*flaw).or_default() += count;
        }
        if entry.is_time_series && job.source.live().is_some() {
            job.report.notes.push(Note::new(name, COPIED_AGAIN.into()));
        }
    }
    Ok(())
}
