//! `follow`: applies changes until it is stopped, and shows its lag.

use super::job::Job;
use super::steps::apply::Follower;
use super::steps::{load, reload};
use crate::report::counted;
use crate::report::progress::{Status, say};
use crate::target::state::Stage;
use anyhow::{Context, Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const LAG_EVERY: Duration = Duration::from_secs(1);
const LIST_COLLECTIONS_EVERY: Duration = Duration::from_secs(2);

static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

pub fn is_stopped() -> bool {
    STOP.get().is_some_and(|stop| stop.load(Ordering::Relaxed))
}

pub fn follow(job: &mut Job) -> Result<()> {
    const NO_OPLOG: &str = "only a replica set or a sharded cluster has an oplog to follow, and this source is \
                            none. Stop the writes, and use run";
    let server = job.source.live().context(NO_OPLOG)?;
    job.lock()?;
    job.refuse_if_finished()?;
    job.go_on()?;
    ensure!(job.state.settings.stage == Stage::Copied, "the copy is not complete: run copy again");
    stop_on_signal()?;
    server.see_the_present()?;
    load::load_pending(job)?;
    let mut follower = Follower::new(job).context(NO_OPLOG)?;
    for (name, _) in job.state.entries.iter().filter(|(_, entry)| entry.is_time_series) {
        say(&format!("{name}: {}", reload::COPIED_AGAIN));
    }

    let status = Status::new();
    let mut shown = None::<Instant>;
    let mut listed = Instant::now();
    while !is_stopped() {
        let is_idle = follower.step(job)? == 0;
        if is_idle && listed.elapsed() > LIST_COLLECTIONS_EVERY {
            reload::reconcile(job)?;
            listed = Instant::now();
        }
        if shown.is_none_or(|shown| shown.elapsed() > LAG_EVERY) {
            let line = format!(
                "Following: lag {} s, {} applied",
                follower.lag()?,
                counted(job.report.changes, "change")
            );
            match shown.replace(Instant::now()) {
                Some(_) => status.show(|| line),
                None => status.say(&line),
            }
        }
    }
    job.report.next =
        "Stopped. Run follow to go on, or finish once the application has stopped.".into();
    Ok(())
}

/// A second signal does not wait for the batch in hand.
fn stop_on_signal() -> Result<()> {
    if STOP.get().is_none() {
        let stop = STOP.get_or_init(Arc::default);
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, stop.clone())?;
            flag::register(signal, stop.clone())?;
        }
    }
    Ok(())
}
