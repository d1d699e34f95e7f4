//! MongoDB's indexes, as indexes that accept and refuse the same values.

use super::census::Shape;
use super::columns::{column_type, confused_kinds};
use super::index_options::{comparison, icu_locale};
use super::mapping::{self, Tables};
use super::names::{Names, identifier, literal};
use super::tables::{MAX_INDEXED_BYTES, Outcome, row_shape};
use crate::document::{Document, Kind, Number, Path, Value, lossy};
use crate::report::Note;

#[derive(Default)]
pub struct Indexes {
    /// What the tables' constraints need.
    pub before_tables: Vec<String>,
    /// They exist from the first row, so that a duplicate is named with its document.
    pub unique: Vec<String>,
    /// They are built after the rows.
    pub others: Vec<String>,
    pub notes: Vec<Note>,
}

/// The paths of an index's key, each with its direction or kind.
pub fn key_of(index: Document) -> Vec<(Path, Value)> {
    let key = index.get("key").and_then(Value::document).unwrap_or(Document::EMPTY);
    key.fields().map(|(path, how)| (dotted(path), how)).collect()
}

fn dotted(path: &[u8]) -> Path {
    Path::of(path.split(|byte| *byte == b'.'))
}

/// Old servers stored such flags as numbers.
pub fn is_set(options: Document, flag: &str) -> bool {
    let is_zero = |value| Number::of(value).and_then(|number| number.long()) == Some(0);
    options
        .get(flag)
        .is_some_and(|value| value != Value::Bool(false) && !value.is_null() && !is_zero(value))
}

pub fn name_of(index: Document) -> String {
    lossy(index.get("name").and_then(Value::string).unwrap_or_default()).into_owned()
}

/// Where a path's values are stored.
pub struct Place<'a> {
    table: &'a str,
    column: &'a str,
    /// The column, or an expression that reaches into it.
    pub sql: String,
    pub shape: &'a Shape,
    pub sql_type: String,
    /// A row has many of the values, in an array or in `jsonb`.
    is_many: bool,
}

pub struct Translator<'a> {
    pub collection: &'a str,
    pub shape: &'a Shape,
    pub tables: &'a Tables,
    pub relations: &'a mut Names,
    pub outcome: &'a mut Outcome,
    pub indexes: &'a mut Indexes,
}

impl Place<'_> {
    /// An index entry's most bytes. `jsonb` has binaries in hex, and is wordier than BSON.
    fn longest(&self) -> usize {
        match (self.sql_type.as_str(), self.is_many) {
            ("jsonb", true) => 0,
            ("jsonb", false) => 4 * self.shape.longest,
            (_, true) => self.shape.element().longest,
            _ => self.shape.longest,
        }
    }
}

impl<'a> Translator<'a> {
    pub fn add(&mut self, index: Document) {
        let (name, key) = (name_of(index), key_of(index));
        let collation = index.get("collation").and_then(Value::document).and_then(icu_locale);
        let is_id = name == "_id_";
        if is_id && (collation.is_none() || !self.shape.field("_id").is_all(Kind::is_string)) {
            return;
        }
        let kind = key.iter().find_map(|(_, how)| how.string().filter(|kind| *kind != b"hashed"));
        if let Some(kind) = kind {
            let sql = (kind == b"text").then(|| self.text_search(index)).flatten();
            return self.note(
                &name,
                format!("PostgreSQL has no {} index like it", lossy(kind)),
                sql,
            );
        }
        let mut places = Vec::new();
        for (path, _) in &key {
            let Some(place) = self.locate(path) else { return self.await_column(index, path) };
            places.push(place);
        }
        let Some(first) = places.first() else { return };
        if let Some(seconds) = index.get("expireAfterSeconds").and_then(Number::of) {
            let (table, time) = (identifier(first.table), &first.sql);
            let sql =
                format!("DELETE FROM {table} WHERE {time} < now() - interval '{seconds} seconds';");
            let is_exact = first.sql_type == "timestamptz"
                && self.tables[first.table].parent.is_none()
                && index.get("partialFilterExpression").is_none();
            self.note(
                &name,
                "it is a TTL index, and rows do not expire by themselves".into(),
                is_exact.then_some(sql),
            );
        }
        let descending: Vec<_> = (key.iter())
            .map(|(_, how)| matches!(Number::of(*how), Some(Number::Finite { negative: true, .. })))
            .collect();
        let is_unique = is_id || is_set(index, "unique");
        if !is_unique || !self.add_unique(index, &places, &descending, collation.as_deref()) {
            self.add_ordinary(index, &places, &descending, collation.as_deref());
        }
    }

    /// Returns whether the index that it added also serves queries.
    fn add_unique(
        &mut self,
        index: Document,
        places: &[Place],
        descending: &[bool],
        collation: Option<&str>,
    ) -> bool {
        let (name, table) = (name_of(index), places[0].table);
        if places.iter().any(|place| place.table != table || place.is_many) {
            return self.refuse(
                &name,
                "its values lie in several tables or inside one column",
                None,
            );
        }
        let is_long =
            places.iter().map(|place| place.longest() + 16).sum::<usize>() > MAX_INDEXED_BYTES;
        let is_sparse = is_set(index, "sparse");
        // MongoDB indexes a missing key as null, unless the index is sparse and all its keys are missing.
        let nulls = if is_sparse && places.len() == 1 { "" } else { " NULLS NOT DISTINCT" };
        let present = places.iter().map(|place| format!("{} IS NOT NULL", place.sql));
        let filter = match index.get("partialFilterExpression") {
            Some(filter) => filter.document().and_then(|filter| self.condition(filter, table)),
            None if is_sparse && places.len() > 1 => Some(present.collect::<Vec<_>>().join(" OR ")),
            None => Some(String::new()),
        };
        let Some(filter) = filter else {
            return self.refuse(&name, "its filter has no equal in SQL", None);
        };
        let term = |(place, descending): (&Place, &bool)| match place.longest() {
            100.. if is_long => format!("md5({}::text)", place.sql),
            _ => term(place, *descending, collation),
        };
        let terms = places.iter().zip(descending).map(term).collect::<Vec<_>>().join(", ");
        let on =
            format!("ON {} ({terms}){nulls}{}", identifier(table), where_clause(Some(&filter)));
        let by_hand = Some(format!("CREATE UNIQUE INDEX {on};"));
        // `jsonb` forgets the order of keys.
        let has_objects =
            |place: &Place| place.sql_type == "jsonb" && place.shape.count_of(Kind::Document) > 0;
        if places.iter().any(|place| !confused_kinds(place.shape).is_empty() || has_objects(place))
        {
            return self.refuse(
                &name,
                "its column holds values that only MongoDB tells apart",
                by_hand,
            );
        }
        if self.tables[table].parent.is_some() {
            let is_comparable = !is_long
                && collation.is_none()
                && places.iter().all(|place| place.sql_type != "jsonb");
            if is_comparable && self.outcome.created.contains_key(table) {
                self.add_exclusion(&name, places, &filter);
                return false;
            }
            return self.refuse(
                &name,
                "no constraint compares such values across documents",
                by_hand,
            );
        }
        self.require_collation(collation, places);
        let name = self.index_name(places, "key");
        self.indexes.unique.push(format!("CREATE UNIQUE INDEX IF NOT EXISTS {name} {on};"));
        !is_long
    }

    /// For a child table: one document may repeat a value, but two may not share it.
    fn add_exclusion(&mut self, index: &str, places: &[Place], filter: &str) {
        let table = places[0].table;
        let equal: String = places.iter().map(|place| format!("{} WITH =, ", place.sql)).collect();
        let mut root = identifier(&self.tables[table].key[0]);
        // The plain SQL edition's own <> is not one that GiST knows.
        if column_type(self.shape.field("_id")) == "objectid" {
            root = format!("({root}::text)");
        }
        let mut constraint = format!("EXCLUDE USING gist ({equal}{root} WITH <>)");
        if !filter.is_empty() {
            constraint += &format!(" WHERE ({filter})");
        }
        self.outcome.created[table].push((constraint, format!("the unique index {index}")));
        self.require("CREATE EXTENSION IF NOT EXISTS btree_gist;".into());
    }

    fn add_ordinary(
        &mut self,
        index: Document,
        places: &[Place],
        descending: &[bool],
        collation: Option<&str>,
    ) {
        // An index cannot span tables, and a B-tree takes neither elements nor long values.
        let mut groups: Vec<(&str, Vec<(&Place, bool)>)> = Vec::new();
        for (place, descending) in places.iter().zip(descending) {
            if place.is_many && place.longest() > MAX_INDEXED_BYTES {
                self.note(
                    &name_of(index),
                    format!("{} has elements that are too long for GIN", place.column),
                    None,
                );
                continue;
            }
            let is_long = place.longest() > MAX_INDEXED_BYTES / places.len();
            let method = if place.is_many {
                "gin"
            } else if is_long {
                "hash"
            } else {
                ""
            };
            match groups.iter_mut().find(|(other, group)| {
                method.is_empty() && other.is_empty() && group[0].0.table == place.table
            }) {
                Some((_, group)) => group.push((place, *descending)),
                None => groups.push((method, vec![(place, *descending)])),
            }
        }
        for (method, group) in groups {
            let first = group[0].0;
            let terms = match method {
                "" => group
                    .iter()
                    .map(|(place, descending)| term(place, *descending, collation))
                    .collect::<Vec<_>>()
                    .join(", "),
                "gin" if first.sql_type == "jsonb" => {
                    format!("{} jsonb_path_ops", identifier(first.column))
                }
                _ => first.sql.clone(),
            };
            // Without its filter, an index that is not unique is only larger.
            let filter = index.get("partialFilterExpression").and_then(Value::document);
            let filter = where_clause(
                filter.and_then(|filter| self.condition(filter, first.table)).as_deref(),
            );
            let using = if method.is_empty() { String::new() } else { format!(" USING {method}") };
            let on = format!(" ON {}{using} ({terms}){filter};", identifier(first.table));
            if !self.indexes.others.iter().any(|other| other.ends_with(&on)) {
                self.require_collation(collation, places);
                let name = self.index_name(group.iter().map(|(place, _)| *place), "idx");
                self.indexes.others.push(format!("CREATE INDEX IF NOT EXISTS {name}{on}"));
            }
        }
    }

    fn locate(&self, wanted: &Path) -> Option<Place<'a>> {
        let (tables, documents) = (self.tables, self.shape);
        tables.iter().find_map(|(name, table)| {
            let outer = mapping::path_to(tables, table);
            let (column, path) =
                table.columns.iter().find(|(_, path)| wanted.starts_with(&outer.join(path)))?;
            let mut shape = row_shape(documents, tables, table).at(path);
            let mut sql_type = column_type(shape);
            if table.extended_json.contains(column) {
                sql_type = "text".into();
            }
            let inner = &wanted.0[outer.0.len() + path.0.len()..];
            let mut sql = identifier(column);
            let mut is_many = shape.count_of(Kind::Array) > 0;
            match inner {
                [] => {}
                [id] if id == "$id" && table.dbrefs.contains_key(column) => {}
                _ if sql_type != "jsonb" => return None,
                _ => {
                    for key in inner {
                        shape = shape.field(key);
                        is_many |= shape.count_of(Kind::Array) > 0;
                        sql = format!("{sql} -> {}", literal(key));
                    }
                    sql = format!("(nullif({sql}, 'null'))");
                }
            }
            Some(Place { table: name, column, sql, shape, sql_type, is_many })
        })
    }

    /// A partial index's filter, if SQL can say it of this table's rows.
    fn condition(&self, filter: Document, table: &str) -> Option<String> {
        let mut all = Vec::new();
        for (key, value) in filter.fields() {
            if let (b"$and" | b"$or", Value::Array(filters)) = (key, value) {
                let each = filters.values().map(|filter| self.condition(filter.document()?, table));
                let joint = if key == b"$and" { " AND " } else { " OR " };
                all.push(format!("({})", each.collect::<Option<Vec<_>>>()?.join(joint)));
                continue;
            }
            let place =
                self.locate(&dotted(key)).filter(|place| place.table == table && !place.is_many)?;
            match value.document() {
                Some(tests) => {
                    for (operator, operand) in tests.fields() {
                        all.push(comparison(&place, operator, operand)?);
                    }
                }
                None => all.push(comparison(&place, b"$eq", value)?),
            }
        }
        Some(all.join(" AND "))
    }

    fn text_search(&self, index: Document) -> Option<String> {
        let weights = index.get("weights")?.document()?;
        let places = weights
            .fields()
            .map(|(path, _)| self.locate(&dotted(path)))
            .collect::<Option<Vec<_>>>()?;
        let table = places.first()?.table;
        let texts =
            (places.iter().filter(|place| place.table == table && place.sql_type == "text"))
                .map(|place| format!("coalesce({}, '')", place.sql));
        let text = texts.reduce(|all, next| format!("{all} || ' ' || {next}"))?;
        let language =
            index.get("default_language").and_then(Value::string).filter(|name| *name != b"none");
        let language = literal(&lossy(language.unwrap_or(b"simple")));
        Some(format!(
            "CREATE INDEX ON {} USING gin (to_tsvector({language}, {text}));",
            identifier(table)
        ))
    }

    fn index_name<'p>(
        &mut self,
        places: impl IntoIterator<Item = &'p Place<'p>>,
        suffix: &str,
    ) -> String {
        let mut places = places.into_iter().peekable();
        let table = places.peek().map_or("", |place| place.table);
        let columns: String = places.map(|place| format!("_{}", place.column)).collect();
        identifier(&self.relations.take(&format!("{table}{columns}_{suffix}")))
    }

    fn require_collation(&mut self, locale: Option<&str>, places: &[Place]) {
        if let Some(locale) = locale.filter(|_| places.iter().any(|place| place.sql_type == "text"))
        {
            let (name, locale) = (identifier(locale), literal(locale));
            self.require(format!("CREATE COLLATION IF NOT EXISTS {name} (provider = icu, locale = {locale}, deterministic = false);"));
        }
    }

    fn require(&mut self, statement: String) {
        if !self.indexes.before_tables.contains(&statement) {
            self.indexes.before_tables.push(statement);
        }
    }

    fn await_column(&mut self, index: Document, path: &Path) {
        let name = name_of(index);
        let mut text = format!("index {name}: no column holds {path}");
        if is_set(index, "unique") {
            text += ". It is unique";
        }
        if index.get("expireAfterSeconds").is_some() {
            text += ". It is a TTL index";
        }
        let note = Note::not_carried(self.collection, text, None);
        self.indexes.notes.push(Note { awaits_column: Some(name), ..note });
    }

    fn refuse(&mut self, index: &str, why: &str, sql: Option<String>) -> bool {
        self.note(index, format!("it is not unique here, since {why}"), sql);
        false
    }

    fn note(&mut self, index: &str, why: String, sql: Option<String>) {
        let text = format!("index {index}: {why}");
        self.indexes.notes.push(Note::not_carried(self.collection, text, sql));
    }
}

fn term(place: &Place, descending: bool, collation: Option<&str>) -> String {
    let collation = collation.filter(|_| place.sql_type == "text");
    let collate =
        collation.map(|name| format!(" COLLATE {}", identifier(name))).unwrap_or_default();
    format!("{}{collate}{}", place.sql, if descending { " DESC" } else { "" })
}

fn where_clause(condition: Option<&str>) -> String {
    condition.filter(|sql| !sql.is_empty()).map(|sql| format!(" WHERE {sql}")).unwrap_or_default()
}
