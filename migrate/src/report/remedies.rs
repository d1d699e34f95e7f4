//! The words for each cause of a problem, and its remedy.

use super::problems::flaw_text;
use crate::document::flaws::Flaw;
use crate::document::{Kind, Path};
use crate::plan::census::Shape;
use crate::plan::columns::column_type;
use crate::plan::mapping::Tables;
use crate::plan::names::{identifier, literal};
use crate::plan::tables::{REST, row_shape};
use crate::rows::Cause;
use crate::rows::column::{Column, DefaultValue, Type};
use crate::rows::layout::Layout;

const NEW_KEY: &str = "Change that _id in the source. Or run plan, which keeps such keys apart, and copy --restart with that plan.";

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

pub struct Explanation {
    pub cause: String,
    pub remedy: String,
    pub sql: Option<String>,
}

pub fn explain(path: &Path, cause: Cause, context: Option<&Context>) -> Explanation {
    match (cause, context) {
        (Cause::Flaw(flaw), _) => words(flaw_text(flaw), flaw_remedy(flaw)),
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
        (Cause::Misfit { table, column, kind, needs }, Some(context)) => {
            context.misfit(table, column, kind, needs)
        }
        (Cause::Null { table, column }, Some(context)) => context.null(table, column),
        (Cause::NoColumn { table }, Some(context)) => {
            let suggestion = context.suggestions.iter().find(|(found, _)| found == path);
            context.no_column("no column takes this key", table, suggestion.map(|(_, sql)| sql))
        }
        (Cause::NoParts { table, kind }, Some(context)) => {
            let cause =
                format!("{kind} does not fit where others are taken apart into columns or rows");
            context.no_column(&cause, table, None)
        }
        (cause, None) => words(&format!("{cause:?}"), ""),
    }
}

fn words(cause: &str, remedy: &str) -> Explanation {
    Explanation { cause: cause.into(), remedy: remedy.into(), sql: None }
}

fn flaw_remedy(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Nul => "Correct it in the source, or store U+FFFD in its place with --repair nul.",
        Flaw::Utf8 => {
            "Correct it in the source, or store U+FFFD in their place with --repair utf8."
        }
        Flaw::Dates => "Correct it in the source, or store an infinity with --repair dates.",
        Flaw::RepeatedKey => {
            "MongoDB reads the first and most drivers the last. Save the document again with the right one."
        }
    }
}

impl Context<'_> {
    fn misfit(&self, table: usize, column: usize, kind: Kind, needs: &str) -> Explanation {
        let target = &self.layout.tables[table].columns[column];
        let mut cause = format!("{kind} does not fit {}", target.type_name);
        if !needs.is_empty() {
            cause += &format!(": it needs {needs}");
        }
        let rows = row_shape(self.shape, self.mapping, &self.mapping[table]);
        let mut wider = match &self.layout.tables[table].paths[column] {
            Some(path) => column_type(rows.at(path)),
            None => "integer".into(),
        };
        let change = |wider: &str| format!("the column {} of type {wider}", target.name);
        if self.is_key(table, column) {
            let own = format!("In a table of your own, make {}.", change(&wider));
            return words(&cause, &format!("{own} Otherwise: {NEW_KEY}"));
        }
        if matches!(target.base_type.scalar(), Type::Enum(_)) && kind.is_string() {
            let remedy = "Add the document's string to the type, with ALTER TYPE … ADD VALUE.";
            return words(&cause, remedy);
        }
        if wider == target.type_name || target.dbref.is_some() {
            wider = "jsonb".into();
        }
        if self.is_in_plan {
            return words(&cause, &format!("Make {} in tables.sql.", change(&wider)));
        }
        let name = identifier(&target.name);
        let (before, using) = conversion(target, &wider);
        let mut action = format!("ALTER {name} TYPE {wider} USING {using}");
        if target.default != DefaultValue::Null {
            action = format!("ALTER {name} DROP DEFAULT, {action}");
        }
        let sql = Some(before + &self.alter(table, &action));
        Explanation { sql, ..words(&cause, "Change the column:") }
    }

    fn null(&self, table: usize, column: usize) -> Explanation {
        let name = &self.layout.tables[table].columns[column].name;
        let cause = format!("it is null or missing, and column {name} needs a value");
        if self.is_key(table, column) {
            return words(&cause, NEW_KEY);
        }
        if self.is_in_plan {
            return words(&cause, &format!("Let the column {name} be null in tables.sql."));
        }
        let sql = Some(self.alter(table, &format!("ALTER {} DROP NOT NULL", identifier(name))));
        Explanation { sql, ..words(&cause, "Let it be null:") }
    }

    fn no_column(&self, cause: &str, table: usize, suggestion: Option<&String>) -> Explanation {
        if self.is_in_plan {
            let remedy =
                "In mapping.toml, give the path a jsonb or other column, or add it to ignore.";
            return words(cause, remedy);
        }
        if let Some(sql) = suggestion {
            let remedy = "Add a column, or leave the key behind with ignore in a plan:";
            return Explanation { sql: Some(sql.clone()), ..words(cause, remedy) };
        }
        let sql = Some(self.alter(table, &format!("ADD {REST} jsonb")));
        Explanation { sql, ..words(cause, "Add a column for all that has no other:") }
    }

    fn is_key(&self, table: usize, column: usize) -> bool {
        table == 0 && column < self.layout.key().len()
    }

    fn alter(&self, table: usize, action: &str) -> String {
        format!("ALTER TABLE {} {action};", self.layout.tables[table].qualified_name)
    }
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
