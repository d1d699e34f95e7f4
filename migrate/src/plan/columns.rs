//! The column type that holds all that was seen at a path.

use super::census::Shape;
use super::mapping::DbRef;
use crate::document::Kind;

/// Many keys that each are rare are words of the data, not names of fields.
const FEW_KEYS: usize = 30;
const RARE: u64 = 10;

pub fn column_type(shape: &Shape) -> String {
    match scalar_type(shape) {
        Some(scalar) => scalar.into(),
        // Nothing but nulls says nothing, and text takes the most.
        None if shape.present_kinds().next().is_none() => "text".into(),
        None => match scalar_type(shape.element()) {
            Some(element) if shape.is_all(|kind| kind == Kind::Array) => format!("{element}[]"),
            _ => "jsonb".into(),
        },
    }
}

pub fn scalar_type(shape: &Shape) -> Option<&'static str> {
    let has = |kind| shape.count_of(kind) > 0;
    let are_strings_ids = shape.id_strings == shape.count(Kind::is_string);
    let is_id = shape.is_all(|kind| kind == Kind::ObjectId || kind == Kind::String)
        && are_strings_ids
        && (has(Kind::ObjectId) || !shape.has_implausible_id_string);
    let first = shape.present_kinds().next()?;
    Some(match first {
        _ if is_id || dbref(shape).is_some() => "objectid",
        _ if shape.is_all(Kind::is_string) => "text",
        _ if shape.is_all(Kind::is_number) => match (has(Kind::Decimal), has(Kind::Double)) {
            (false, true) if !shape.has_long_beyond_double => "double precision",
            (false, _) if !shape.has_double_beyond_long => "bigint",
            _ => "numeric",
        },
        Kind::Binary(_) if shape.is_all(|kind| matches!(kind, Kind::Binary(_))) => "bytea",
        _ if !shape.is_all(|kind| kind == first) => return None,
        Kind::Bool => "boolean",
        Kind::Date => "timestamptz",
        Kind::Uuid => "uuid",
        _ => return None,
    })
}

/// If all values are DBRefs that differ only in their id.
pub fn dbref(shape: &Shape) -> Option<DbRef> {
    let count = shape.count_of(Kind::Document);
    let constant = |key| {
        let field = shape.fields.get(key).filter(|field| field.count_of(Kind::String) == count)?;
        field.only_string.clone()
    };
    let dbref = DbRef { collection: constant("$ref")?, database: constant("$db") };
    let is_uniform = shape.is_all(|kind| kind == Kind::Document)
        && shape.field("$id").count_of(Kind::ObjectId) == count
        && shape.fields.len() == 2 + usize::from(dbref.database.is_some())
        && shape.other_keys.is_none();
    is_uniform.then_some(dbref)
}

/// Whether all values are objects whose keys can name columns.
pub fn is_record(shape: &Shape) -> bool {
    let uses: u64 = shape.fields.values().map(Shape::total).sum();
    let keys = shape.fields.len();
    let are_keys_words = keys > FEW_KEYS
        && uses * RARE
            < keys as u64
                * (shape.count_of(Kind::Document)
                    - shape.blanks.min(shape.count_of(Kind::Document)));
    shape.is_all(|kind| kind == Kind::Document)
        && keys > 0
        && shape.other_keys.is_none()
        && !are_keys_words
        && dbref(shape).is_none()
}

/// The kinds at this path that its column cannot tell apart, the commonest first.
pub fn confused_kinds(shape: &Shape) -> Vec<Kind> {
    let looks_like_string = |kind| {
        matches!(kind, Kind::ObjectId | Kind::Date | Kind::Uuid | Kind::Binary(_) | Kind::Symbol)
    };
    let is_confused = |a: Kind, b: Kind| match (a, b) {
        _ if a == b => false,
        (Kind::Binary(_), Kind::Binary(_)) | (Kind::String, Kind::Symbol) => true,
        (Kind::String, _) => shape.lookalikes > 0 && looks_like_string(b),
        // MongoDB itself tells the double 0.1 from the decimal 0.1.
        _ => (a, b) == (Kind::Double, Kind::Decimal),
    };
    let kinds = shape.present_kinds();
    let has_rival = |a: &Kind| kinds.clone().any(|b| is_confused(*a, b) || is_confused(b, *a));
    kinds.clone().filter(has_rival).collect()
}

/// The most that a value can take of its row. PostgreSQL moves a longer one out of the row.
pub fn width(column_type: &str) -> usize {
    const ALIGNMENT: usize = 7;
    match column_type {
        "boolean" => 1,
        "bigint" | "double precision" | "timestamptz" => 8 + ALIGNMENT,
        _ => 27,
    }
}
