//! A partial index's comparisons, and an index's collation, as PostgreSQL says them.

use super::indexes::{Place, is_set};
use super::names::literal;
use crate::document::{Document, Kind, Number, Value, json, lossy};

/// `None` if SQL has no equal of it.
pub fn comparison(place: &Place, operator: &[u8], operand: Value) -> Option<String> {
    let column = &place.sql;
    // MongoDB compares only values of one type, so the column must hold just the operand's.
    let constant = |value: Value| {
        let is_same_type =
            |kind: Kind| kind == value.kind() || kind.is_number() && value.kind().is_number();
        let text = json::as_string(value)
            .filter(|_| place.shape.is_all(is_same_type) && place.sql_type != "jsonb")?;
        match Number::of(value) {
            Some(Number::Finite { .. }) => Some(text),
            Some(_) => None,
            None if value.kind() == Kind::String && place.sql_type != "text" => None,
            None => Some(literal(&text)),
        }
    };
    let sign = match (operator, operand) {
        (b"$exists", _) => return Some(format!("{column} IS NOT NULL")),
        (b"$eq", Value::Null) => return Some(format!("{column} IS NULL")),
        (b"$type", _) => {
            let wanted = lossy(operand.string().unwrap_or(b"string"));
            let is_wanted =
                |kind: Kind| kind.to_string() == wanted || wanted == "number" && kind.is_number();
            let is_named = operand.string().is_some() || Number::of(operand)?.long() == Some(2);
            return (is_named && place.shape.present_kinds().all(is_wanted))
                .then(|| format!("{column} IS NOT NULL"));
        }
        (b"$in", Value::Array(values)) => {
            let values = values
                .values()
                .map(constant)
                .collect::<Option<Vec<_>>>()
                .filter(|all| !all.is_empty())?;
            return Some(format!("{column} IN ({})", values.join(", ")));
        }
        (b"$eq", _) => return Some(format!("{column} = {}", constant(operand)?)),
        (b"$gt", _) => ">",
        (b"$gte", _) => ">=",
        (b"$lt", _) => "<",
        (b"$lte", _) => "<=",
        _ => return None,
    };
    let collate = if place.sql_type == "text" { r#" COLLATE "C""# } else { "" };
    Some(format!("{column}{collate} {sign} {}", constant(operand)?))
}

/// The ICU locale of a collation under which different strings can be equal.
pub fn icu_locale(collation: Document) -> Option<String> {
    let text = |key| lossy(collation.get(key).and_then(Value::string).unwrap_or_default());
    let strength = collation.get("strength").and_then(Number::of).and_then(|number| number.long());
    let options = [
        ("-ka-shifted", text("alternate") == "shifted"),
        ("-kc", is_set(collation, "caseLevel")),
        ("-kn", is_set(collation, "numericOrdering")),
        ("-ks-level1", strength == Some(1)),
        ("-ks-level2", strength == Some(2)),
    ];
    let options: String =
        options.iter().filter(|(_, is_on)| *is_on).map(|(option, _)| *option).collect();
    let language = text("locale").split('@').next()?.replace('_', "-");
    (!options.is_empty() && language != "simple").then(|| format!("{language}-u{options}"))
}
