//! What the target's tables look like.

use super::state::Entry;
use super::{Connection, Parameter, Target};
use crate::document::flaws::Flaw;
use crate::plan::tables::Catalog;
use crate::rows::column::{Column, DefaultValue, Type};
use crate::rows::layout::Layout;
use crate::rows::rebuild::Cells;
use anyhow::{Result, ensure};
use foldhash::HashMap;

/// Types and indexes have no columns here, but their names are taken too.
pub fn relations(db: &Connection, target: &Target) -> Result<Catalog> {
    let sql = "
        SELECT relname::text, attname::text, attnum FROM pg_class
        LEFT JOIN pg_attribute ON attrelid = pg_class.oid AND relkind IN ('r', 'p')
            AND attnum > 0 AND NOT attisdropped
        WHERE relnamespace = to_regnamespace(quote_ident($1))
        UNION ALL
        SELECT typname::text, NULL, NULL FROM pg_type
        WHERE typnamespace = to_regnamespace(quote_ident($1)) AND typrelid = 0 AND typcategory <> 'A'
        ORDER BY 1, 3";
    let rows = db.query(sql, &[(&target.schema).into()])?;
    let mut catalog = Catalog::new();
    for row in 0..rows.len() {
        catalog.entry(rows.text(row, 0)).or_default().extend(rows.optional_text(row, 1));
    }
    Ok(catalog)
}

/// 0 if there is no such table.
pub fn oid(db: &Connection, target: &Target, table: &str) -> Result<i64> {
    let sql = "SELECT to_regclass($1)::oid::int8";
    Ok(db.query(sql, &[(&target.qualified(table)).into()])?.integer(0, 0))
}

/// Those that have never had a row.
pub fn empty_tables(db: &Connection, target: &Target) -> Result<Vec<String>> {
    let sql = "SELECT relname::text FROM pg_class WHERE relnamespace = to_regnamespace(quote_ident($1))
                   AND relkind = 'r' AND NOT relispartition AND pg_relation_size(oid) = 0 ORDER BY 1";
    Ok(db.query(sql, &[(&target.schema).into()])?.texts())
}

/// Its name, for SQL.
pub fn primary_key(db: &Connection, table: &str) -> Result<Option<String>> {
    let sql = "SELECT quote_ident(conname) FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'p'";
    Ok(db.query(sql, &[table.into()])?.texts().pop())
}

/// Refuses a table whose rows a migration could harm, or a crash could lose.
pub fn check_unused(db: &Connection, target: &Target, table: &str) -> Result<()> {
    let name = target.qualified(table);
    let sql = format!(
        "SELECT EXISTS (TABLE {name}), relpersistence = 'p' FROM pg_class WHERE oid = $1::regclass"
    );
    let found = db.query(&sql, &[(&name).into()])?;
    ensure!(
        !found.boolean(0, 0),
        "table {name} has rows that this migration did not write. Empty it, or choose another --schema"
    );
    ensure!(
        found.boolean(0, 1),
        "table {name} is unlogged, so a crash would lose rows that count as copied"
    );
    Ok(())
}

pub fn layout(db: &Connection, target: &Target, entry: &Entry, repairs: &[Flaw]) -> Result<Layout> {
    let mut types = HashMap::default();
    let mut found = Vec::new();
    for table in entry.tables.keys() {
        let name = target.qualified(table);
        ensure!(
            oid(db, target, table)? != 0,
            "the mapping has a table {name}, but the database has none. To begin again, drop the schema objectid_migrate, or correct the plan"
        );
        let columns = columns(db, &name, &mut types)?;
        found.push((name, columns));
    }
    Layout::new(&entry.tables, found, &entry.census.shape, repairs)
}

/// By OID and modifier.
type Types = HashMap<(i64, i64), Resolved>;

#[derive(Clone)]
struct Resolved {
    base: Type,
    name: String,
    oid: u32,
    array_oid: u32,
    is_citext: bool,
}

fn columns(db: &Connection, table: &str, types: &mut Types) -> Result<Vec<Column>> {
    // A default is constant if every function in it is immutable. A trigger may fill a NULL.
    let sql = r"
        SELECT attname::text, atttypid::int8, atttypmod, format_type(atttypid, atttypmod),
            attgenerated <> '', pg_get_expr(adbin, adrelid),
            attidentity <> '' OR attgenerated <> '' OR adbin IS NULL AND typdefaultbin IS NOT NULL
                OR adbin::text ~ 'SQLVALUEFUNCTION' OR EXISTS (
                    SELECT FROM regexp_matches(adbin::text, 'funcid ([0-9]+)', 'g') AS found
                    JOIN pg_proc ON pg_proc.oid = found[1]::oid WHERE provolatile <> 'i'),
            attnotnull AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal),
            NOT collisdeterministic
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        LEFT JOIN pg_collation ON pg_collation.oid = attcollation
        WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    let rows = db.query(sql, &[table.into()])?;
    let mut columns = Vec::new();
    for row in 0..rows.len() {
        let resolved = resolve(db, rows.integer(row, 1), rows.integer(row, 2), types)?;
        let type_name = rows.text(row, 3);
        let default = match rows.optional_text(row, 5) {
            _ if rows.boolean(row, 6) => DefaultValue::Varies,
            None => DefaultValue::Null,
            Some(expression) => {
                let value = super::reader::readable(
                    &format!("(({expression})::{type_name})"),
                    &resolved.base,
                );
                let value = db.query(&format!("SELECT {value}"), &[])?;
                value
                    .cell(0, 0)
                    .map_or(DefaultValue::Null, |cell| DefaultValue::Constant(cell.to_vec()))
            }
        };
        columns.push(Column {
            name: rows.text(row, 0),
            type_name,
            base_type: resolved.base,
            base_type_name: resolved.name,
            base_oid: resolved.oid,
            array_oid: resolved.array_oid,
            default,
            is_generated: rows.boolean(row, 4),
            is_required: rows.boolean(row, 7),
            ignores_case: resolved.is_citext || rows.boolean(row, 8),
            is_extended_json: false,
            dbref: None,
        });
    }
    Ok(columns)
}

fn resolve(db: &Connection, oid: i64, modifier: i64, types: &mut Types) -> Result<Resolved> {
    if let Some(known) = types.get(&(oid, modifier)) {
        return Ok(known.clone());
    }
    let sql = "
        SELECT typname::text, typtype::text, typbasetype::int8, typtypmod, typarray::int8,
            format_type(oid, -1), typnamespace = 'pg_catalog'::regnamespace,
            (SELECT oid::int8 FROM pg_type AS element WHERE element.typarray = pg_type.oid)
        FROM pg_type WHERE oid = $1";
    let found = db.query(sql, &[(oid as u64).into()])?;
    let name = found.text(0, 0);
    let element = found.integer(0, 7);
    // A modifier counts the four bytes of a value's length, or is negative if there is none.
    let size = (modifier >= 4).then(|| modifier as i32 - 4);
    let step = if (0..6).contains(&modifier) { 10i64.pow(6 - modifier as u32) } else { 1 };
    let base = match (found.text(0, 1).as_str(), name.as_str()) {
        ("d", _) => {
            let mut inner = resolve(db, found.integer(0, 2), found.integer(0, 3), types)?;
            if name == "objectid" && matches!(inner.base, Type::Text { .. }) {
                inner.base = Type::ObjectId { is_text: true };
            }
            types.insert((oid, modifier), inner.clone());
            return Ok(inner);
        }
        ("e", _) => {
            let labels = db.query(
                "SELECT enumlabel::text FROM pg_enum WHERE enumtypid = $1",
                &[(oid as u64).into()],
            )?;
            Type::Enum(labels.texts())
        }
        _ if element != 0 => match resolve(db, element, modifier, types)?.base {
            Type::Other | Type::Array(..) => Type::Array(Box::new(Type::Other), Parameter::TEXT),
            base => Type::Array(Box::new(base), element as u32),
        },
        ("b", "objectid") => Type::ObjectId { is_text: false },
        ("b", "citext") => Type::Text { limit: None, is_padded: false },
        _ if !found.boolean(0, 6) => Type::Other,
        (_, "text" | "varchar" | "bpchar") => Type::Text {
            limit: size.map(|size| size as usize),
            is_padded: name == "bpchar" && size.is_some(),
        },
        (_, "int2") => Type::Integer { bytes: 2 },
        (_, "int4") => Type::Integer { bytes: 4 },
        (_, "int8") => Type::Integer { bytes: 8 },
        // The scale is a signed number of 11 bits.
        (_, "numeric") => {
            Type::Numeric(size.map(|size| (size >> 16, ((size & 2047) ^ 1024) - 1024)))
        }
        (_, "float8") => Type::Double,
        (_, "float4") => Type::Real,
        (_, "bool") => Type::Bool,
        (_, "bytea") => Type::Bytea,
        (_, "uuid") => Type::Uuid,
        (_, "timestamp" | "timestamptz") => {
            Type::Timestamp { has_zone: name == "timestamptz", step }
        }
        (_, "date") => Type::Date,
        (_, "time") => Type::Time { step },
        (_, "json") => Type::Json,
        (_, "jsonb") => Type::Jsonb,
        _ => Type::Other,
    };
    let resolved = Resolved {
        base,
        name: found.text(0, 5),
        oid: oid as u32,
        array_oid: found.integer(0, 4) as u32,
        is_citext: name == "citext",
    };
    types.insert((oid, modifier), resolved.clone());
    Ok(resolved)
}
