//! Gathers what keeps documents from loading, and finds a remedy for each.

use super::Problem;
use crate::document::flaws::Flaw;
use crate::document::{DocumentId, Path};
use crate::plan::census::{Shape, is_data};
use crate::plan::columns::column_type;
use crate::plan::mapping::Tables;
use crate::plan::names::{identifier, literal};
use crate::plan::tables::{REST, row_shape};
use crate::rows::Cause;
use crate::rows::column::{Column, Type};
use crate::rows::layout::Layout;
use indexmap::IndexMap;

/// Beyond so many, further paths are counted together.
const MAX_PATHS: usize = 1000;

/// One collection's, each with its count of documents and one `_id`.
#[derive(Clone, Default)]
pub struct Faults(IndexMap<(Path, Cause), (u64, String)>);

/// What remedies are made from, once there are tables.
pub struct Context<'a> {
    pub layout: &'a Layout,
    pub mapping: &'a Tables,
    pub shape: &'a Shape,
    /// The statement that would give a path its column.
    pub suggestions: Vec<(Path, String)>,
    /// The tables are those of a plan's files, and do not exist yet.
    pub is_in_plan: bool,
}

impl Faults {
    pub fn add(&mut self, path: Path, cause: Cause, id: &DocumentId) {
        self.add_many(path, cause, 1, || id.to_string());
    }

    pub fn add_many(
        &mut self,
        mut path: Path,
        cause: Cause,
        count: u64,
        id: impl FnOnce() -> String,
    ) {
        for key in path.0.iter_mut().skip(1).filter(|key| is_data(key.as_bytes())) {
            *key = "*".into();
        }
        let mut key = (path, cause);
        if self.0.len() >= MAX_PATHS && !self.0.contains_key(&key) {
            key.0 = Path::of(["*"]);
        }
        self.0.entry(key).or_insert_with(|| (0, id())).0 += count;
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|(count, _)| count).sum()
    }

    /// Keeps those that only the whole collection shows.
    pub fn keep_repeated_ids(&mut self) {
        self.0.retain(|(_, cause), _| *cause == Cause::RepeatedId);
    }

    pub fn explain(self, collection: &str, context: Option<&Context>) -> Vec<Problem> {
        let explain = |((path, cause), (count, id)): ((Path, Cause), (u64, String))| {
            let (cause, remedy, sql) = explain(&path, cause, context);
            Problem {
                collection: collection.into(),
                path: path.to_string(),
                cause,
                count,
                id,
                remedy,
                sql,
            }
        };
        self.0.into_iter().map(explain).collect()
    }
}

pub fn flaw_text(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Nul => "a NUL character",
        Flaw::Utf8 => "bytes that are not UTF-8",
        Flaw::Dates => "a date beyond timestamptz",
        Flaw::RepeatedKey => "a key that occurs twice",
    }
}

const NEW_KEY: &str = "Change that _id in the source. Or run plan, which keeps such keys apart, and copy --restart with that plan.";

/// The cause, the remedy, and the remedy's statement.
fn explain(
    path: &Path,
    cause: Cause,
    context: Option<&Context>,
) -> (String, String, Option<String>) {
    let words = |cause: &str, remedy: &str| (cause.to_owned(), remedy.to_owned(), None);
    match (cause, context) {
        (Cause::Flaw(flaw), _) => words(
            flaw_text(flaw),
            match flaw {
                Flaw::Nul => {
                    "Correct it in the source, or store U+FFFD in its place with --repair nul."
                }
                Flaw::Utf8 => {
                    "Correct it in the source, or store U+FFFD in their place with --repair utf8."
                }
                Flaw::Dates => {
                    "Correct it in the source, or store an infinity with --repair dates."
                }
                Flaw::RepeatedKey => {
                    "MongoDB reads the first and most drivers the last. Save the document again with the right one."
                }
            },
        ),
        (Cause::FlawInKey(flaw), _) => words(
            flaw_text(flaw),
            "Change that _id in the source. A repair could make two keys one.",
        ),
        (Cause::RepeatedId, _) => words(
            "documents would have the same key",
            &format!("If one was exported twice, remove it. Otherwise: {NEW_KEY}"),
        ),
        (Cause::InexactKey(kind), _) => {
            words(&format!("the key's column would not give this {kind} back as it is"), NEW_KEY)
        }
        (Cause::Refused { message, is_duplicate: true }, _) => words(
            &message,
            "Two documents have values that are the same here. Change one in the source, or drop that constraint.",
        ),
        (Cause::Refused { message, .. }, _) => words(
            &message,
            "Change the document in the source, or change the table so that it takes the row.",
        ),
        (cause, Some(context)) => explain_by_table(path, cause, context),
        (cause, None) => words(&format!("{cause:?}"), ""),
    }
}

fn explain_by_table(
    path: &Path,
    cause: Cause,
    context: &Context,
) -> (String, String, Option<String>) {
    let tables = &context.layout.tables;
    let alter = |table: usize, action: String| {
        Some(format!("ALTER TABLE {} {action};", tables[table].qualified_name))
    };
    let (cause, in_plan, in_database, sql) = match cause {
        Cause::Misfit { table, column, kind, needs } => {
            let target = &tables[table].columns[column];
            let needs =
                if needs.is_empty() { String::new() } else { format!(": it needs {needs}") };
            let cause = format!("{kind} does not fit {}{needs}", target.type_name);
            let wider = match &tables[table].paths[column] {
                Some(path) => column_type(
                    row_shape(context.shape, context.mapping, &context.mapping[table]).at(path),
                ),
                None => "integer".into(),
            };
            if table == 0 && column < tables[0].key_len {
                return (
                    cause,
                    format!(
                        "In a table of your own, make the column {} of type {wider}. Otherwise: {NEW_KEY}",
                        target.name
                    ),
                    None,
                );
            } else if matches!(target.base_type.scalar(), Type::Enum(_)) && kind.is_string() {
                return (
                    cause,
                    "Add the document's string to the type, with ALTER TYPE … ADD VALUE.".into(),
                    None,
                );
            }
            let wider = if wider == target.type_name || target.dbref.is_some() {
                "jsonb".into()
            } else {
                wider
            };
            let (before, using) = conversion(target, &wider);
            let default = if target.default == crate::rows::column::DefaultValue::Null {
                String::new()
            } else {
                format!("ALTER {} DROP DEFAULT, ", identifier(&target.name))
            };
            let sql = alter(
                table,
                format!("{default}ALTER {} TYPE {wider} USING {using}", identifier(&target.name)),
            );
            (
                cause,
                format!("Make the column {} of type {wider} in tables.sql.", target.name),
                "Change the column:",
                sql.map(|sql| before + &sql),
            )
        }
        Cause::Null { table, column } => {
            let name = &tables[table].columns[column].name;
            let cause = format!("it is null or missing, and column {name} needs a value");
            if table == 0 && column < tables[0].key_len {
                return (cause, NEW_KEY.into(), None);
            }
            (
                cause,
                format!("Let the column {name} be null in tables.sql."),
                "Let it be null:",
                alter(table, format!("ALTER {} DROP NOT NULL", identifier(name))),
            )
        }
        Cause::NoColumn { table } | Cause::NoParts { table, .. } => {
            let suggestion = context
                .suggestions
                .iter()
                .find(|(found, _)| found == path)
                .filter(|_| cause == Cause::NoColumn { table });
            let cause = match cause {
                Cause::NoParts { kind, .. } => {
                    format!("{kind} does not fit where others are taken apart into columns or rows")
                }
                _ => "no column takes this key".into(),
            };
            let in_plan =
                "In mapping.toml, give the path a jsonb or other column, or add it to ignore."
                    .into();
            match suggestion {
                Some((_, sql)) => (
                    cause,
                    in_plan,
                    "Add a column, or leave the key behind with ignore in a plan:",
                    Some(sql.clone()),
                ),
                None => (
                    cause,
                    in_plan,
                    "Add a column for all that has no other:",
                    alter(table, format!("ADD {REST} jsonb")),
                ),
            }
        }
        other => return explain(path, other, None),
    };
    if context.is_in_plan { (cause, in_plan, None) } else { (cause, in_database.into(), sql) }
}

/// SQL for the column's values in the wider type, as if they had been loaded there, and a statement
/// that it needs first.
fn conversion(column: &Column, wider: &str) -> (String, String) {
    let name = identifier(&column.name);
    let in_utc = |value: &str| match column.base_type.scalar() {
        Type::Timestamp { has_zone: true, .. } => format!("{value} AT TIME ZONE 'UTC'"),
        _ => format!("{value}::timestamp"),
    };
    let is_time = matches!(column.base_type.scalar(), Type::Timestamp { .. } | Type::Date);
    let plain = |value: &str| match &column.dbref {
        Some(dbref) => {
            let database = dbref
                .database
                .as_ref()
                .map(|name| format!(", '$db', {}", literal(name)))
                .unwrap_or_default();
            format!(
                "CASE WHEN {value} IS NOT NULL THEN jsonb_build_object('$ref', {}, '$id', {value}::text{database}) END",
                literal(&dbref.collection)
            )
        }
        None if is_time => format!(
            r#"to_jsonb(coalesce(to_char({}, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), {value}::text))"#,
            in_utc(value)
        ),
        None => format!("to_jsonb({value})"),
    };
    match (&column.base_type, wider) {
        // USING takes no subquery.
        (Type::Array(..), "jsonb") if is_time || column.dbref.is_some() => {
            let body = format!(
                "SELECT coalesce(jsonb_agg({}), '[]') FROM unnest($1) AS each",
                plain("each")
            );
            let function = format!(
                "CREATE OR REPLACE FUNCTION pg_temp.plain({}) RETURNS jsonb STRICT RETURN ({body}); ",
                column.type_name
            );
            (function, format!("pg_temp.plain({name})"))
        }
        (_, "jsonb") => (String::new(), plain(&name)),
        (_, "timestamptz") if is_time => {
            (String::new(), format!("({}) AT TIME ZONE 'UTC'", in_utc(&name)))
        }
        // A direct cast from a double keeps only 15 digits.
        _ => (String::new(), format!("{name}::text::{wider}")),
    }
}
