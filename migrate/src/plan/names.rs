//! Names for tables, columns and indexes, and how SQL spells them.

use crate::document::Path;
use foldhash::HashSet;
use heck::ToSnakeCase;

/// PostgreSQL cuts a longer name.
const MAX_LEN: usize = 63;
const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];
/// The keywords of PostgreSQL 15 to 19 that cannot name a table or a column without quotes.
const RESERVED: &str = "all analyse analyze and any array as asc asymmetric authorization binary \
    both case cast check collate collation column concurrently constraint create cross \
    current_catalog current_date current_role current_schema current_time current_timestamp \
    current_user default deferrable desc distinct do else end except false fetch for foreign freeze \
    from full grant group having if ilike in initially inner intersect into is isnull join lateral \
    leading left like limit localtime localtimestamp natural not notnull null offset on only or \
    order outer overlaps placing primary references returning right select session_user similar \
    some symmetric system_user table tablesample then to trailing true union unique user using \
    variadic verbose when where window with";

/// The names that are taken in one table or one schema.
pub struct Names(HashSet<String>);

impl Names {
    pub fn of_columns<'a>(taken: impl IntoIterator<Item = &'a String>) -> Self {
        Self(taken.into_iter().cloned().chain(SYSTEM_COLUMNS.map(String::from)).collect())
    }

    /// A table is also a type, and must not hide ours.
    pub fn of_relations<'a>(taken: impl IntoIterator<Item = &'a String>) -> Self {
        Self(taken.into_iter().cloned().chain(["objectid".into()]).collect())
    }

    /// The wanted name, shortened and numbered as far as need be.
    pub fn take(&mut self, wanted: &str) -> String {
        let numbered = |number: u32| {
            let suffix = if number > 1 { format!("_{number}") } else { String::new() };
            format!("{}{suffix}", &wanted[..wanted.floor_char_boundary(MAX_LEN - suffix.len())])
        };
        let name = (1..).map(numbered).find(|name| !self.0.contains(name)).expect("one is free");
        self.0.insert(name.clone());
        name
    }
}

/// Keeps leading underscores, as of `_id` and `__v`.
pub fn snake_case(key: &str) -> String {
    let words = key.trim_start_matches('_');
    match format!("{}{}", &key[..key.len() - words.len()], words.to_snake_case()) {
        name if name.is_empty() => "unnamed".into(),
        name => name,
    }
}

pub fn for_path(path: &Path) -> String {
    match path.0.as_slice() {
        [] => "value".into(),
        [key] if key == Path::NUMBER => "document_number".into(),
        keys => keys.iter().map(|key| snake_case(key)).collect::<Vec<_>>().join("__"),
    }
}

/// `pg_catalog` comes first on every search path, and would hide a table of the same name.
pub fn for_collection(collection: &str) -> String {
    let name = snake_case(collection);
    if name.starts_with("pg_") { format!("_{name}") } else { name }
}

pub fn is_keyword(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// With quotes only where SQL needs them.
pub fn identifier(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && !is_keyword(name);
    if is_plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

pub fn identifiers<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| identifier(name)).collect::<Vec<_>>().join(", ")
}

/// A string constant on one line, whatever `standard_conforming_strings` is.
pub fn literal(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\'' => "''".into(),
        '\\' => r"\\".into(),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    let escaped: String = text.chars().map(escape).collect();
    format!("{}'{escaped}'", if escaped.contains('\\') { "E" } else { "" })
}
