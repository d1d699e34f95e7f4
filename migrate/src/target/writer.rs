//! Writes and deletes the rows of documents, inside the caller's transaction.

use super::{Connection, Error, reader};
use crate::document::flaws::Flaw;
use crate::document::{Document, Path};
use crate::plan::census::Shape;
use crate::plan::names::{identifier, identifiers};
use crate::rows::Cause;
use crate::rows::column::{Column, Type};
use crate::rows::layout::{Layout, Table};
use crate::rows::split::{Fault, Rows, split};
use anyhow::Result;

const UNIQUE_VIOLATION: &str = "23505";
const EXCLUSION_VIOLATION: &str = "23P01";

#[derive(Default)]
pub struct Written {
    pub rows: u64,
    pub repairs: Vec<Flaw>,
    /// Their documents were not written. All others were.
    pub faults: Vec<Fault>,
}

pub fn insert(
    db: &Connection,
    layout: &Layout,
    shape: &Shape,
    documents: &[Document],
) -> Result<Written> {
    let mut written = Written::default();
    // If the server refuses some row, halving finds its document.
    let mut pending = vec![(0..documents.len()).collect::<Vec<_>>()];
    while let Some(mut places) = pending.pop() {
        let rows =
            split(layout, shape, &places.iter().map(|place| documents[*place]).collect::<Vec<_>>());
        if !rows.faults.is_empty() {
            let faults: Vec<_> = rows
                .faults
                .into_iter()
                .map(|fault| Fault { document: places[fault.document], ..fault })
                .collect();
            places.retain(|place| {
                faults.binary_search_by_key(place, |fault| fault.document).is_err()
            });
            written.faults.extend(faults);
            pending.push(places);
            continue;
        }
        db.run("SAVEPOINT documents")?;
        match copy_rows(db, layout, &rows) {
            Ok(()) => {
                written.rows += rows.count;
                written.repairs.extend(rows.repairs);
            }
            Err((path, error)) if error.is_about_a_row() => {
                db.run("ROLLBACK TO documents")?;
                if let [document] = places[..] {
                    let is_duplicate =
                        [UNIQUE_VIOLATION, EXCLUSION_VIOLATION].contains(&&*error.code);
                    let cause = Cause::Refused { message: error.message, is_duplicate };
                    written.faults.push(Fault { document, path, cause });
                } else {
                    pending.extend([places.split_off(places.len() / 2), places]);
                }
            }
            Err((_, error)) => return Err(error.into()),
        }
        db.run("RELEASE documents")?;
    }
    Ok(written)
}

pub fn delete<C: AsRef<[u8]>>(db: &Connection, layout: &Layout, cells: &[C]) -> Result<()> {
    let ids = [reader::ids(layout, cells)];
    for table in layout.tables.iter().rev() {
        db.query(
            &format!("DELETE FROM {} WHERE {}", table.qualified_name, reader::has_id(table)),
            &ids,
        )?;
    }
    Ok(())
}

fn copy_rows(db: &Connection, layout: &Layout, rows: &Rows) -> Result<(), (Path, Error)> {
    for (table, groups) in layout.tables.iter().zip(&rows.tables) {
        for (omitted, bytes) in groups {
            let columns =
                table.columns.iter().enumerate().filter(|(place, _)| !omitted.contains(place));
            let columns: Vec<_> = columns.map(|(_, column)| column).collect();
            copy_group(db, table, &columns, bytes).map_err(|error| (table.path.clone(), error))?;
        }
    }
    Ok(())
}

fn copy_group(
    db: &Connection,
    table: &Table,
    columns: &[&Column],
    rows: &[u8],
) -> Result<(), Error> {
    let into = format!(
        "{} ({})",
        table.qualified_name,
        identifiers(columns.iter().map(|column| &column.name))
    );
    let is_other = |column: &Column| *column.base_type.scalar() == Type::Other;
    if !columns.iter().any(|column| is_other(column)) {
        return db.copy(&into, rows);
    }
    // Only the server knows such a type's binary format, so the rows pass through a table of text.
    let (mut definitions, mut values) = (Vec::new(), Vec::new());
    for column in columns {
        let name = identifier(&column.name);
        let declared = &column.type_name;
        let text = if column.base_type == Type::Other { "text" } else { "text[]" };
        let value = if is_other(column) { format!("{name}::{declared}") } else { name.clone() };
        let printed = reader::readable(&format!("({value})"), &column.base_type);
        let check = identifier(&format!("{} prints back unchanged", column.name));
        definitions.push(if is_other(column) {
            format!("{name} {text} CONSTRAINT {check} CHECK ({printed} = {name})")
        } else {
            format!("{name} {declared}")
        });
        values.push(value);
    }
    db.run(&format!("CREATE TEMP TABLE incoming ({})", definitions.join(", ")))?;
    db.copy("pg_temp.incoming", rows)?;
    db.run(&format!(
        "INSERT INTO {into} OVERRIDING SYSTEM VALUE SELECT {} FROM pg_temp.incoming; DROP TABLE pg_temp.incoming",
        values.join(", ")
    ))
}
