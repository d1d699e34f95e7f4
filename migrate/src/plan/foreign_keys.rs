//! Ids are unique across collections, so the data shows which table a column refers to.

use super::census::Shape;
use super::columns::{column_type, dbref};
use super::mapping::{self, Tables};
use super::names::identifier;
use super::tables::row_shape;
use crate::report::Note;
use std::collections::BTreeMap;

/// Where the ids at one path were found as keys.
#[derive(Default)]
pub struct Matches {
    pub ids: u64,
    /// By the collection's place in the source.
    pub found_in: BTreeMap<usize, u64>,
}

/// The statements for one collection's tables. `targets` has each collection's table and key
/// column, if that is a unique `objectid`.
pub fn plan<'a>(
    collection: &str,
    shape: &Shape,
    tables: &Tables,
    matches_at: impl Fn(u32) -> Option<&'a Matches>,
    targets: &[Option<(String, String)>],
    is_new: impl Fn(&str) -> bool,
    notes: &mut Vec<Note>,
) -> String {
    let mut sql = String::new();
    for (name, table) in tables.iter().filter(|(name, _)| is_new(name)) {
        for (column, path) in table.columns.iter().filter(|(column, _)| table.key[0] != **column) {
            let seen = row_shape(shape, tables, table).at(path);
            let site = if dbref(seen).is_some() { seen.field("$id").site } else { seen.site };
            let Some(matches) =
                matches_at(site).filter(|_| site > 0 && column_type(seen) == "objectid")
            else {
                continue;
            };
            let found: Vec<_> = (matches.found_in.iter())
                .filter_map(|(place, count)| Some((targets[*place].as_ref()?, *count)))
                .collect();
            let statement = |(to_table, to_column): &(String, String)| {
                let [table, column, to_table, to_column] =
                    [name, column, to_table, to_column].map(|name| identifier(name));
                format!(
                    "ALTER TABLE {table} ADD FOREIGN KEY ({column}) REFERENCES {to_table} ({to_column})"
                )
            };
            let path = mapping::path_to(tables, table).join(path);
            match found.as_slice() {
                [] => {}
                [(target, count)] if *count == matches.ids => {
                    sql += &format!("{};\n", statement(target));
                }
                [(target, count)] => {
                    let (dangling, all) = (matches.ids - count, matches.ids);
                    let text = format!(
                        "{path} has no foreign key: {dangling} of its {all} ids are not in {}",
                        target.0
                    );
                    notes.push(Note::not_carried(
                        collection,
                        text,
                        Some(format!("{} NOT VALID;", statement(target))),
                    ));
                }
                _ => {
                    let names: Vec<_> =
                        found.iter().map(|((table, _), _)| table.as_str()).collect();
                    let text = format!(
                        "{path} has no foreign key: its ids are in {}",
                        names.join(" and ")
                    );
                    notes.push(Note::not_carried(collection, text, None));
                }
            }
        }
    }
    sql
}
