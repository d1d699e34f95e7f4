//! Which path goes to which column: a plan's `mapping.toml`.

use crate::document::Path;
use crate::document::flaws::Flaw;
use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

const HEADER: &str = r#"# Which value goes to which column. The columns' types are read from the database.
#
#   columns    column = "path". Write a key that has a dot or a quote as a JSON string: 'a."b.c"'
#   key        the columns that tell rows apart. A child table's are its parent's and a position
#              Without it, the table must exist, and its other columns are matched by name
#   ignore     paths to leave behind, as in ignore = ["__v", "shipping.notes"]
#   rest       a jsonb column for all keys that have no column
#   repair     any of "nul", "utf8" and "dates", as --repair takes them

"#;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    pub repair: Vec<Flaw>,
    pub tables: Tables,
}

/// By name, each after its parent.
pub type Tables = IndexMap<String, Table>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// A row is a document of this collection,
    pub collection: Option<String>,
    /// or an element of the array at `path` in a row of this table.
    pub parent: Option<String>,
    pub path: Option<Path>,
    pub key: Vec<String>,
    pub rest: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<Path>,
    /// Text columns that hold Extended JSON, so that no two values look alike.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extended_json: Vec<String>,
    /// In a child table, the empty path is the element itself.
    pub columns: IndexMap<String, Path>,
    /// Columns that hold the ids of DBRefs, with what else those all have.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub dbrefs: IndexMap<String, DbRef>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DbRef {
    pub collection: String,
    pub database: Option<String>,
}

impl Mapping {
    pub fn to_toml(&self) -> Result<String> {
        Ok(format!("{HEADER}{}", toml::to_string(self)?))
    }

    /// Each collection's tables.
    pub fn by_collection(&self) -> Result<IndexMap<String, Tables>> {
        let mut collections = IndexMap::<String, Tables>::new();
        for (name, table) in &self.tables {
            let family = match (&table.collection, &table.parent, &table.path) {
                (Some(collection), None, None) => {
                    let family = collections.entry(collection.clone()).or_default();
                    ensure!(family.is_empty(), "collection {collection:?} has two tables");
                    family
                }
                (None, Some(parent), Some(_)) => {
                    match collections.values_mut().find(|family| family.contains_key(parent)) {
                        Some(family) => family,
                        None => bail!("the parent of table {name:?} must be a table above it"),
                    }
                }
                _ => bail!("table {name:?} needs either a collection, or a parent and a path"),
            };
            family.insert(name.clone(), table.clone());
        }
        Ok(collections)
    }
}

/// The path from a document to the elements that are the table's rows.
pub fn path_to(tables: &Tables, table: &Table) -> Path {
    match (&table.parent, &table.path) {
        (Some(parent), Some(path)) => path_to(tables, &tables[parent]).join(path),
        _ => Path::default(),
    }
}

/// From the top of a document.
pub fn ignored_paths(tables: &Tables) -> Vec<Path> {
    let ignored = |table: &Table| {
        table.ignore.iter().map(|path| path_to(tables, table).join(path)).collect::<Vec<_>>()
    };
    tables.values().flat_map(ignored).collect()
}

/// Whether the key is a document's place in its file.
pub fn is_numbered(tables: &Tables) -> bool {
    tables
        .values()
        .take(1)
        .flat_map(|root| root.columns.values())
        .any(|path| path.0 == [Path::NUMBER])
}

/// Then the rest of the mapping is found by the columns' names.
pub fn lacks_key(tables: &Tables) -> bool {
    tables.values().next().is_none_or(|root| root.key.is_empty())
}
