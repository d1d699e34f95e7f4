//! A line that counts up on a terminal, and plain lines elsewhere.

use super::{counted, printable};
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

const LINE_EVERY: Duration = Duration::from_secs(5);

pub fn say(text: &str) {
    // A closed pipe must not stop a migration.
    writeln!(stderr(), "{}", printable(text)).ok();
}

/// A line that replaces itself on a terminal, and is otherwise written now and then.
pub struct Status {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Status {
    pub fn new() -> Self {
        Self::with(ProgressBar::no_length(), "{wide_msg}")
    }

    fn with(bar: ProgressBar, template: &str) -> Self {
        bar.set_style(ProgressStyle::with_template(template).expect("it is valid"));
        Self { bar, last_line: Instant::now().into() }
    }

    pub fn show(&self, text: impl FnOnce() -> String) {
        let mut last_line = self.last_line.lock();
        if stderr().is_terminal() {
            self.bar.set_message(printable(&text()));
        } else if last_line.elapsed() >= LINE_EVERY {
            *last_line = Instant::now();
            say(&text());
        }
    }

    pub fn say(&self, text: &str) {
        self.bar.suspend(|| say(text));
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// One pass over one collection.
pub struct Progress {
    status: Status,
    title: String,
    documents: Mutex<u64>,
}

impl Progress {
    /// `size` is in the units that [`Self::add`] gets.
    pub fn new(verb: &str, collection: &str, size: u64) -> Self {
        let status = Status::with(ProgressBar::new(size), "{percent:>3}% {wide_msg}");
        Self { status, title: format!("{verb} {collection}"), documents: 0.into() }
    }

    pub fn add(&self, documents: usize, size: u64) {
        let bar = &self.status.bar;
        let mut all = self.documents.lock();
        *all += documents as u64;
        bar.inc(size);
        self.status.show(|| {
            let rate = HumanCount((*all as f64 / bar.elapsed().as_secs_f64()) as u64);
            format!(
                "{}: {}, {rate}/s, {:#} left",
                self.title,
                counted(*all, "document"),
                HumanDuration(bar.eta())
            )
        });
    }

    pub fn finish(self) -> u64 {
        let documents = *self.documents.lock();
        let seconds = self.status.bar.elapsed().as_secs_f64();
        self.status.bar.finish_and_clear();
        if !stderr().is_terminal() {
            say(&format!("{}: {} in {seconds:.1} s", self.title, counted(documents, "document")));
        }
        documents
    }
}
