//! Anyone may drop the state. So while the foreign keys of a user's table are set aside, the SQL
//! that adds them again is also in that table's comment.

use super::{Connection, Target};
use crate::plan::names::literal;
use anyhow::{Context, Result};

/// It stands between the table's own comment and the SQL.
const HEADING: &str = "\nobjectid-migrate has set these foreign keys aside until finish:\n";

/// Returns the SQL, which also removes the reminder. `None` if no foreign key is set aside.
pub fn leave(db: &Connection, table: &str) -> Result<Option<String>> {
    let sql = "
        SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s%s;', owner.identity, kept.name, definition,
                CASE WHEN NOT was_valid THEN ' NOT VALID' END)
            || CASE WHEN comment IS NULL THEN '' ELSE
                format(' COMMENT ON CONSTRAINT %I ON %s IS %L;', kept.name, owner.identity, comment) END
        FROM objectid_migrate.foreign_keys AS kept,
            pg_identify_object('pg_class'::regclass, from_table, 0) AS owner
        WHERE noted_under = $1::regclass AND NOT is_proposed AND owner.identity IS NOT NULL ORDER BY 1";
    let statements = db.query(sql, &[table.into()])?.texts();
    if statements.is_empty() {
        return Ok(None);
    }
    let (own, _) = comment(db, table)?;
    let sql = format!("{} {}", statements.join(" "), set_comment(table, &own));
    db.run(&set_comment(table, &[&own, HEADING, &sql].concat()))?;
    Ok(Some(sql))
}

/// Adds the foreign keys that a migration set aside before its state was dropped.
pub fn recover(db: &Connection, table: &str) -> Result<()> {
    let (_, Some(sql)) = comment(db, table)? else { return Ok(()) };
    let known = "SELECT FROM objectid_migrate.foreign_keys WHERE noted_under = $1::regclass";
    if db.query(known, &[table.into()])?.len() > 0 {
        return Ok(());
    }
    db.run(&sql).with_context(|| {
        format!(
            "the comment of {table} has foreign keys that an earlier migration set aside. \
             Add those that you want, and take them out of the comment. Its SQL failed"
        )
    })
}

pub fn remove_all(db: &Connection, target: &Target) -> Result<()> {
    let sql = "SELECT DISTINCT oid::regclass::text FROM objectid_migrate.foreign_keys
               JOIN pg_class ON oid = noted_under WHERE schema = $1";
    for table in db.query(sql, &[(&target.schema).into()])?.texts() {
        if let (own, Some(_)) = comment(db, &table)? {
            db.run(&set_comment(&table, &own))?;
        }
    }
    Ok(())
}

/// The table's own, and the SQL of its reminder.
fn comment(db: &Connection, table: &str) -> Result<(String, Option<String>)> {
    let whole = db.query("SELECT obj_description($1::regclass, 'pg_class')", &[table.into()])?;
    let whole = whole.text(0, 0);
    Ok(match whole.split_once(HEADING) {
        Some((own, sql)) => (own.into(), Some(sql.into())),
        None => (whole, None),
    })
}

/// An empty one is none.
fn set_comment(table: &str, text: &str) -> String {
    format!("COMMENT ON TABLE {table} IS {};", literal(text))
}
