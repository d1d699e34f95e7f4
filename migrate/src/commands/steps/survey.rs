//! Reads every document once, for all that a plan needs to know.

use crate::commands::job::Job;
use crate::commands::threads::read_ahead;
use crate::document::flaws::Flaw;
use crate::document::{Builder, Document, DocumentId, Path, Value};
use crate::ledger::{Clash, Ledger};
use crate::plan::census::Census;
use crate::plan::columns::scalar_type;
use crate::plan::draft::{self, AllMatches, Input, Plan};
use crate::plan::indexes::{is_set, key_of};
use crate::plan::mapping::{self, Tables};
use crate::plan::tables::{Key, Planner};
use crate::report::problems::Faults;
use crate::report::progress::Progress;
use crate::rows::Cause;
use crate::rows::repair::Repair;
use crate::source::{Collection, Resume, Source};
use crate::target::state::Entry;
use anyhow::Result;
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::thread;

#[derive(Default)]
pub struct Survey {
    pub collection: Collection,
    pub census: Census,
    pub key: Key,
    repairs: BTreeMap<Flaw, u64>,
    flaws: Faults,
    repeats: Option<Clash>,
    twins: Option<Clash>,
}

impl Survey {
    pub fn entry(&self) -> Entry {
        let mut entry = Entry {
            census: self.census.clone(),
            repairs: self.repairs.clone(),
            ..Entry::default()
        };
        entry.describe(&self.collection);
        entry
    }

    /// Adds to the mapping of existing tables all that their columns' names say.
    pub fn complete(&self, job: &mut Job, tables: Tables) -> Result<Tables> {
        let name = &self.collection.name;
        job.state.entries[name].tables = tables;
        let mut plan = job.draft(&[(&self.collection, self.key.clone())], &Default::default())?;
        Ok(plan.collections.swap_remove(name).unwrap_or_default())
    }

    /// The problems that the documents alone show, given the key of their table.
    pub fn faults_under(&self, tables: &Tables) -> Faults {
        let (mut faults, root) = (self.flaws.clone(), &tables[0]);
        let repeats = self.repeats.iter().filter(|_| root.key.len() == 1);
        let twins = self.twins.iter().filter(|_| !root.extended_json.contains(&root.key[0]));
        for (count, id) in
            repeats.chain(twins).filter(|_| !self.key.may_repeat && !mapping::is_numbered(tables))
        {
            faults.add_many(Path::of(["_id"]), Cause::RepeatedId, *count, || id.clone());
        }
        faults
    }
}

/// `ignored` gives a collection's paths whose flaws do not matter.
pub fn survey(
    source: &Source,
    collections: Vec<Collection>,
    repairs: &[Flaw],
    ignored: impl Fn(&str) -> Vec<Path>,
) -> Result<(Vec<Survey>, AllMatches)> {
    let (mut ledger, mut surveys) = (Ledger::new()?, Vec::new());
    for (place, collection) in collections.into_iter().enumerate() {
        let mut survey = Survey::default();
        let ignored = ignored(&collection.name);
        let repair = |document: Document| Repair::of(document, repairs, &ignored);
        each_document(source, &collection, repair, |document, mut repair| {
            for flaw in &repair.made {
                *survey.repairs.entry(*flaw).or_default() += 1;
            }
            for (path, cause) in repair.faults.drain(..) {
                survey.flaws.add(path, cause, &DocumentId::of(document));
            }
            if let Some(id) = document.get("_id") {
                ledger.add_key(place, id);
            }
            let mut on_id = |site, id: [u8; 12]| ledger.add(place, site, &id);
            survey.census.add(repair.document(document), &mut on_id);
        })?;
        survey.key.may_repeat = collection.is_time_series();
        surveys.push(Survey { collection, ..survey });
    }
    let mut findings = ledger.findings()?;
    for (place, survey) in surveys.iter_mut().enumerate() {
        (survey.repeats, survey.twins) =
            (findings.repeats.remove(&place), findings.twins.remove(&place));
        survey.repeats.take_if(|_| source.has_unique_ids());
        survey.key.has_twins = survey.twins.is_some();
        if survey.repeats.is_some() && !survey.key.may_repeat {
            survey.key.extra = shard_key(source, survey)?;
        }
    }
    Ok((surveys, findings.matches))
}

/// The plan for a target that has no tables.
pub fn default_plan(surveys: &[Survey], matches: &AllMatches, is_nested_jsonb: bool) -> Plan {
    let inputs = surveys.iter().map(|survey| {
        let (key, tables) = (survey.key.clone(), Tables::new());
        Input {
            collection: &survey.collection,
            shape: &survey.census.shape,
            key,
            tables,
            key_types: Vec::new(),
        }
    });
    draft::draft(
        Planner::new(&Default::default(), &Default::default(), [], is_nested_jsonb),
        inputs.collect(),
        matches,
    )
}

/// Fields that tell apart the documents with one `_id`, if any do. The `read` role cannot see the
/// shard key, and a dump lacks it, but it is the start of some index.
fn shard_key(source: &Source, survey: &Survey) -> Result<Vec<Path>> {
    let shape = &survey.census.shape;
    let is_column = |path: &Path| {
        scalar_type(shape.at(path)).is_some()
            && shape.at(path).count(|kind| !kind.is_null()) == shape.total()
    };
    let mut candidates = IndexSet::new();
    for index in survey.collection.indexes() {
        let paths: Vec<_> = key_of(index)
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| path.0 != ["_id"])
            .take_while(is_column)
            .collect();
        candidates.extend((1..=paths.len()).map(|len| paths[..len].to_vec()));
    }
    candidates.sort_by_cached_key(Vec::len);
    let mut ledger = Ledger::new()?;
    if !candidates.is_empty() {
        each_document(
            source,
            &survey.collection,
            |_| (),
            |document, ()| {
                for (place, paths) in candidates.iter().enumerate() {
                    let mut key = Builder::default();
                    let values = paths
                        .iter()
                        .filter_map(|path| path.find(document))
                        .chain(document.get("_id"));
                    for value in values {
                        key.push(b"", Value::Binary(0, &value.identity()));
                    }
                    ledger.add_key_bytes(place, &key.bytes);
                }
            },
        )?;
    }
    let repeats = ledger.findings()?.repeats;
    Ok(candidates
        .into_iter()
        .enumerate()
        .find(|(place, _)| !repeats.contains_key(place))
        .unwrap_or_default()
        .1)
}

/// One thread reads, one runs `prepare`, and the caller's runs `each`.
fn each_document<T: Send>(
    source: &Source,
    collection: &Collection,
    prepare: impl Fn(Document) -> T + Sync,
    mut each: impl FnMut(Document, T),
) -> Result<()> {
    let progress = Progress::new("Reading", &collection.name, collection.size);
    // A capped collection can overtake a scan in its own order.
    let is_any_order = source.has_unique_ids() && !is_set(collection.options(), "capped");
    let from = Resume { is_any_order, ..Resume::default() };
    read_ahead(source, collection, from, false, |batches| {
        let (sender, receiver) = sync_channel(1);
        let prepare = &prepare;
        thread::scope(|scope| {
            scope.spawn(move || {
                batches.into_iter().try_for_each(|batch| {
                    let prepared: Vec<_> = batch.documents().into_iter().map(prepare).collect();
                    sender.send((batch, prepared)).ok()
                })
            });
            for (batch, prepared) in receiver {
                for (document, prepared) in batch.documents().into_iter().zip(prepared) {
                    each(document, prepared);
                }
                progress.add(batch.count, batch.size);
            }
        });
        Ok(())
    })?;
    progress.finish();
    Ok(())
}
