//! `verify`: rebuilds every document from its rows, and compares it with the source's.

use super::job::{Job, left_out, select};
use super::steps::comparison::{Comparison, Differences};
use super::steps::recheck::Rechecker;
use super::steps::surplus::Seen;
use super::steps::{plan_files, survey};
use super::threads::read_ahead;
use crate::plan::mapping;
use crate::report::problems::Faults;
use crate::report::progress::Progress;
use crate::report::{Counts, Difference, MAX_DIFFERENCES, Note, Report, counted};
use crate::source::{Collection, Filter, Resume};
use crate::target::state::{Stage, State};
use crate::target::{self, Connection, catalog};
use anyhow::{Result, bail};
use parking_lot::Mutex;

/// So many differences are looked at again together.
const MAX_SUSPECTS: usize = 20_000;
const UNDEFINED_TABLE: &str = "42P01";

pub fn verify(job: &mut Job) -> Result<()> {
    compare_all(job, false)?;
    job.report.next = conclusion(job);
    Ok(())
}

/// `is_finishing` if the last writes have just been taken. It changes the job's copy of the state.
pub fn compare_all(job: &mut Job, is_finishing: bool) -> Result<()> {
    job.target.set_search_path(&job.db)?;
    let (mut collections, _) = select(job.source, &job.options.filter)?;
    let rechecker = if is_finishing { None } else { Rechecker::beside_follow(job)? };
    job.state = State::load(&job.db, job.target)?.unwrap_or_default();
    find_tables(job, &mut collections, rechecker.is_some(), is_finishing)?;

    for collection in &collections {
        let entry = &job.state.entries[&collection.name];
        let is_stale = entry.is_time_series
            && !is_finishing
            && job.state.position.is_some()
            && job.state.settings.stage < Stage::Finished;
        if is_stale {
            let text = "a time series is copied again by finish".into();
            job.report.uncompared.push(Note::new(&collection.name, text));
            continue;
        }
        match verify_collection(job, collection, rechecker.as_ref()) {
            Err(error) if rechecker.is_some() && target::has_code(&error, UNDEFINED_TABLE) => {
                let text = "it was dropped during the comparison".into();
                job.report.uncompared.push(Note::new(&collection.name, text));
            }
            other => other?,
        }
    }
    if job.report.blames_the_data() {
        let is_behind = !is_finishing
            && job.source.live().is_some()
            && job.state.settings.stage == Stage::Copied
            && rechecker.is_none();
        job.report.next = if is_behind {
            "The tables differ from the source. If it is in use, run follow, and verify beside it."
        } else {
            "The tables differ from the source."
        }
        .into();
        bail!(super::Problems);
    }
    Ok(())
}

pub fn conclusion(job: &Job) -> String {
    let verified = job.report.collections.values().filter(|counts| counts.is_verified);
    let documents = counted(verified.map(|counts| counts.documents).sum(), "document");
    let next = match job.state.settings.stage {
        Stage::Copying => "",
        Stage::Copied => " When the application has stopped, run finish.",
        Stage::Finished | Stage::Validated => " The application may start.",
    };
    let but =
        if job.report.uncompared.is_empty() { "" } else { ", apart from what was not compared" };
    format!("Verified {documents}: each matches its rows, and no row is extra{but}.{next}")
}

/// Leaves the collections to compare, each with an entry in the job's state, which is not saved.
fn find_tables(
    job: &mut Job,
    collections: &mut Vec<Collection>,
    is_followed: bool,
    is_finishing: bool,
) -> Result<()> {
    let files = job.options.plan.as_deref().map(plan_files::read).transpose()?;
    let files = files.filter(|files| job.state.settings.plan != Some(files.checksum));
    if files.is_some() {
        job.state = State::default();
    }
    let settings = &mut job.state.settings;
    settings
        .repairs
        .extend(job.options.repair.iter().chain(files.iter().flat_map(|files| &files.repairs)));
    if job.options.filter == Filter::default() {
        let others: Vec<_> =
            collections.extract_if(.., |collection| !settings.admits(&collection.name)).collect();
        job.report.uncompared.extend(left_out(&others).filter(|_| !is_finishing));
    }
    // The rows of a collection that is gone are surplus.
    for name in job.state.entries.keys().filter(|name| job.options.filter.admits(name)) {
        if !collections.iter().any(|collection| collection.name == *name) {
            collections.push(Collection {
                name: name.clone(),
                definition: crate::document::Document::EMPTY.0.into(),
                ..Collection::default()
            });
        }
    }
    let planned =
        |name: &str| files.as_ref().map(|files| files.plan.collections.get(name).cloned());
    let mut unknown: Vec<_> = collections
        .iter()
        .filter(|collection| !job.state.entries.contains_key(&collection.name))
        .cloned()
        .collect();
    let unmapped =
        unknown.extract_if(.., |collection| is_followed || planned(&collection.name) == Some(None));
    for Collection { name, .. } in unmapped {
        job.report.uncompared.push(Note::new(&name, "it has no table in the mapping".into()));
    }
    // Tables that were filled in another way: the census gives the forms, and the names the columns.
    let (surveys, _) = survey::survey(job.source, unknown, &[], |_| Vec::new())?;
    let relations = catalog::relations(&job.db, job.target)?;
    for survey in surveys {
        let name = &survey.collection.name;
        job.state.entries.insert(name.clone(), survey.entry());
        let mut tables = planned(name).flatten().unwrap_or_default();
        if mapping::lacks_key(&tables) {
            tables = survey.complete(job, tables)?;
        }
        if tables.keys().take(1).all(|root| relations.contains_key(root)) {
            job.state.entries[name].tables = tables;
        } else {
            job.state.entries.shift_remove(name);
            let documents = survey.census.shape.total();

            let source = Some(format!("a collection of {}", counted(documents, "document")));
            job.report.differing_documents += documents.max(1);
            job.report.differences.push(Difference {
                collection: name.clone(),
                id: String::new(),
                path: String::new(),
                source,
                rows: Some("no table".into()),
            });
        }
    }
    collections.retain(|collection| job.state.entries.contains_key(&collection.name));
    Ok(())
}

fn verify_collection(
    job: &mut Job,
    collection: &Collection,
    rechecker: Option<&Rechecker>,
) -> Result<()> {
    let layout = job.layout(&collection.name)?;
    let entry = &job.state.entries[&collection.name];
    let comparison = Comparison { layout: &layout, shape: &entry.census.shape };
    let progress = Progress::new("Verifying", &collection.name, collection.size);
    let seen = Mutex::new(Seen::new()?);
    let faults = Mutex::new(Faults::default());
    let suspects = Mutex::new(Suspects {
        collection: &collection.name,
        rechecker,
        report: job.report,
        unconfirmed: Differences::default(),
    });

    let workers = &mut job.workers;
    read_ahead(job.source, collection, Resume::default(), layout.is_numbered, |batches| {
        let batches = Mutex::new(batches);
        let next = || batches.lock().recv().ok();
        workers.run(workers.count, |db| {
            while let Some(batch) = next() {
                // libpq keeps a buffer of the largest row's size until its connection ends.
                let own = batch.is_oversized().then(|| job.target.connect()).transpose()?;
                let db = own.as_ref().unwrap_or(db);
                let compared = comparison.compare(db, &batch.documents(), &[])?;
                seen.lock().add(&compared.keys, compared.rows);
                for (path, cause, id) in compared.faults {
                    faults.lock().add(path, cause, &id);
                }
                suspects.lock().add(db, compared.differences)?;
                progress.add(batch.count, batch.size);
            }
            Ok(())
        })
    })?;
    let mut seen = seen.into_inner();
    let mut suspects = suspects.into_inner();
    if rechecker.is_some() || !seen.is_all(&job.db, &comparison)? {
        let found = |differences| suspects.add(&job.db, differences);
        seen.surplus(&job.target.connect()?, &comparison, !entry.is_time_series, found)?;
    }
    suspects.confirm(&job.db)?;

    let tables = entry.tables.keys().cloned().collect();
    let rows = Some(seen.rows);
    let counts = Counts { tables, documents: progress.finish(), rows, is_verified: true };
    job.report.collections.insert(collection.name.clone(), counts);
    job.report_faults(&layout, faults.into_inner(), false)
}

/// Differences on their way to the report. Beside `follow`, they get a second look first.
struct Suspects<'a> {
    collection: &'a str,
    rechecker: Option<&'a Rechecker<'a>>,
    report: &'a mut Report,
    unconfirmed: Differences,
}

impl Suspects<'_> {
    fn add(&mut self, db: &Connection, found: Differences) -> Result<()> {
        for (id, differences) in found {
            self.unconfirmed.entry(id).or_default().extend(differences);
        }
        if self.unconfirmed.len() >= MAX_SUSPECTS { self.confirm(db) } else { Ok(()) }
    }

    fn confirm(&mut self, db: &Connection) -> Result<()> {
        let mut real = std::mem::take(&mut self.unconfirmed);
        if let Some(rechecker) = self.rechecker {
            self.report.uncompared.extend(rechecker.recheck(db, self.collection, &mut real)?);
        }
        self.report.differing_documents += real.len() as u64;
        let room = MAX_DIFFERENCES.saturating_sub(self.report.differences.len());
        self.report.differences.extend(real.into_values().flatten().take(room));
        Ok(())
    }
}
