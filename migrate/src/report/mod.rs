//! What a command tells its user: progress on standard error, and a report on standard output.

pub mod problems;
pub mod progress;
pub mod remedies;
pub mod secrets;

use crate::document::flaws::Flaw;
use indexmap::IndexMap;
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// The rest are only counted.
pub const MAX_DIFFERENCES: usize = 1000;
const SHOWN_DIFFERENCES: usize = 20;
const SHOWN_CHARACTERS: usize = 400;

#[derive(Default, Serialize)]
pub struct Report {
    /// The edition that the command installed.
    pub installed: Option<&'static str>,
    pub collections: IndexMap<String, Counts>,
    /// Changes that were applied from the change stream.
    pub changes: u64,
    /// Values, by the repair that they needed.
    pub repaired: BTreeMap<Flaw, u64>,
    pub notes: Vec<Note>,
    /// What `verify` could not compare.
    pub uncompared: Vec<Note>,
    pub problems: Vec<Problem>,
    pub differing_documents: u64,
    pub differences: Vec<Difference>,
    pub next: String,
    pub error: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub tables: Vec<String>,
    pub documents: u64,
    pub rows: Option<u64>,
    pub is_verified: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub collection: String,
    pub text: String,
    pub is_not_carried: bool,
    /// What comes closest.
    pub sql: Option<String>,
    /// The name of an index whose field no document has had yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits_column: Option<String>,
}

#[derive(Serialize)]
pub struct Problem {
    pub collection: String,
    pub path: String,
    pub cause: String,
    pub count: u64,
    /// Of one of the documents, as Extended JSON.
    pub id: String,
    pub remedy: String,
    pub sql: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Difference {
    pub collection: String,
    pub id: String,
    pub path: String,
    /// Each is `None` where there is no value.
    pub source: Option<String>,
    pub rows: Option<String>,
}

impl Note {
    pub fn new(collection: &str, text: String) -> Self {
        Self {
            collection: collection.into(),
            text,
            is_not_carried: false,
            sql: None,
            awaits_column: None,
        }
    }

    pub fn not_carried(collection: &str, text: String, sql: Option<String>) -> Self {
        Self { is_not_carried: true, sql, ..Self::new(collection, text) }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("  {}: {}", self.collection, cut(&self.text))];
        lines.extend(self.sql.iter().map(|sql| format!("      {sql}")));
        lines
    }
}

impl Report {
    pub fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    pub fn blames_the_data(&self) -> bool {
        !self.problems.is_empty() || self.differing_documents > 0
    }

    fn counts(&self) -> Vec<String> {
        let names = self.collections.keys().map(|name| name.chars().count());
        let width = names.fold("Collection".len(), usize::max);
        let row = |name: &str, documents: &str, rows: &str, tables: &str| {
            format!("{name:width$}  {documents:>11}  {rows:>11}  {tables}")
        };
        let rows = self.collections.iter().map(|(name, counts)| {
            let rows = counts.rows.map(|rows| HumanCount(rows).to_string()).unwrap_or_default();
            let tables = match counts.tables.as_slice() {
                [first, others @ ..] if others.len() > 1 => {
                    format!("{first} and {} more", others.len())
                }
                few => few.join(", "),
            };
            row(name, &HumanCount(counts.documents).to_string(), &rows, &tables)
        });
        titled(&row("Collection", "Documents", "Rows", "Tables"), rows)
    }

    /// The text's paragraphs, some of which have no line.
    fn sections(&self) -> [Vec<String>; 10] {
        let installed = self.installed.map(|edition| format!("Installed {edition} of objectid."));
        let applied = format!("Applied {}.", counted(self.changes, "change"));
        let repairs = self.repaired.iter().map(|(flaw, count)| {
            format!("  {} with {}", counted(*count, "value"), problems::flaw_text(*flaw))
        });
        let (not_carried, notes): (Vec<_>, Vec<_>) =
            self.notes.iter().partition(|note| note.is_not_carried);
        let differences = self.differences.iter().take(SHOWN_DIFFERENCES);
        let differing = counted(self.differing_documents, "document");
        [
            Vec::from_iter(installed),
            self.counts(),
            if self.changes > 0 { vec![applied] } else { Vec::new() },
            titled("Repaired:", repairs),
            titled("Not carried:", not_carried.into_iter().flat_map(Note::lines)),
            titled("Notes:", notes.into_iter().flat_map(Note::lines)),
            titled("Not compared:", self.uncompared.iter().flat_map(Note::lines)),
            titled("Problems:", self.problems.iter().flat_map(Problem::lines)),
            titled(
                &format!("Differences, in {differing}:"),
                differences.flat_map(Difference::lines),
            ),
            if self.next.is_empty() { Vec::new() } else { vec![self.next.clone()] },
        ]
    }
}

impl Problem {
    fn lines(&self) -> Vec<String> {
        let Self { collection, path, cause, count, id, remedy, sql } = self;
        let mut lines = vec![
            format!("  {collection}{}: {cause}", unless_empty(", ", path)),
            format!("      {}, such as _id {id}", counted(*count, "document")),
            format!("      {remedy}"),
        ];
        lines.extend(sql.iter().map(|sql| format!("      {sql}")));
        lines
    }
}

impl Difference {
    fn lines(&self) -> [String; 3] {
        let Self { collection, id, path, source, rows } = self;
        [
            format!("  {collection}{}{}", unless_empty(", _id ", id), unless_empty(", ", path)),
            format!("      source: {}", source.as_deref().unwrap_or("missing")),
            format!("      rows:   {}", rows.as_deref().unwrap_or("missing")),
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (place, section) in self.sections().iter().filter(|lines| !lines.is_empty()).enumerate()
        {
            if place > 0 {
                writeln!(f)?;
            }
            for line in section {
                writeln!(f, "{}", printable(line.trim_end()))?;
            }
        }
        Ok(())
    }
}

fn titled(title: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
    let all: Vec<_> = [title.into()].into_iter().chain(lines).collect();
    if all.len() > 1 { all } else { Vec::new() }
}

fn unless_empty(prefix: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{prefix}{text}") }
}

/// `--json` has the whole text.
fn cut(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// One line that a terminal only shows, and does not obey or reorder.
pub fn printable(text: &str) -> String {
    let mut out = String::new();
    for letter in text.chars() {
        if letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            write!(out, "\\u{:04x}", u32::from(letter)).expect("a string takes any write")
        } else {
            out.push(letter)
        }
    }
    out
}
