//! Documents arrive in any order, so the tables' foreign keys are set aside until `finish`.

use super::{Connection, Target};
use crate::report::Note;
use anyhow::Result;
use indexmap::IndexSet;

/// Drops those from or to the tables, and keeps their definitions in the state. Each is noted under
/// the table that owns it, or under the one that it refers to if the owner is not among these.
pub fn set_aside(
    db: &Connection,
    target: &Target,
    tables: &[&String],
    is_proposed: bool,
) -> Result<()> {
    let path = db.query("SHOW search_path", &[])?.text(0, 0);
    // So that each definition names its schema.
    db.run("SET LOCAL search_path = ''")?;
    let mut drops = IndexSet::new();
    for side in ["conrelid", "confrelid"] {
        let sql = format!(
            "WITH found AS (
                SELECT * FROM pg_constraint
                WHERE contype = 'f' AND conparentid = 0 AND {side} = $2::regclass
            ), kept AS (
                INSERT INTO objectid_migrate.foreign_keys
                SELECT $1, conrelid, confrelid, {side}, conname,
                    replace(pg_get_constraintdef(oid), ' NOT VALID', ''),
                    obj_description(oid, 'pg_constraint'), $3 = 1, convalidated
                FROM found ON CONFLICT DO NOTHING)
            SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM found"
        );
        for table in tables {
            let name = target.qualified(table);
            let values = [(&target.schema).into(), (&name).into(), u64::from(is_proposed).into()];
            drops.extend(db.query(&sql, &values)?.texts());
        }
    }
    db.query("SELECT set_config('search_path', $1, true)", &[(&path).into()])?;
    Ok(drops.iter().try_for_each(|statement| db.run(statement))?)
}

/// Those between collections that the plan proposed. A child table keeps its own.
pub fn forget_proposed(db: &Connection, target: &Target) -> Result<()> {
    let sql = "DELETE FROM objectid_migrate.foreign_keys WHERE schema = $1 AND is_proposed";
    db.query(sql, &[(&target.schema).into()])?;
    Ok(())
}

/// For those that are missing or not yet validated, and whose tables still exist.
const PENDING: &str = "
    SELECT format('ALTER TABLE %s', from_table::regclass), quote_ident(name), definition,
        pg_constraint.oid IS NOT NULL, is_proposed, from_table::regclass::text, name,
        format('COMMENT ON CONSTRAINT %I ON %s IS %L', name, from_table::regclass, comment), was_valid
    FROM objectid_migrate.foreign_keys
    LEFT JOIN pg_constraint ON (conrelid, conname) = (from_table, name)
    WHERE schema = $1 AND convalidated IS NOT TRUE
        AND from_table IN (SELECT oid FROM pg_class) AND to_table IN (SELECT oid FROM pg_class)
    ORDER BY 1, 2";

/// Adds them without looking at the rows, so that it takes no time.
pub fn add(db: &Connection, target: &Target) -> Result<()> {
    let keys = db.query(PENDING, &[(&target.schema).into()])?;
    for key in (0..keys.len()).filter(|key| !keys.boolean(*key, 3)) {
        let [alter, name, definition, comment] = [0, 1, 2, 7].map(|column| keys.text(key, column));
        db.run("SAVEPOINT key")?;
        match db.run(&format!("{alter} ADD CONSTRAINT {name} {definition} NOT VALID; {comment}")) {
            // `validate` tries again. Before PostgreSQL 18, a partitioned table refuses NOT VALID.
            Err(error) if !error.is_transient() => db.run("ROLLBACK TO key")?,
            other => other?,
        }
        db.run("RELEASE key")?;
    }
    Ok(())
}

/// Returns a note for each that the rows violate. One that the plan proposed is dropped again.
pub fn validate(db: &Connection, target: &Target) -> Result<Vec<Note>> {
    let keys = db.query(PENDING, &[(&target.schema).into()])?;
    let mut notes = Vec::new();
    for key in 0..keys.len() {
        let [alter, name, definition, table, comment] =
            [0, 1, 2, 5, 7].map(|column| keys.text(key, column));
        let exists = keys.boolean(key, 3);
        let add = format!("{alter} ADD CONSTRAINT {name} {definition}");
        let validation = match (exists, keys.boolean(key, 8)) {
            (true, false) => continue,
            (true, true) => format!("{alter} VALIDATE CONSTRAINT {name}"),
            (false, was_valid) => {
                format!("{add}{}; {comment}", if was_valid { "" } else { " NOT VALID" })
            }
        };
        match db.run(&validation) {
            Err(error) if !error.is_transient() => {
                let is_kept = exists && !keys.boolean(key, 4);
                if exists && !is_kept {
                    db.run(&format!("{alter} DROP CONSTRAINT {name}"))?;
                }
                let state = if is_kept { "is left NOT VALID" } else { "was not added" };
                let text = format!("foreign key {name} {state}: {error}");
                notes.push(Note::not_carried(
                    &table,
                    text,
                    Some(if is_kept {
                        format!("{validation};")
                    } else {
                        format!("{add} NOT VALID;")
                    }),
                ));
            }
            other => other?,
        }
    }
    Ok(notes)
}
