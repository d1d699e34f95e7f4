//! What one attempt at a command works with.

use super::Problems;
use super::threads::Workers;
use crate::arguments::{Nested, Options};
use crate::plan::draft::{self, Input, Plan};
use crate::plan::mapping;
use crate::plan::tables::{Key, Planner, Subject};
use crate::report::problems::Faults;
use crate::report::remedies::Context;
use crate::report::{Note, Report};
use crate::rows::layout::Layout;
use crate::source::{Collection, Filter, Source};
use crate::target::state::{Stage, State};
use crate::target::{Connection, Target, catalog};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;

pub struct Job<'a> {
    pub options: &'a Options,
    pub source: &'a Source,
    pub target: &'a Target,
    pub db: Connection,
    /// Its schema is empty if there is no migration yet.
    pub state: State,
    pub report: &'a mut Report,
    /// `--restart`, until it has been done.
    pub must_restart: &'a mut bool,
    pub workers: Workers,
    is_locked: bool,
}

impl<'a> Job<'a> {
    pub fn new(
        options: &'a Options,
        source: &'a Source,
        target: &'a Target,
        db: Connection,
        report: &'a mut Report,
        must_restart: &'a mut bool,
    ) -> Self {
        *report =
            Report { installed: report.installed, changes: report.changes, ..Report::default() };
        let workers = Workers::new(target, options.jobs);
        Self {
            options,
            source,
            target,
            db,
            state: State::default(),
            report,
            must_restart,
            workers,
            is_locked: false,
        }
    }

    /// Makes this the one command that writes, and reads the state.
    pub fn lock(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_locked, true) {
            self.target.lock_for_writing(&self.db)?;
            self.state = State::load(&self.db, self.target)?.unwrap_or_default();
        }
        Ok(())
    }

    pub fn has_begun(&self) -> bool {
        !self.state.schema.is_empty()
    }

    pub fn refuse_if_finished(&self) -> Result<()> {
        if self.state.settings.stage < Stage::Finished {
            return Ok(());
        }
        let tables = self.state.tables();
        let (ours, theirs): (Vec<_>, Vec<_>) =
            tables.partition(|table| self.state.settings.made.contains(*table));
        let statement = |verb: &str, tables: Vec<&String>| {
            let names = tables.iter().map(|table| self.target.qualified(table)).collect::<Vec<_>>();
            if names.is_empty() { String::new() } else { format!("{verb} {}; ", names.join(", ")) }
        };
        bail!(
            "the migration in schema {} is finished, and the application may have written to its tables. \
             For another source, use --schema. To rehearse again, and lose all their rows:\n\
             {}{}DROP SCHEMA objectid_migrate CASCADE;",
            self.target.schema,
            statement("DROP TABLE IF EXISTS", ours),
            statement("TRUNCATE", theirs)
        )
    }

    /// Checks that the command is about the migration that has begun, and takes new repairs.
    pub fn go_on(&mut self) -> Result<()> {
        ensure!(
            self.has_begun(),
            "schema {} has no migration yet: run copy first",
            self.target.schema
        );
        self.target.set_search_path(&self.db)?;
        let settings = &self.state.settings;
        let options = self.options;
        let is_other_source = settings.source != self.source.identity();
        let has_other_options = options.filter != Filter::default()
            && options.filter != settings.filter
            || options
                .nested
                .is_some_and(|nested| settings.is_nested_jsonb != (nested == Nested::Jsonb));
        if is_other_source || has_other_options {
            self.refuse_if_finished()?;
            ensure!(
                !is_other_source,
                "this migration's source is {}, not {}. Use another --schema, or copy --restart",
                settings.source,
                self.source.identity()
            );
            bail!(
                "the migration began with other --include, --exclude or --nested. To change them, run copy --restart"
            );
        }
        let settings = &mut self.state.settings;
        if settings.stage >= Stage::Finished {
            return Ok(());
        }
        let new: Vec<_> =
            options.repair.iter().filter(|flaw| !settings.repairs.contains(flaw)).collect();
        if !new.is_empty() {
            settings.repairs.extend(new);
            self.state.save_settings(&self.db)?;
        }
        for entry in self.state.entries.values() {
            for (table, oid) in entry.tables.keys().zip(&entry.table_oids) {
                let is_same = catalog::oid(&self.db, self.target, table)? == *oid;
                ensure!(
                    is_same,
                    "table {table} was dropped or replaced during the migration: run copy --restart"
                );
            }
        }
        Ok(())
    }

    pub fn layout(&self, collection: &str) -> Result<Layout> {
        catalog::layout(
            &self.db,
            self.target,
            &self.state.entries[collection],
            &self.state.settings.repairs,
        )
    }

    /// What the collections' tables lack, given their entries' census.
    pub fn draft(
        &self,
        collections: &[(&Collection, Key)],
        matches: &draft::AllMatches,
    ) -> Result<Plan> {
        let relations = catalog::relations(&self.db, self.target)?;
        let settings = &self.state.settings;
        let mut inputs = Vec::new();
        for (collection, key) in collections {
            let entry = &self.state.entries[&collection.name];
            let key_types = if mapping::lacks_key(&entry.tables) {
                Vec::new()
            } else {
                self.layout(&collection.name)?
                    .key()
                    .iter()
                    .map(|column| column.type_name.clone())
                    .collect()
            };
            inputs.push(Input {
                collection,
                shape: &entry.census.shape,
                key: key.clone(),
                tables: entry.tables.clone(),
                key_types,
            });
        }
        let used = self.state.tables().cloned();
        Ok(draft::draft(
            Planner::new(&relations, &settings.made, used, settings.is_nested_jsonb),
            inputs,
            matches,
        ))
    }

    /// Adds the faults to the report, each with its remedy.
    pub fn report_faults(
        &mut self,
        layout: &Layout,
        faults: Faults,
        is_in_plan: bool,
    ) -> Result<()> {
        if faults.count() == 0 {
            return Ok(());
        }
        let entry = &self.state.entries[&layout.collection];
        let relations = catalog::relations(&self.db, self.target)?;
        let none = BTreeSet::new();
        let shape = &entry.census.shape;
        let subject = Subject {
            collection: &layout.collection,
            shape,
            key: Key::default(),
            unique_paths: Vec::new(),
            key_types: Vec::new(),
        };
        let suggestions = Planner::new(&relations, &none, [], true)
            .plan(&subject, &mut entry.tables.clone())
            .suggestions;
        let context = Context { layout, mapping: &entry.tables, shape, suggestions, is_in_plan };
        self.report.problems.extend(faults.explain(&layout.collection, Some(&context)));
        Ok(())
    }

    pub fn stop_for_problems(&mut self, next: &str) -> Result<()> {
        if self.report.problems.is_empty() {
            return Ok(());
        }
        self.report.next = next.into();
        bail!(Problems)
    }
}

/// The collections that the filter admits, and notes on the views and on those that it does not.
pub fn select(source: &Source, filter: &Filter) -> Result<(Vec<Collection>, Vec<Note>)> {
    let all = source.collections()?;
    ensure!(!all.is_empty(), "the source has no collection. Is the database's name right?");
    filter.check(all.iter().map(|collection| &collection.name))?;
    let (admitted, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|collection| filter.admits(&collection.name));
    let (collections, views): (Vec<_>, Vec<_>) =
        admitted.into_iter().partition(|collection| !collection.is_view());
    collections.iter().try_for_each(|collection| source.check(collection))?;
    Ok((collections, views.iter().flat_map(draft::option_notes).chain(left_out(&others)).collect()))
}

pub fn left_out(collections: &[Collection]) -> Option<Note> {
    let names = collections
        .iter()
        .map(|collection| collection.name.clone())
        .reduce(|all, next| format!("{all}, {next}"))?;
    Some(Note::not_carried(&names, "left out of the migration".into(), None))
}
