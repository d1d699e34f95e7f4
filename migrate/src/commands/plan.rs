//! `plan`: reads every document, and writes a plan for a person to edit.

use super::job::select;
use super::steps::{plan_files, survey};
use crate::arguments::{Nested, Options};
use crate::report::{Counts, Report};
use crate::source::Source;
use anyhow::{Context, Result};

pub fn plan(options: &Options, report: &mut Report) -> Result<()> {
    let folder = options.plan.as_deref().context("name a folder with --plan")?;
    plan_files::check_unedited(folder)?;
    let source = Source::open(&options.source)?;
    let (collections, notes) = select(&source, &options.filter)?;
    let (surveys, matches) = survey::survey(&source, collections, &options.repair, |_| Vec::new())?;
    let mut plan = survey::default_plan(&surveys, &matches, options.nested == Some(Nested::Jsonb));
    plan.notes.extend(notes);
    if options.no_foreign_keys {
        plan.foreign_keys_sql.clear();
    }
    plan_files::write(folder, &plan, &options.repair)?;

    for survey in surveys {
        let name = &survey.collection.name;
        let tables = &plan.collections[&survey.collection.name];
        report.problems.extend(survey.faults_under(tables).explain(name, None));
        let counts = Counts {
            tables: tables.keys().cloned().collect(),
            documents: survey.census.shape.total(),
            ..Counts::default()
        };
        report.collections.insert(name.clone(), counts);
    }
    report.notes = plan.notes;
    let first = if report.problems.is_empty() { "Read and edit it" } else { "Remedy the problems" };
    report.next = format!(
        "The plan is in {0}. {first}, and then run copy or run with --plan {0}.",
        folder.display()
    );
    Ok(())
}
