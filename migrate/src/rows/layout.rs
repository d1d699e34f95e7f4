//! A collection's mapping, joined with the columns that the target really has.

use super::column::{Column, Type};
use crate::document::Path;
use crate::document::flaws::Flaw;
use crate::plan::census::Shape;
use crate::plan::mapping::{self, Tables};
use crate::plan::tables::row_shape;
use anyhow::{Context, Result, bail, ensure};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

#[derive(Default)]
pub struct Layout {
    pub collection: String,
    /// The first has the documents, and each other comes after its parent.
    pub tables: Vec<Table>,
    pub repairs: Vec<Flaw>,
    pub ignored: Vec<Path>,
    pub is_numbered: bool,
}

pub struct Table {
    pub name: String,
    /// With its schema, for SQL.
    pub qualified_name: String,
    /// From a document to the elements that are its rows.
    pub path: Path,
    /// Those that are mapped, with the key's first.
    pub columns: Vec<Column>,
    /// From a row to each column's value.
    pub paths: Vec<Option<Path>>,
    pub key_len: usize,
    pub rest: Option<usize>,
    pub root: Node,
}

/// Where the value at a path goes.
pub enum Node {
    Column(usize),
    Fields(Fields),
    Table(usize),
    Ignored,
}

pub type Fields = IndexMap<String, Node, RandomState>;

impl Layout {
    /// `columns` has each table's name for SQL, and all its columns.
    pub fn new(
        mapping: &Tables,
        columns: Vec<(String, Vec<Column>)>,
        shape: &Shape,
        repairs: &[Flaw],
    ) -> Result<Self> {
        let mut tables = Vec::new();
        for ((name, mapped), (qualified_name, found)) in mapping.iter().zip(columns) {
            let mut add = || {
                let table = Table::new(name, qualified_name.clone(), mapping, &found)?;
                match (&mapped.parent, &mapped.path) {
                    (Some(parent), Some(path)) => {
                        let parent = mapping.get_index_of(parent).context("it has no parent")?;
                        table.check_child_key(&tables[parent], &tables[0])?;
                        let node = Node::Table(tables.len());
                        tables[parent].root.insert(path, node)?;
                    }
                    _ => table.check_root_key()?,
                }
                tables.push(table);
                anyhow::Ok(())
            };
            add().with_context(|| format!("table {name:?} does not match its mapping"))?;
        }
        for (table, mapped) in tables.iter_mut().zip(mapping.values()) {
            table.root.order_like(row_shape(shape, mapping, mapped));
        }
        Ok(Self {
            collection: mapping[0].collection.clone().unwrap_or_default(),
            tables,
            repairs: repairs.to_vec(),
            ignored: mapping::ignored_paths(mapping),
            is_numbered: mapping::is_numbered(mapping),
        })
    }

    /// The columns that tell documents apart. The first has the `_id`.
    pub fn key(&self) -> &[Column] {
        &self.tables[0].columns[..self.tables[0].key_len]
    }

    pub fn key_paths(&self) -> impl Iterator<Item = &Path> {
        self.tables[0].paths[..self.tables[0].key_len].iter().flatten()
    }
}

impl Table {
    fn new(name: &str, qualified_name: String, mapping: &Tables, found: &[Column]) -> Result<Self> {
        let mapped = &mapping[name];
        let others = mapped.columns.keys().filter(|name| !mapped.key.contains(name));
        let mut columns = Vec::<Column>::new();
        let mut paths = Vec::new();
        for name in mapped.key.iter().chain(others).chain(&mapped.rest) {
            let Some(mut column) = found.iter().find(|column| column.name == *name).cloned() else {
                let hint = if mapped.columns.get(name).is_some_and(|path| path.0 == [Path::NUMBER])
                {
                    ". Some documents have no _id, so add it as a bigint, for their place in the file"
                } else {
                    ""
                };
                bail!("it has no column {name:?}{hint}");
            };
            ensure!(
                columns.iter().all(|other| other.name != *name),
                "column {name:?} is named twice"
            );
            column.is_extended_json = mapped.extended_json.contains(name);
            let is_text = column.base_type == Type::Text { limit: None, is_padded: false };
            ensure!(is_text || !column.is_extended_json, "Extended JSON needs {name:?} to be text");
            if matches!(column.base_type.scalar(), Type::ObjectId { .. }) {
                column.dbref = mapped.dbrefs.get(name).cloned();
            }
            paths.push(mapped.columns.get(name).cloned());
            columns.push(column);
        }
        let rest = mapped.rest.as_ref().map(|_| columns.len() - 1);
        ensure!(
            rest.is_none_or(|rest| columns[rest].base_type == Type::Jsonb),
            "rest must be a jsonb column"
        );
        let mut root = Node::Fields(Fields::default());
        for (name, path) in &mapped.columns {
            let place =
                columns.iter().position(|column| column.name == *name).expect("added above");
            root.insert(path, Node::Column(place))?;
        }
        mapped.ignore.iter().try_for_each(|path| root.insert(path, Node::Ignored))?;
        let name = name.into();
        let path = mapping::path_to(mapping, mapped);
        let key_len = mapped.key.len();
        Ok(Self { name, qualified_name, path, columns, paths, key_len, rest, root })
    }

    fn check_root_key(&self) -> Result<()> {
        let first = self.paths.first().and_then(Option::as_ref).filter(|_| self.key_len > 0);
        let is_id = first.is_some_and(|path| path.0 == ["_id"] || path.0 == [Path::NUMBER]);
        ensure!(is_id, "its key must begin with the column of _id");
        for (Column { name, base_type, type_name, ignores_case, is_generated, .. }, path) in
            self.columns.iter().zip(&self.paths).take(self.key_len)
        {
            ensure!(path.is_some() && !is_generated, "no path goes to its key column {name:?}");
            ensure!(!ignores_case, "key column {name:?} takes different strings as equal");
            let is_comparable = !matches!(base_type, Type::Json | Type::Other | Type::Array(..));
            ensure!(is_comparable, "key column {name:?} cannot be of type {type_name}");
        }
        Ok(())
    }

    fn check_child_key(&self, parent: &Self, root: &Self) -> Result<()> {
        let wanted = parent.key_len + 1;
        ensure!(
            self.key_len == wanted,
            "its key needs {wanted} columns: its parent's, and a position"
        );
        for (place, Column { name, base_type, .. }) in self.columns[..wanted].iter().enumerate() {
            ensure!(self.paths[place].is_none(), "no path can go to its key column {name:?}");
            match root.columns[..root.key_len].get(place) {
                Some(key) => ensure!(
                    *base_type == key.base_type,
                    "column {name:?} must be {}",
                    key.type_name
                ),
                None => ensure!(
                    matches!(base_type, Type::Integer { .. }),
                    "column {name:?} must be an integer"
                ),
            }
        }
        Ok(())
    }
}

impl Node {
    /// In the source's order, keys are quick to find, and come back as they were.
    fn order_like(&mut self, shape: &Shape) {
        if let Self::Fields(fields) = self {
            fields
                .sort_by_cached_key(|key, _| shape.fields.get_index_of(key).unwrap_or(usize::MAX));
            for (key, node) in fields.iter_mut() {
                node.order_like(shape.field(key));
            }
        }
    }

    fn insert(&mut self, path: &Path, node: Self) -> Result<()> {
        let mut place = self;
        for key in &path.0 {
            let Self::Fields(fields) = place else {
                bail!("the path {path} lies inside another that is mapped")
            };
            place = fields.entry(key.clone()).or_insert_with(|| Self::Fields(Fields::default()));
        }
        let is_free = matches!(place, Self::Fields(fields) if fields.is_empty());
        ensure!(
            is_free,
            "the path {path} is mapped twice, or also ignored, or has a mapped path inside it"
        );
        *place = node;
        Ok(())
    }
}

/// Looks first at `next`, since most documents have their keys in the mapping's order.
#[inline]
pub fn find<'a>(fields: &'a Fields, key: &[u8], next: &mut usize) -> Option<&'a Node> {
    let (place, node) = match fields.get_index(*next) {
        Some((expected, node)) if expected.as_bytes() == key => (*next, node),
        _ => fields.get_full(str::from_utf8(key).ok()?).map(|(place, _, node)| (place, node))?,
    };
    *next = place + 1;
    Some(node)
}
