//! The command line. Its comments are the text of `--help`.

use crate::document::flaws::Flaw;
use crate::source::Filter;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
A database that nobody writes to:
  objectid-migrate run mongodb://localhost/shop -d shop

A database that is in use:
  objectid-migrate copy mongodb://localhost/shop -d shop
  objectid-migrate follow mongodb://localhost/shop -d shop    until you stop the application
  objectid-migrate finish mongodb://localhost/shop -d shop

A command that was stopped goes on when you run it again.
The status is 0 when it is done, 1 for problems or differences in the data, and otherwise 2.";

/// Moves a MongoDB database into PostgreSQL, and proves that nothing was lost
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Write the report as JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Copy, finish and verify, for a source that nobody writes to
    Run(Options),
    /// Write the tables' SQL and the mapping into --plan, for you to edit. Needs no target
    #[command(mut_arg("plan", |plan| plan.required(true)))]
    Plan(Options),
    /// Make the tables, fill them and build the indexes
    Copy(Options),
    /// Apply MongoDB's changes until stopped
    Follow(Options),
    /// Once writes have stopped: apply the last changes and add the foreign keys
    Finish(Options),
    /// Compare every document with its rows
    Verify(Options),
    /// Write the tables as a dump, for mongorestore --db
    Export {
        /// A folder that is empty or does not exist
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        target: TargetOptions,
        #[command(flatten)]
        filter: Filter,
    },
}

// As in psql, -h is the host.
#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct TargetOptions {
    /// The target's name or URI, as for psql. The PG* variables and the password file apply
    #[arg(short, long, value_name = "DATABASE")]
    pub dbname: Option<String>,
    /// The target's host or socket folder
    #[arg(short, long)]
    pub host: Option<String>,
    /// The target's port
    #[arg(short, long)]
    pub port: Option<String>,
    /// The target's user
    #[arg(short = 'U', long)]
    pub username: Option<String>,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help, display_order = 101)]
    help: Option<bool>,
    /// The schema of the tables [default: the current one]
    #[arg(long)]
    pub schema: Option<String>,
}

impl TargetOptions {
    /// libpq's keywords and their values.
    pub fn connection(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("host", &self.host),
            ("port", &self.port),
            ("user", &self.username),
            ("dbname", &self.dbname),
        ];
        all.into_iter().filter_map(|(keyword, value)| Some((keyword, value.clone()?))).collect()
    }
}

// The commands take the same options, so that a script can pass each of them the same.
#[derive(Args)]
pub struct Options {
    /// A MongoDB URI with its database, a mongodump folder or archive, or an Extended JSON file or
    /// a folder of them
    #[arg(env = "MONGODB_URI", hide_env_values = true)]
    pub source: String,
    #[command(flatten)]
    pub target: TargetOptions,
    /// The folder of a plan
    #[arg(long, value_name = "DIR")]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub filter: Filter,
    /// What subdocuments and arrays of them become [default: tables]
    #[arg(long, value_name = "HOW")]
    pub nested: Option<Nested>,
    /// Store what PostgreSQL cannot hold in another form
    #[arg(long, value_delimiter = ',', value_name = "WHAT")]
    pub repair: Vec<Flaw>,
    /// Add no foreign key for the ids that refer to another collection
    #[arg(long)]
    pub no_foreign_keys: bool,
    /// How many connections write or compare at once [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// With run and copy: empty the migration's tables and begin again
    #[arg(long)]
    pub restart: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Nested {
    /// Columns and child tables
    Tables,
    /// One jsonb column each
    Jsonb,
}
