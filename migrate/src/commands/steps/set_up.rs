//! Begins a migration: makes its tables and its state, if the documents show no problem.

use super::load;
use super::plan_files::{self, Files};
use super::plan_sql::{carry_out, run_script};
use super::survey::{self, Survey};
use crate::arguments::Nested;
use crate::commands::job::{Job, select};
use crate::commands::threads::read_ahead;
use crate::document::DocumentId;
use crate::plan::draft::{AllMatches, Plan};
use crate::plan::mapping::{self, Tables};
use crate::plan::names::identifier;
use crate::plan::tables::Planner;
use crate::report::Note;
use crate::report::progress::Progress;
use crate::rows::layout::Layout;
use crate::rows::split::split;
use crate::source::changes::Position;
use crate::source::{Collection, Resume};
use crate::target::catalog;
use crate::target::state::{Entry, Settings, State};
use anyhow::{Result, bail};
use indexmap::IndexMap;

pub fn begin(job: &mut Job, files: Option<Files>) -> Result<()> {
    let options = job.options;
    let earlier = std::mem::take(&mut job.state);
    // Before the first read, so that no write can fall between the copy and the stream.
    let position =
        job.source.live().map(|server| server.barrier().map(Position::after)).transpose()?;
    let (mut collections, notes) = select(job.source, &options.filter)?;
    let mut settings = Settings {
        source: job.source.identity(),
        filter: options.filter.clone(),
        repairs: options
            .repair
            .iter()
            .chain(files.iter().flat_map(|files| &files.repairs))
            .copied()
            .collect(),
        is_nested_jsonb: options
            .nested
            .map_or(earlier.settings.is_nested_jsonb, |nested| nested == Nested::Jsonb),
        plan: files.as_ref().map(|files| files.checksum),
        notes,
        ..Settings::default()
    };
    let given = files.map(|files| files.plan);
    if let Some(plan) = &given {
        match_collections(plan, &mut collections, &mut settings)?;
    }
    job.report.installed = job.target.install_type(&job.db)?.or(job.report.installed);
    job.target.set_search_path(&job.db)?;
    let set_up = SetUp { earlier, settings, position, given };
    set_up.rehearse(job, &collections)?;

    let ignored = |name: &str| {
        set_up
            .given
            .as_ref()
            .map(|plan| mapping::ignored_paths(&plan.collections[name]))
            .unwrap_or_default()
    };
    let (surveys, matches) =
        survey::survey(job.source, collections, &set_up.settings.repairs, ignored)?;
    job.db.begin()?;
    let unproven = set_up.make_tables(job, &surveys, &matches)?;
    // No transaction stays open through a pass over the documents.
    let has_unproven = !unproven.is_empty();
    if has_unproven {
        job.db.run("ROLLBACK")?;
    }
    for survey in &surveys {
        let name = &survey.collection.name;
        match unproven.get(name) {
            Some(layout) => try_documents(job, survey, layout, set_up.given.is_some())?,
            None => job
                .report
                .problems
                .extend(survey.faults_under(&job.state.entries[name].tables).explain(name, None)),
        }
    }
    if !job.report.problems.is_empty() {
        job.report.notes.clear();
    }
    job.stop_for_problems("No row was written. Remedy the problems, and run the command again.")?;
    if has_unproven {
        job.db.begin()?;
        set_up.make_tables(job, &surveys, &matches)?;
    }
    job.state.save_settings(&job.db)?;
    job.state.save_position(&job.db)?;
    job.state.entries.keys().try_for_each(|name| job.state.save_entry(&job.db, name))?;
    Ok(job.db.run("COMMIT")?)
}

/// A collection that was taken out of the plan stays behind, and one that the source lacks is a typo.
fn match_collections(
    plan: &Plan,
    collections: &mut Vec<Collection>,
    settings: &mut Settings,
) -> Result<()> {
    let is_missing = |name: &&String| {
        settings.filter.admits(name)
            && collections.iter().all(|collection| collection.name != **name)
    };
    if let Some(name) = plan.collections.keys().find(is_missing) {
        bail!("the plan's mapping has a collection {name:?}, but the source has none");
    }
    for Collection { name, .. } in
        collections.extract_if(.., |collection| !plan.collections.contains_key(&collection.name))
    {
        settings.notes.push(Note::not_carried(&name, "the plan has no table for it".into(), None));
        settings.left_out.push(name);
    }
    Ok(())
}

struct SetUp {
    /// The attempt that this one replaces, if any.
    earlier: State,
    settings: Settings,
    position: Option<Position>,
    given: Option<Plan>,
}

impl SetUp {
    /// Finds a mistake in the plan, or a table that is in use, before the long read of the source.
    fn rehearse(&self, job: &mut Job, collections: &[Collection]) -> Result<()> {
        job.db.begin()?;
        self.reset(job)?;
        if let Some(plan) = &self.given {
            let mut plan = plan.clone();
            plan.collections.retain(|name, tables| {
                self.settings.filter.admits(name) && !mapping::lacks_key(tables)
            });
            for name in plan.collections.keys() {
                job.state.entries.insert(name.clone(), Entry::default());
            }
            carry_out(job, &plan)?;
            run_script(&job.db, plan_files::INDEXES, &plan.indexes_sql)?;
        } else {
            let relations = catalog::relations(&job.db, job.target)?;
            let made = &job.state.settings.made;
            let planner = Planner::new(&relations, made, [], false);
            let mut tables = collections
                .iter()
                .filter_map(|collection| planner.existing_table(&collection.name));
            tables.try_for_each(|table| catalog::check_unused(&job.db, job.target, &table))?;
        }
        Ok(job.db.run("ROLLBACK")?)
    }

    /// Empties the tables of the earlier attempt, and returns the mappings that still hold.
    fn reset(&self, job: &mut Job) -> Result<IndexMap<String, Tables>> {
        let db = &job.db;
        let target = job.target;
        let earlier = &self.earlier.settings;
        if !db
            .query(
                "SELECT to_regnamespace(quote_ident($1)) IS NOT NULL",
                &[(&target.schema).into()],
            )?
            .boolean(0, 0)
        {
            db.run(&format!("CREATE SCHEMA {}", identifier(&target.schema)))?;
        }
        State::begin(db, target)?;
        let mut settings = self.settings.clone();
        let mut kept = IndexMap::new();
        for (name, entry) in &self.earlier.entries {
            let mut own = Vec::new();
            for (table, oid) in entry.tables.keys().zip(&entry.table_oids) {
                own.extend((catalog::oid(db, target, table)? == *oid).then_some(table));
            }
            let is_kept = self.given.is_none()
                && own.len() == entry.tables.len()
                && settings.is_nested_jsonb == earlier.is_nested_jsonb;
            for table in own {
                let is_made = earlier.made.contains(table);
                let verb = if is_made && !is_kept { "DROP" } else { "TRUNCATE" };
                db.run(&format!("{verb} TABLE {}", target.qualified(table)))?;
                settings.made.extend((is_made && is_kept).then(|| table.clone()));
                settings.keyless.extend(earlier.keyless.get(table).filter(|_| is_kept).cloned());
            }
            if is_kept {
                kept.insert(name.clone(), entry.tables.clone());
                settings.notes.extend(
                    earlier
                        .notes
                        .iter()
                        .filter(|note| note.collection == *name && note.is_not_carried)
                        .cloned(),
                );
            }
        }
        if !kept.is_empty() && kept.len() == self.earlier.entries.len() {
            settings.indexes = earlier.indexes.clone();
        }
        job.state = State {
            schema: target.schema.clone(),
            settings,
            position: self.position.clone(),
            entries: IndexMap::new(),
        };
        Ok(kept)
    }

    /// Returns the layouts of the collections whose tables were not made to fit them.
    fn make_tables(
        &self,
        job: &mut Job,
        surveys: &[Survey],
        matches: &AllMatches,
    ) -> Result<IndexMap<String, Layout>> {
        let mut kept = self.reset(job)?;
        let existing = catalog::relations(&job.db, job.target)?;
        for survey in surveys {
            let name = &survey.collection.name;
            job.state.entries.insert(
                name.clone(),
                Entry { tables: kept.swap_remove(name).unwrap_or_default(), ..survey.entry() },
            );
        }
        let mut plan = match &self.given {
            Some(plan) => Plan {
                notes: survey::default_plan(surveys, matches, self.settings.is_nested_jsonb).notes,
                ..plan.clone()
            },
            None => job.draft(
                &surveys
                    .iter()
                    .map(|survey| (&survey.collection, survey.key.clone()))
                    .collect::<Vec<_>>(),
                matches,
            )?,
        };
        plan.collections.retain(|name, _| job.state.entries.contains_key(name));
        for survey in surveys {
            let tables = &mut plan.collections[&survey.collection.name];
            if mapping::lacks_key(tables) {
                *tables = survey.complete(job, tables.clone())?;
            }
        }
        if job.options.no_foreign_keys {
            plan.foreign_keys_sql.clear();
        }
        let mut layouts = carry_out(job, &plan)?;
        for layout in layouts.values().filter(|_| self.given.is_none()) {
            load::put_off_primary_keys(job, layout, &existing)?;
        }
        let is_mapped =
            |table: &String| plan.collections.values().any(|tables| tables.contains_key(table));
        let mut idle = catalog::empty_tables(&job.db, job.target)?;
        idle.retain(|table| !is_mapped(table) && existing.contains_key(table));
        if self.given.is_none() && !idle.is_empty() && !job.state.settings.made.is_empty() {
            let text = "no collection has this name. If it was meant for one, name that in a plan's mapping".into();
            job.state.settings.notes.push(Note::new(&format!("table {}", idle.join(", ")), text));
        }
        layouts.retain(|_, layout| {
            self.given.is_some()
                || layout.tables.iter().any(|table| existing.contains_key(&table.name))
        });
        Ok(layouts)
    }
}

/// Converts every document without writing it, to list all that does not fit.
fn try_documents(job: &mut Job, survey: &Survey, layout: &Layout, is_given: bool) -> Result<()> {
    let mut faults = survey.faults_under(&job.state.entries[&layout.collection].tables);
    faults.keep_repeated_ids();
    let progress = Progress::new("Checking", &layout.collection, survey.collection.size);
    read_ahead(job.source, &survey.collection, Resume::default(), layout.is_numbered, |batches| {
        for batch in batches {
            let documents = batch.documents();
            for fault in split(layout, &survey.census.shape, &documents).faults {
                faults.add(fault.path, fault.cause, &DocumentId::of(documents[fault.document]));
            }
            progress.add(batch.count, batch.size);
        }
        Ok(())
    })?;
    progress.finish();
    let is_in_plan = is_given && job.state.settings.made.contains(&layout.tables[0].name);
    job.report_faults(layout, faults, is_in_plan)
}
