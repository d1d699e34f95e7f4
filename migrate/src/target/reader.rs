//! Reads the rows of documents.

use super::{Connection, Parameter, Rows};
use crate::plan::names::identifier;
use crate::rows::column::{self, Type};
use crate::rows::layout::{Layout, Table};
use anyhow::Result;

/// Before a table has statistics, the planner would read all of it for each batch.
pub const BY_INDEX: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0";

/// SQL for a value in a format that we can decode.
pub fn readable(value: &str, base: &Type) -> String {
    match (base, base.scalar()) {
        (Type::Other, _) => format!("CASE WHEN num_nonnulls({value}) = 1 THEN concat({value}) END"),
        (_, Type::Other) => format!("{value}::text::text[]"),
        _ => value.into(),
    }
}

pub fn select(table: &Table) -> String {
    let columns =
        table.columns.iter().map(|column| readable(&identifier(&column.name), &column.base_type));
    format!("SELECT {} FROM {}", columns.collect::<Vec<_>>().join(", "), table.qualified_name)
}

/// A condition on `$1`, which [`ids`] gives.
pub fn has_id(table: &Table) -> String {
    format!("{} = ANY ($1)", identifier(&table.columns[0].name))
}

/// An array of cells of the `_id`'s column.
pub fn ids<C: AsRef<[u8]>>(layout: &Layout, cells: &[C]) -> Parameter<'static> {
    let (key, mut array) = (&layout.key()[0], Vec::new());
    column::write_array_header(&mut array, key.base_oid, cells.len());
    for cell in cells {
        column::with_length(&mut array, |out| out.extend_from_slice(cell.as_ref()));
    }
    Parameter(key.array_oid, Some(array.into()))
}

/// These tables' rows with those `_id`s. The caller's transaction makes them one snapshot.
pub fn fetch(db: &Connection, tables: &[Table], ids: Parameter) -> Result<Vec<Rows>> {
    let ids = [ids];
    tables
        .iter()
        .map(|table| Ok(db.query(&format!("{} WHERE {}", select(table), has_id(table)), &ids)?))
        .collect()
}

/// As [`fetch`] for all tables, but perhaps with the rows of other documents too.
pub fn fetch_at_least(db: &Connection, layout: &Layout, cells: &[&Vec<u8>]) -> Result<Vec<Rows>> {
    // A batch's ids are mostly neighbours, and one range is quicker to read than each id alone.
    let key = &layout.key()[0];
    if let (Type::ObjectId { .. }, Some(first), Some(last)) =
        (&key.base_type, cells.iter().min(), cells.iter().max())
    {
        let ends = [first, last].map(|cell| Parameter(key.base_oid, Some(cell.as_slice().into())));
        let between =
            |table: &Table| format!("{} BETWEEN $1 AND $2", identifier(&table.columns[0].name));
        let root = &layout.tables[0];
        // Other documents' rows could be of any size.
        let most = cells.len();
        let too_many = format!(
            "SELECT FROM {} WHERE {} OFFSET {most} LIMIT 1",
            root.qualified_name,
            between(root)
        );
        if db.query(&too_many, &ends)?.len() == 0 {
            let rows = |table| {
                Ok(db.query(&format!("{} WHERE {}", select(table), between(table)), &ends)?)
            };
            return layout.tables.iter().map(rows).collect();
        }
    }
    fetch(db, &layout.tables, ids(layout, cells))
}
