//! Runs a plan's SQL in the target.

use super::plan_files;
use crate::commands::job::Job;
use crate::plan::draft::{Plan, ignored_note};
use crate::plan::names::literal;
use crate::report::Note;
use crate::rows::layout::Layout;
use crate::target::{Connection, catalog, foreign_keys, reminders};
use anyhow::{Context, Result};
use indexmap::IndexMap;

/// Runs a plan's SQL, and gives the job's entries their mappings. The caller saves the state.
pub fn carry_out(job: &mut Job, plan: &Plan) -> Result<IndexMap<String, Layout>> {
    let db = &job.db;
    let target = job.target;
    let state = &mut job.state;
    let existing = catalog::relations(db, target)?;
    run_script(db, plan_files::TABLES, &plan.tables_sql)?;
    let mut layouts = IndexMap::new();
    let mut new_tables = Vec::new();
    let mut notes = plan.notes.clone();
    for (name, tables) in &plan.collections {
        let entry = &mut state.entries[name];
        entry.tables = tables.clone();
        notes.extend(ignored_note(name, tables));
        layouts.insert(name.clone(), catalog::layout(db, target, entry, &state.settings.repairs)?);
        for table in tables.keys().skip(entry.table_oids.len()) {
            catalog::check_unused(db, target, table)?;
            entry.table_oids.push(catalog::oid(db, target, table)?);
            state.settings.made.extend((!existing.contains_key(table)).then(|| table.clone()));
            new_tables.push(table);
        }
    }
    for table in &new_tables {
        reminders::recover(db, &target.qualified(table))?;
    }
    foreign_keys::set_aside(db, target, &new_tables, false)?;
    for table in new_tables.iter().filter(|table| !state.settings.made.contains(**table)) {
        if let sql @ Some(_) = reminders::leave(db, &target.qualified(table))? {
            let text =
                "its foreign keys are off until finish. If you give up before that, add them again";
            job.report.add_notes([Note { sql, ..Note::new(table, text.into()) }]);
        }
    }
    run_script(db, plan_files::FOREIGN_KEYS, &plan.foreign_keys_sql)?;
    foreign_keys::set_aside(db, target, &new_tables, true)?;
    state.settings.indexes += &plan.indexes_sql;
    let known = state.settings.notes.clone();
    state.settings.notes.extend(notes.into_iter().filter(|note| !known.contains(note)));
    Ok(layouts)
}

/// An error names the file, and the line if the server gives a place.
pub fn run_script(db: &Connection, name: &str, sql: &str) -> Result<()> {
    // Inside a function, a COMMIT in the file is an error, and cannot leave half a migration behind.
    let block = format!("BEGIN EXECUTE {}; END", literal(sql));
    let Err(error) = db.run(&format!("DO {}", literal(&block))) else { return Ok(()) };
    let mut place = format!("the plan's {name}");
    if let Some(position) = error.position {
        let line = 1 + sql.chars().take(position).filter(|letter| *letter == '\n').count();
        place += &format!(", line {line}");
    }
    Err(error).context(place)
}
