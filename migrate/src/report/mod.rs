//! What a command tells its user: progress on standard error, and a report on standard output.

pub mod problems;
pub mod progress;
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

    fn lines(&self) -> Vec<Vec<String>> {
        let width = self
            .collections
            .keys()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            .max("Collection".len());
        let row = |name: &str, documents: &str, rows: &str, tables: &str| {
            format!("{name:width$}  {documents:>11}  {rows:>11}  {tables}")
        };
        let counts = self.collections.iter().map(|(name, counts)| {
            let rows = counts.rows.map(|rows| HumanCount(rows).to_string()).unwrap_or_default();
            row(
                name,
                &HumanCount(counts.documents).to_string(),
                &rows,
                &match counts.tables.as_slice() {
                    [first, others @ ..] if others.len() > 1 => {
                        format!("{first} and {} more", others.len())
                    }
                    few => few.join(", "),
                },
            )
        });
        let notes = |is_not_carried| {
            let wanted =
                self.notes.iter().filter(move |note| note.is_not_carried == is_not_carried);
            wanted
                .flat_map(|note| {
                    [
                        Some(format!("  {}: {}", note.collection, cut(&note.text))),
                        note.sql.as_ref().map(|sql| format!("      {sql}")),
                    ]
                })
                .flatten()
        };
        let repairs = self.repaired.iter().map(|(flaw, count)| {
            format!("  {} with {}", counted(*count, "value"), problems::flaw_text(*flaw))
        });
        let problems = self.problems.iter().flat_map(|problem| {
            let Problem { collection, path, cause, count, id, remedy, sql } = problem;
            let place =
                if path.is_empty() { collection.clone() } else { format!("{collection}, {path}") };
            let documents = format!("      {}, such as _id {id}", counted(*count, "document"));
            [format!("  {place}: {cause}"), documents, format!("      {remedy}")]
                .into_iter()
                .chain(sql.iter().map(|sql| format!("      {sql}")))
        });
        let differences = self.differences.iter().take(SHOWN_DIFFERENCES).flat_map(
            |Difference { collection, id, path, source, rows }| {
                let at = if path.is_empty() { String::new() } else { format!(", {path}") };
                let [source, rows] =
                    [source, rows].map(|value| value.as_deref().unwrap_or("missing"));
                [
                    format!(
                        "  {collection}{}{at}",
                        if id.is_empty() { String::new() } else { format!(", _id {id}") }
                    ),
                    format!("      source: {source}"),
                    format!("      rows:   {rows}"),
                ]
            },
        );
        vec![
            self.installed
                .iter()
                .map(|edition| format!("Installed {edition} of objectid."))
                .collect(),
            titled(row("Collection", "Documents", "Rows", "Tables"), counts),
            (self.changes > 0)
                .then(|| format!("Applied {}.", counted(self.changes, "change")))
                .into_iter()
                .collect(),
            titled("Repaired:".into(), repairs),
            titled("Not carried:".into(), notes(true)),
            titled("Notes:".into(), notes(false)),
            titled(
                "Not compared:".into(),
                self.uncompared.iter().map(|note| format!("  {}: {}", note.collection, note.text)),
            ),
            titled("Problems:".into(), problems),
            titled(
                format!("Differences, in {}:", counted(self.differing_documents, "document")),
                differences,
            ),
            (!self.next.is_empty()).then(|| self.next.clone()).into_iter().collect(),
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (place, section) in self.lines().iter().filter(|lines| !lines.is_empty()).enumerate() {
            f.write_str(if place > 0 { "\n" } else { "" })?;
            section.iter().try_for_each(|line| writeln!(f, "{}", printable(line.trim_end())))?;
        }
        Ok(())
    }
}

fn titled(title: String, lines: impl Iterator<Item = String>) -> Vec<String> {
    let all: Vec<_> = [title].into_iter().chain(lines).collect();
    if all.len() > 1 { all } else { Vec::new() }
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
