//! The plan for a set of collections: SQL, a mapping, and what has no equal.

use super::census::Shape;
use super::columns::{self, confused_kinds};
use super::foreign_keys::{self, Matches};
use super::indexes::{self, Indexes, Translator};
use super::mapping::{self, Tables};
use super::names;
use super::tables::{Key, Planner, Subject};
use crate::document::{Kind, Path, Value, json};
use crate::report::Note;
use crate::source::Collection;
use foldhash::HashMap;
use indexmap::IndexMap;

pub struct Input<'a> {
    pub collection: &'a Collection,
    pub shape: &'a Shape,
    pub key: Key,
    /// What is mapped already, and the types of its key.
    pub tables: Tables,
    pub key_types: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub collections: IndexMap<String, Tables>,
    pub tables_sql: String,
    pub indexes_sql: String,
    pub foreign_keys_sql: String,
    pub notes: Vec<Note>,
    /// A line for each table and column that `tables_sql` adds.
    pub additions: Vec<String>,
}

/// By an input's place and a site in its census.
pub type AllMatches = HashMap<(usize, u32), Matches>;

pub fn draft(mut planner: Planner, mut inputs: Vec<Input>, matches: &AllMatches) -> Plan {
    // All tables are named before any index, and `users` before `Users`.
    let mut order: Vec<_> = (0..inputs.len()).collect();
    order.sort_by_key(|place| {
        names::for_collection(&inputs[*place].collection.name) != inputs[*place].collection.name
    });
    let mut outcomes: Vec<_> = inputs.iter().map(|_| Default::default()).collect();
    for place in order {
        let Input { collection, shape, key, tables, key_types } = &mut inputs[place];
        let unique = collection.indexes().filter(|index| indexes::is_set(*index, "unique"));
        let unique_paths = unique.flat_map(indexes::key_of).map(|(path, _)| path).collect();
        let subject = Subject {
            collection: &collection.name,
            shape,
            key: key.clone(),
            unique_paths,
            key_types: key_types.clone(),
        };
        outcomes[place] = planner.plan(&subject, tables);
    }
    let referable = |Input { shape, key, tables, .. }: &Input| {
        let (name, root) = tables.first()?;
        let is_id =
            columns::column_type(shape.field("_id")) == "objectid" && root.extended_json.is_empty();
        let is_unique =
            root.key.len() == 1 && !key.may_repeat && root.columns[&root.key[0]].0 == ["_id"];
        (is_id && is_unique).then(|| (name.clone(), root.key[0].clone()))
    };
    let targets: Vec<_> = inputs.iter().map(referable).collect();

    let (mut plan, mut required) = (Plan::default(), Vec::new());
    for (place, (input, mut outcome)) in inputs.into_iter().zip(outcomes).enumerate() {
        let Input { collection, shape, tables, key_types, .. } = input;
        let name = &collection.name;
        let mut indexes = Indexes { before_tables: required, ..Indexes::default() };
        if outcome.created.contains_key(tables.keys().next().expect("it was planned")) {
            let relations = &mut planner.relations;
            let mut translator = Translator {
                collection: name,
                shape,
                tables: &tables,
                relations,
                outcome: &mut outcome,
                indexes: &mut indexes,
            };
            for index in collection.indexes() {
                translator.add(index);
            }
        } else if key_types.is_empty() {
            let all: Vec<_> =
                collection.indexes().map(indexes::name_of).filter(|name| name != "_id_").collect();
            let text =
                format!("its table exists, so these indexes were not made: {}", all.join(", "));
            indexes.notes.extend((!all.is_empty()).then(|| Note::not_carried(name, text, None)));
        }
        let lines = |statements: &[String]| {
            statements.iter().map(|statement| format!("{statement}\n")).collect::<String>()
        };
        plan.tables_sql += &(outcome.sql()
            + &lines(&indexes.unique)
            + if indexes.unique.is_empty() { "" } else { "\n" });
        let created = outcome.created.keys().map(|table| names::identifier(table));
        plan.additions.extend(created.map(|table| format!("CREATE TABLE {table}")));
        plan.additions.extend_from_slice(&outcome.alterations);
        plan.indexes_sql += &lines(&indexes.others);
        plan.notes.extend(
            indexes
                .notes
                .into_iter()
                .chain(option_notes(collection))
                .chain(both_forms(name, shape)),
        );
        let keywords = outcome.created.keys().filter(|table| names::is_keyword(table));
        plan.notes.extend(keywords.map(|table| {
            Note::new(
                name,
                format!("{table} is a keyword, so write its table as \"{table}\" in SQL"),
            )
        }));
        let is_new = |table: &str| outcome.created.contains_key(table);
        plan.foreign_keys_sql += &foreign_keys::plan(
            name,
            shape,
            &tables,
            |site| matches.get(&(place, site)),
            &targets,
            is_new,
            &mut plan.notes,
        );
        plan.collections.insert(name.clone(), tables);
        required = indexes.before_tables;
    }
    plan.tables_sql.insert_str(
        0,
        &required.iter().map(|statement| format!("{statement}\n\n")).collect::<String>(),
    );
    plan
}

/// What a collection's options do that its table does not.
pub fn option_notes(collection: &Collection) -> Vec<Note> {
    let options = collection.options();
    let shown = |key| options.get(key).map(json::shown);
    let collation =
        options.get("collation").and_then(Value::document).and_then(|all| all.get("locale"));
    let texts = [
        shown("viewOn").filter(|_| collection.is_view()).map(|on| {
            format!(
                "it is a view on {on}, with the pipeline {}",
                shown("pipeline").unwrap_or_default()
            )
        }),
        shown("validator").map(|validator| format!("it has the validator {validator}")),
        indexes::is_set(options, "capped").then(|| "it is capped, and its table is not".into()),
        shown("expireAfterSeconds")
            .map(|seconds| format!("its documents expire after {seconds} seconds")),
        collation.map(|locale| format!("its queries use the collation {}", json::shown(locale))),
    ];
    texts
        .into_iter()
        .flatten()
        .map(|text| Note::not_carried(&collection.name, text, None))
        .collect()
}

/// Names the paths that have two forms which tables cannot tell apart.
fn both_forms(collection: &str, shape: &Shape) -> Option<Note> {
    let mut found = Vec::new();
    collect_both_forms(shape, &Path::default(), shape.total(), true, &mut found);
    let text = format!("export writes the more common form at {}", found.join("; "));
    (!found.is_empty()).then(|| Note::new(collection, text))
}

fn collect_both_forms(
    shape: &Shape,
    path: &Path,
    places: u64,
    is_taken_apart: bool,
    found: &mut Vec<String>,
) {
    let has_parts =
        path.0.is_empty() || columns::is_record(shape) || columns::is_record(shape.element());
    let absences = [
        ("missing", is_taken_apart && shape.total() < places),
        ("null", shape.count_of(Kind::Null) > 0),
        ("undefined", shape.count_of(Kind::Undefined) > 0),
        ("empty", is_taken_apart && has_parts && shape.blanks > 0),
    ];
    let absences: Vec<_> = absences
        .iter()
        .filter(|(_, was_seen)| *was_seen)
        .map(|(form, _)| form.to_string())
        .collect();
    let mut kinds = confused_kinds(shape);
    if shape.present_kinds().filter(|kind| kind.is_number()).count() > 1 {
        kinds =
            shape.present_kinds().filter(|kind| kind.is_number() || kinds.contains(kind)).collect();
    }
    for forms in [absences, kinds.iter().map(Kind::to_string).collect()]
        .into_iter()
        .filter(|forms| forms.len() > 1)
    {
        found.push(format!("{path} ({})", forms.join(", ")));
    }
    let documents = shape.count_of(Kind::Document);
    let is_taken_apart = is_taken_apart && has_parts;
    for (key, field) in &shape.fields {
        collect_both_forms(field, &path.child(key), documents, is_taken_apart, found);
    }
    if let Some(others) = &shape.other_keys {
        collect_both_forms(others, &path.child("*"), 0, false, found);
    }
    if let Some(elements) = &shape.elements {
        collect_both_forms(elements, path, 0, is_taken_apart, found);
    }
}

/// Names the paths that a mapping leaves behind.
pub fn ignored_note(collection: &str, tables: &Tables) -> Option<Note> {
    let paths = mapping::ignored_paths(tables)
        .iter()
        .map(Path::to_string)
        .reduce(|all, next| format!("{all}, {next}"))?;
    Some(Note::not_carried(collection, format!("the plan ignores {paths}"), None))
}
