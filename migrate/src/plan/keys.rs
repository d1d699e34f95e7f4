//! The columns that tell a table's rows apart, and their constraints.

use super::census::Shape;
use super::columns;
use super::mapping::Table;
use super::names::{self, Names, identifier, identifiers};
use super::tables::{MAX_INDEXED_BYTES, Subject};
use crate::document::{Kind, Path};

/// `None` if only Extended JSON keeps the values apart.
fn key_type(subject: &Subject, path: &Path) -> Option<&'static str> {
    let shape = subject.shape.at(path);
    match columns::scalar_type(shape) {
        _ if path.0 == [Path::NUMBER] => Some("bigint"),
        _ if shape.kinds.is_empty() => Some("objectid"),
        _ if shape.count(|kind| kind.is_null() || kind == Kind::Document) > 0 => None,
        Some("objectid") if !subject.key.has_twins => Some("objectid"),
        found => found.filter(|_| columns::confused_kinds(shape).is_empty()),
    }
}

/// Maps the key's columns and defines them in `lines`. Returns the table's constraints.
pub fn root_key(
    subject: &Subject,
    table: &mut Table,
    existing: &[String],
    names: &mut Names,
    lines: &mut Vec<(String, String)>,
) -> Vec<(String, String)> {
    let ids = subject.shape.field("_id");
    let has_ids = subject.shape.fields.get("_id").map_or(0, Shape::total) == subject.shape.total();
    let first = Path::of([if has_ids { "_id" } else { Path::NUMBER }]);
    let mut longest = if has_ids { ids.longest } else { 0 };
    for path in [&first].into_iter().chain(&subject.key.extra) {
        let wanted = names::for_path(path);
        let found = key_type(subject, path);
        // An ORM calls its key `id`.
        let alias = if wanted == "_id" { "id" } else { &wanted };
        let column =
            [&wanted, alias].into_iter().find(|name| existing.iter().any(|other| other == name));
        let column = match column {
            Some(column) => column.to_owned(),
            None if existing.is_empty() => names.take(&wanted),
            None => wanted.clone(),
        };
        let mut line =
            (format!("{} {}", identifier(&column), found.unwrap_or("text")), String::new());
        if found.is_none() && existing.is_empty() {
            table.extended_json.push(column.clone());
            line.1 = "as Extended JSON, since no type keeps these keys apart".into();
            longest *= 8;
        }
        if found == Some("objectid") && *path == first {
            line.0 += " DEFAULT objectid_generate()";
        }
        lines.push(line);
        table.columns.insert(column.clone(), path.clone());
        table.key.push(column);
    }
    let constraint = match table.key.as_slice() {
        _ if subject.key.may_repeat => return Vec::new(),
        [only] if longest >= MAX_INDEXED_BYTES => {
            let constraint = format!("EXCLUDE USING hash ({} WITH =)", identifier(only));
            (constraint, "some keys are too long for a primary key".into())
        }
        [_] => {
            let (start, default) = lines[0]
                .0
                .split_at(lines[0].0.rfind(" DEFAULT objectid").unwrap_or(lines[0].0.len()));
            lines[0].0 = format!("{start} PRIMARY KEY{default}");
            return Vec::new();
        }
        key => {
            (format!("PRIMARY KEY ({})", identifiers(key)), "an _id is on several shards".into())
        }
    };
    vec![constraint]
}

/// `root_id`, a position for each array above, and `position`.
pub fn child_key_names(parent: &Table, existing: Option<&Vec<String>>) -> Vec<String> {
    let mut wanted = parent.key.clone();
    match &parent.path {
        Some(path) => {
            *wanted.last_mut().expect("a position") = format!("{}_position", names::for_path(path));
        }
        None => {
            for name in &mut wanted {
                *name = format!("root_{name}");
            }
            let is_parent_id = existing.is_some_and(|columns| {
                columns.iter().any(|name| name == "parent_id")
                    && !columns.iter().any(|name| name == "root_id")
            });
            wanted[0] = if is_parent_id { "parent_id" } else { "root_id" }.into();
        }
    }
    let mut names = Names::of_columns([]);
    wanted.iter().map(String::as_str).chain(["position"]).map(|name| names.take(name)).collect()
}

/// As [`root_key`], for a new table whose key is named already.
pub fn child_key(
    table: &Table,
    parent_name: &str,
    parent: &Table,
    subject: &Subject,
    root: &Table,
    lines: &mut Vec<(String, String)>,
) -> Vec<(String, String)> {
    for (place, column) in table.key.iter().enumerate() {
        let found = root.key.get(place).map_or("integer", |column| {
            subject.key_types.get(place).map_or_else(
                || key_type(subject, &root.columns[column]).unwrap_or("text"),
                String::as_str,
            )
        });
        lines.push((format!("{} {found}", identifier(column)), String::new()));
    }
    let to_parent = identifiers(&table.key[..parent.key.len()]);
    let parent_key = identifiers(&parent.key);
    let references =
        format!("REFERENCES {} ({parent_key}) ON DELETE CASCADE", identifier(parent_name));
    let constraints = [
        format!("PRIMARY KEY ({})", identifiers(&table.key)),
        format!("FOREIGN KEY ({to_parent}) {references}"),
    ];
    constraints.map(|constraint| (constraint, String::new())).into()
}
