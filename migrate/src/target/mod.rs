//! PostgreSQL: the connection, its catalog, the rows and the migration's state.

pub mod catalog;
pub mod foreign_keys;
mod libpq;
pub mod reader;
pub mod reminders;
pub mod state;
pub mod writer;

pub use libpq::{Connection, Error, Parameter, Rows};

use crate::plan::names::identifier;
use anyhow::{Context, Result, bail, ensure};

const PLAIN_SQL_EDITION: &str = include_str!("../../../sql/portable.sql");

/// A role's or a database's settings must not cut a long statement short, or hide rows.
const SETTINGS: &str = "
    SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('statement_timeout',
        'lock_timeout', 'transaction_timeout', 'idle_session_timeout',
        'idle_in_transaction_session_timeout');
    SET row_security = off;
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = error;
    SET extra_float_digits = 1;
    SET jit = off";

#[derive(Clone)]
pub struct Target {
    options: Vec<(&'static str, String)>,
    pub schema: String,
}

impl Target {
    /// With the first connection.
    pub fn open(
        options: Vec<(&'static str, String)>,
        schema: Option<&str>,
    ) -> Result<(Self, Connection)> {
        let db = connect(&options)?;
        let current = db.query("SELECT current_schema()::text", &[])?;
        let schema = schema.map(str::to_owned).or(current.optional_text(0, 0));
        let schema = schema.context("the search_path has no schema: name one with --schema")?;
        ensure!(
            schema != "objectid_migrate",
            "the schema objectid_migrate is for the program's state"
        );
        ensure!((1..64).contains(&schema.len()), "a schema's name has 1 to 63 bytes");
        Ok((Self { options, schema }, db))
    }

    /// A further connection, once the type exists.
    pub fn connect(&self) -> Result<Connection> {
        let db = connect(&self.options)?;
        self.set_search_path(&db)?;
        Ok(db)
    }

    pub fn qualified(&self, table: &str) -> String {
        format!("{}.{}", identifier(&self.schema), identifier(table))
    }

    /// A plan's SQL names no schema, and the type's operators are in the type's.
    pub fn set_search_path(&self, db: &Connection) -> Result<()> {
        let sql = "SELECT set_config('search_path', concat_ws(', ', quote_ident($1),
                       nullif(nullif(current_setting('search_path'), ''), '\"\"'),
                       (SELECT min(typnamespace::regnamespace::text) FROM pg_type
                        WHERE typname = 'objectid' AND typtype <> 'c')), false)";
        db.query(sql, &[(&self.schema).into()])?;
        Ok(())
    }

    /// Holds until the connection ends.
    pub fn lock_for_writing(&self, db: &Connection) -> Result<()> {
        // A command that was killed holds the lock until its server process notices.
        db.run("SET lock_timeout = '3s'")?;
        match db.query(&format!("SELECT pg_advisory_lock({WRITER_LOCK})"), &[(&self.schema).into()])
        {
            Err(error) if error.code == "55P03" => bail!(Busy(self.schema.clone())),
            other => other?,
        };
        Ok(db.run("SET lock_timeout = 0")?)
    }

    pub fn has_writer(&self, db: &Connection) -> Result<bool> {
        let sql = format!("SELECT NOT pg_try_advisory_xact_lock_shared({WRITER_LOCK})");
        Ok(db.query(&sql, &[(&self.schema).into()])?.boolean(0, 0))
    }

    /// Installs an edition if there is none, and says which.
    pub fn install_type(&self, db: &Connection) -> Result<Option<&'static str>> {
        let types =
            db.query("SELECT FROM pg_type WHERE typname = 'objectid' AND typtype <> 'c'", &[])?;
        if types.len() > 0 {
            return Ok(None);
        }
        match db.run("CREATE EXTENSION objectid") {
            Ok(()) => return Ok(Some("the extension")),
            Err(error) if error.is_transient() => return Err(error.into()),
            // Its files are missing, or the service does not allow it.
            Err(_) => {}
        }
        db.run(PLAIN_SQL_EDITION).context("could not install the plain SQL edition")?;
        Ok(Some("the plain SQL edition"))
    }
}

const WRITER_LOCK: &str = "hashtextextended('objectid_migrate ' || $1, 0)";

/// Another command has the lock. After a lost connection, that is our own old server process.
#[derive(Debug)]
pub struct Busy(String);

impl std::fmt::Display for Busy {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "another command is writing to the migration in schema {}; stop it first", self.0)
    }
}

/// Whether it is PostgreSQL's, with this SQLSTATE.
pub fn has_code(error: &anyhow::Error, code: &str) -> bool {
    error.downcast_ref::<Error>().is_some_and(|error| error.code == code)
}

fn connect(options: &[(&str, String)]) -> Result<Connection> {
    let db = Connection::open(options).context("could not connect to PostgreSQL")?;
    db.run(SETTINGS)?;
    // So that a long statement ends with the program. A server on Windows refuses this.
    db.run("SET client_connection_check_interval = '500ms'").ok();
    Ok(db)
}
