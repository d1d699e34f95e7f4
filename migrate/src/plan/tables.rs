//! Gives each path a column or a child table.
//!
//! The same walk serves a new table, a table of ours that needs more columns, and a table of the
//! user's, whose columns it only matches by name.

use super::census::Shape;
use super::columns::{self, column_type};
use super::keys::{child_key, child_key_names, root_key};
use super::mapping::{self, Table, Tables};
use super::names::{self, Names, identifier};
use super::walk::{Found, Leaf, Walk};
use crate::document::{Kind, Path};
use crate::report::printable;
use foldhash::HashSet;
use indexmap::IndexMap;
use std::collections::BTreeSet;

/// The name of the `rest` column, in tables of ours and of the user's.
pub const REST: &str = "other_keys";
/// Of a page's 8,160 bytes for a row, this leaves room for its header, keys and `rest`.
const ROW_BYTES: usize = 7600;
const MAX_COLUMNS: usize = 1500;
/// An index has at most 32 columns.
const MAX_KEY_COLUMNS: usize = 32;
/// Each takes several locks in the transaction that makes it.
const MAX_TABLES: usize = 200;
/// A B-tree refuses an entry of more than 2,704 bytes.
pub const MAX_INDEXED_BYTES: usize = 2600;

/// The relations in the target's schema, each with its columns.
pub type Catalog = IndexMap<String, Vec<String>>;

/// What a collection's rows are told apart by.
#[derive(Clone, Default)]
pub struct Key {
    /// An id and the string that spells it are both keys.
    pub has_twins: bool,
    /// Fields that tell apart the documents that have one `_id` on several shards.
    pub extra: Vec<Path>,
    /// Nothing does, as in a time series.
    pub may_repeat: bool,
}

pub struct Subject<'a> {
    pub collection: &'a str,
    pub shape: &'a Shape,
    pub key: Key,
    /// Paths under a unique index. An array there needs a child table.
    pub unique_paths: Vec<Path>,
    /// The types of the key's columns, if its table exists.
    pub key_types: Vec<String>,
}

#[derive(Default)]
pub struct Outcome {
    /// The definitions of each new table's columns and constraints, with a comment for each.
    pub created: IndexMap<String, Vec<(String, String)>>,
    pub alterations: Vec<String>,
    /// For the user's tables, the statement that would give a path its column.
    pub suggestions: Vec<(Path, String)>,
}

impl Outcome {
    pub fn sql(&self) -> String {
        let mut sql = String::new();
        for (name, lines) in &self.created {
            sql += &format!("CREATE TABLE IF NOT EXISTS {} (\n", identifier(name));
            for (place, (definition, comment)) in lines.iter().enumerate() {
                let comma = if place + 1 < lines.len() { "," } else { "" };
                let dashes = if comment.is_empty() { "" } else { "  -- " };
                sql += &format!("    {definition}{comma}{dashes}{}\n", printable(comment));
            }
            sql += ");\n\n";
        }
        self.alterations.iter().fold(sql, |sql, statement| sql + statement + "\n")
    }
}

pub struct Planner<'a> {
    pub(super) catalog: &'a Catalog,
    /// The tables that this program made, and so may alter.
    made: &'a BTreeSet<String>,
    /// The tables that some collection is mapped to.
    used: HashSet<String>,
    pub relations: Names,
    pub(super) is_nested_jsonb: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        catalog: &'a Catalog,
        made: &'a BTreeSet<String>,
        used: impl IntoIterator<Item = String>,
        is_nested_jsonb: bool,
    ) -> Self {
        let used = used.into_iter().collect();
        let relations = Names::of_relations(catalog.keys());
        Self { catalog, made, used, relations, is_nested_jsonb }
    }

    /// Adds to a collection's `tables`, which are empty at first, all that they lack.
    pub fn plan(&mut self, subject: &Subject, tables: &mut Tables) -> Outcome {
        let mut outcome = Outcome::default();
        if tables.is_empty() {
            let name = self.existing_table(subject.collection).unwrap_or_else(|| {
                self.new_table(&names::for_collection(subject.collection), &mut outcome)
            });
            self.used.insert(name.clone());
            tables.insert(
                name,
                Table { collection: Some(subject.collection.into()), ..Table::default() },
            );
        }
        // Child tables are added to the end, and so get their turn.
        let mut place = 0;
        while place < tables.len() {
            self.plan_table(subject, tables, place, &mut outcome);
            place += 1;
        }
        outcome
    }

    pub fn existing_table(&self, collection: &str) -> Option<String> {
        [collection.to_owned(), names::for_collection(collection)]
            .into_iter()
            .find(|name| self.is_free_table(name))
    }

    pub(super) fn is_free_table(&self, name: &str) -> bool {
        self.catalog.get(name).is_some_and(|columns| !columns.is_empty())
            && !self.used.contains(name)
    }

    fn new_table(&mut self, wanted: &str, outcome: &mut Outcome) -> String {
        let name = self.relations.take(wanted);
        self.relations.take(&format!("{name}_pkey"));
        outcome.created.insert(name.clone(), Vec::new());
        name
    }

    fn plan_table(
        &mut self,
        subject: &Subject,
        tables: &mut Tables,
        place: usize,
        outcome: &mut Outcome,
    ) {
        let (name, mut table) =
            tables.get_index(place).map(|(n, t)| (n.clone(), t.clone())).expect("in range");
        let outer = mapping::path_to(tables, &table);
        let shape = row_shape(subject.shape, tables, &table);
        let existing = self.catalog.get(&name).map_or(&[][..], Vec::as_slice);
        let is_new = outcome.created.contains_key(&name);
        let mut names = Names::of_columns(existing.iter().chain(&table.key));
        let mut lines = Vec::new();
        let constraints = match &table.parent {
            _ if !table.key.is_empty() && !is_new => Vec::new(),
            None => root_key(subject, &mut table, existing, &mut names, &mut lines),
            Some(parent) => {
                child_key(&table, parent, &tables[parent], subject, &tables[0], &mut lines)
            }
        };
        let is_ours = is_new || self.made.contains(&name);
        let may_have_children = !subject.key.may_repeat
            && subject.shape.field("_id").longest < MAX_INDEXED_BYTES / 2
            && table.key.len() < MAX_KEY_COLUMNS;
        let children = tables.values().filter(|child| child.parent.as_ref() == Some(&name));
        let mapped = table.columns.values().chain(&table.ignore);
        let is_free =
            |column: &&String| !table.columns.contains_key(*column) && !table.key.contains(column);
        let mut walk = Walk {
            planner: self,
            table_name: &name,
            mapped: mapped.chain(children.flat_map(|child| &child.path)).cloned().collect(),
            free: existing.iter().filter(is_free).map(String::as_str).collect(),
            is_ours,
            tables_left: if may_have_children {
                MAX_TABLES.saturating_sub(tables.len())
            } else {
                0
            },
            is_unique: &|path| subject.unique_paths.contains(&outer.join(path)),
            found: Found::default(),
        };
        walk.row(shape, table.parent.is_none());
        let Found { matched, unmatched: mut leaves, has_other_keys } = walk.found;
        if table.rest.is_none() && walk.free.contains(REST) {
            table.rest = Some(REST.into());
        }
        let mut children = Vec::new();
        for (found, leaf) in matched {
            if leaf.is_table {
                children.push((found, leaf.path))
            } else {
                map(&mut table, found, &leaf)
            }
        }
        if table.rest.is_some() {
            leaves.clear();
        }
        let is_full = keep_commonest(&mut leaves, existing.len() + lines.len());
        let new_names = name_columns(&table, &leaves, &mut names);
        let add_column =
            |definition: &str| format!("ALTER TABLE {} ADD {definition};", identifier(&name));
        for (column, leaf) in new_names.into_iter().zip(leaves) {
            let definition = format!("{} {}", identifier(&column), column_type(leaf.shape));
            if !is_ours {
                outcome.suggestions.push((outer.join(&leaf.path), add_column(&definition)));
            } else if leaf.is_table {
                let wanted = format!("{name}__{}", names::for_path(&leaf.path));
                children.push((self.new_table(&wanted, outcome), leaf.path));
            } else {
                lines.push((definition, comment(&column, &leaf)));
                map(&mut table, column, &leaf);
            }
        }
        if is_ours && table.rest.is_none() && (is_full || has_other_keys) {
            let rest = table.rest.insert(names.take(REST));
            lines.push((format!("{rest} jsonb"), "the keys that have no column".into()));
        }
        match outcome.created.get_mut(&name) {
            Some(created) => *created = [lines, constraints].concat(),
            None if is_ours => {
                outcome.alterations.extend(lines.iter().map(|(line, _)| add_column(line)));
            }
            None => {}
        }
        for (child, path) in children {
            let key = child_key_names(&table, self.catalog.get(&child));
            self.used.insert(child.clone());
            tables.insert(
                child,
                Table { parent: Some(name.clone()), path: Some(path), key, ..Table::default() },
            );
        }
        tables[place] = table;
    }
}

/// What was seen in the documents or elements that are the table's rows.
pub fn row_shape<'s>(documents: &'s Shape, tables: &Tables, table: &Table) -> &'s Shape {
    match (&table.parent, &table.path) {
        (Some(parent), Some(path)) => {
            row_shape(documents, tables, &tables[parent]).at(path).element()
        }
        _ => documents,
    }
}

fn map(table: &mut Table, column: String, leaf: &Leaf) {
    let dbref = columns::dbref(leaf.shape).or_else(|| columns::dbref(leaf.shape.element()));
    table.dbrefs.extend(dbref.map(|dbref| (column.clone(), dbref)));
    table.columns.insert(column, leaf.path.clone());
}

/// A name for each leaf but the child tables. A key that is its own snake case gets that name, and
/// others a number.
fn name_columns(table: &Table, leaves: &[Leaf], names: &mut Names) -> Vec<String> {
    let mut columns = vec![String::new(); leaves.len()];
    for is_exact in [true, false] {
        for (column, leaf) in columns.iter_mut().zip(leaves) {
            let wanted = own_name(table, &leaf.path);
            if !leaf.is_table && is_exact == (wanted == leaf.path.0.join("__")) {
                *column = names.take(&wanted);
            }
        }
    }
    columns
}

/// An element's own `position` must not take the name of the key's.
fn own_name(table: &Table, path: &Path) -> String {
    let name = names::for_path(path);
    if table.parent.is_some() && table.key.contains(&name) { format!("own_{name}") } else { name }
}

/// Takes out the rarest leaves until a row is sure to fit in a page. Returns whether it took any.
fn keep_commonest(leaves: &mut Vec<Leaf>, columns: usize) -> bool {
    let mut by_count: Vec<_> = leaves.iter().filter(|leaf| !leaf.is_table).collect();
    by_count.sort_by_key(|leaf| std::cmp::Reverse(leaf.shape.count(|kind| !kind.is_null())));
    let mut bytes = columns * columns::width("text");
    let fits = |(place, leaf): &(usize, &&Leaf)| {
        bytes += columns::width(&column_type(leaf.shape));
        bytes <= ROW_BYTES && columns + place < MAX_COLUMNS
    };
    let kept = by_count.iter().enumerate().take_while(fits).count();
    let rarest: HashSet<_> = by_count[kept..].iter().map(|leaf| leaf.path.clone()).collect();
    leaves.retain(|leaf| !rarest.contains(&leaf.path));
    !rarest.is_empty()
}

/// Says where a column comes from, if its name does not, and why it has its type.
fn comment(column: &str, leaf: &Leaf) -> String {
    let shape = if leaf.shape.is_all(|kind| kind == Kind::Array) {
        leaf.shape.element()
    } else {
        leaf.shape
    };
    let kinds = shape.present_kinds().map(|kind| format!("{} {kind}", shape.count_of(kind)));
    let mut parts = Vec::new();
    if column != names::for_path(&leaf.path) {
        parts.push(format!("from {}", leaf.path));
    }
    match kinds.clone().count() {
        0 => parts.push("no value was seen".into()),
        1 => {}
        _ => parts.push(format!("mixed: {}", kinds.collect::<Vec<_>>().join(", "))),
    }
    parts.join("; ")
}
