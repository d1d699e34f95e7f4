//! One file for each command, and the steps that they share.

mod copy;
mod export;
mod finish;
mod follow;
mod job;
mod plan;
mod steps;
mod threads;
mod verify;

use crate::arguments::{Command, Options};
use crate::plan::names::identifier;
use crate::report::Report;
use crate::report::progress::say;
use crate::source::{Source, server};
use crate::target::state::Stage;
use crate::target::{self, Target};
use anyhow::{Result, ensure};
use job::Job;
use std::time::{Duration, Instant};

/// Only `follow` tries for longer, since it runs until it is stopped.
const PATIENCE: Duration = Duration::from_secs(120);
/// An attempt that lasted so long has got somewhere.
const LONG_ATTEMPT: Duration = Duration::from_secs(40);

/// Ends a command whose report has problems or differences.
#[derive(Debug)]
pub struct Problems;

impl std::fmt::Display for Problems {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the data has problems")
    }
}

pub fn run(command: &Command, report: &mut Report) -> Result<()> {
    let (options, work): (_, fn(&mut Job) -> Result<()>) = match command {
        Command::Plan(options) => return plan::plan(options, report),
        Command::Export { folder, target, filter } => {
            return export::export(folder, target, filter, report);
        }
        Command::Run(options) => (options, whole_migration),
        Command::Copy(options) => (options, copy::copy),
        Command::Follow(options) => (options, follow::follow),
        Command::Finish(options) => (options, finish::finish),
        Command::Verify(options) => (options, verify::verify),
    };
    ensure!(
        !options.restart || matches!(command, Command::Run(_) | Command::Copy(_)),
        "--restart goes with run and copy"
    );
    let result = with_retries(options, report, matches!(command, Command::Follow(_)), work);
    // The statements of a plan name no schema.
    if let Some(schema) = options.target.schema.as_deref().map(identifier) {
        let statements = report
            .notes
            .iter_mut()
            .map(|note| &mut note.sql)
            .chain(report.problems.iter_mut().map(|problem| &mut problem.sql));
        for sql in statements.flatten() {
            *sql = format!("SET search_path = {schema}, public; {sql}");
        }
    }
    result
}

fn whole_migration(job: &mut Job) -> Result<()> {
    job.lock()?;
    if job.state.settings.stage < Stage::Finished || job.options.restart {
        copy::fill_tables(job)?;
    }
    finish::verify_and_finish(job)
}

/// Every step goes on from the state in the target, so after a lost connection it is run again.
fn with_retries(
    options: &Options,
    report: &mut Report,
    is_endless: bool,
    work: fn(&mut Job) -> Result<()>,
) -> Result<()> {
    let source = Source::open(&options.source)?;
    let (target, first) =
        Target::open(options.target.connection(), options.target.schema.as_deref())?;
    let mut first = Some(first);
    let mut failing_since = None::<Instant>;
    let mut may_restart = options.restart;
    loop {
        let started = Instant::now();
        let result = first.take().map_or_else(|| target.connect(), Ok).and_then(|db| {
            let mut job = Job::new(options, &source, &target, db, report, &mut may_restart);
            work(&mut job)
        });
        let Err(error) = result else { return Ok(()) };
        let is_transient = server::is_transient(&error)
            || error.downcast_ref::<target::Error>().is_some_and(target::Error::is_transient)
            || error.is::<target::Busy>() && failing_since.is_some();
        if started.elapsed() > LONG_ATTEMPT {
            failing_since = None;
        }
        let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
        let is_patient = is_endless && !error.is::<target::Busy>();
        if !is_transient || failing_for > PATIENCE && !is_patient || follow::is_stopped() {
            return Err(error);
        }
        say(&format!(
            "Interrupted, and trying again: {}",
            describe(&error).lines().next().unwrap_or("")
        ));
        std::thread::sleep(
            (failing_for / 4).clamp(Duration::from_millis(200), Duration::from_secs(5)),
        );
    }
}

pub fn describe(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        match cause.downcast_ref() {
            Some(error) => return [parts, vec![server::describe(error)]].concat().join(": "),
            None => parts.push(cause.to_string()),
        }
    }
    parts.join(": ")
}
