//! Gathers what keeps documents from loading.

use super::Problem;
use super::remedies::{Context, Explanation, explain};
use crate::document::flaws::Flaw;
use crate::document::{DocumentId, Path};
use crate::plan::census::is_data;
use crate::rows::Cause;
use indexmap::IndexMap;

/// Beyond so many, further paths are counted together.
const MAX_PATHS: usize = 1000;

/// One collection's, each with its count of documents and one `_id`.
#[derive(Clone, Default)]
pub struct Faults(IndexMap<(Path, Cause), (u64, String)>);

impl Faults {
    pub fn add(&mut self, path: Path, cause: Cause, id: &DocumentId) {
        self.add_many(path, cause, 1, || id.to_string());
    }

    pub fn add_many(
        &mut self,
        mut path: Path,
        cause: Cause,
        count: u64,
        id: impl FnOnce() -> String,
    ) {
        for key in path.0.iter_mut().skip(1).filter(|key| is_data(key.as_bytes())) {
            *key = "*".into();
        }
        let mut key = (path, cause);
        if self.0.len() >= MAX_PATHS && !self.0.contains_key(&key) {
            key.0 = Path::of(["*"]);
        }
        self.0.entry(key).or_insert_with(|| (0, id())).0 += count;
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|(count, _)| count).sum()
    }

    /// Keeps those that only the whole collection shows.
    pub fn keep_repeated_ids(&mut self) {
        self.0.retain(|(_, cause), _| *cause == Cause::RepeatedId);
    }

    pub fn explain(self, collection: &str, context: Option<&Context>) -> Vec<Problem> {
        let mut problems = Vec::new();
        for ((path, cause), (count, id)) in self.0 {
            let Explanation { cause, remedy, sql } = explain(&path, cause, context);
            let (collection, path) = (collection.into(), path.to_string());
            problems.push(Problem { collection, path, cause, count, id, remedy, sql });
        }
        problems
    }
}

pub fn flaw_text(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Nul => "a NUL character",
        Flaw::Utf8 => "bytes that are not UTF-8",
        Flaw::Dates => "a date beyond timestamptz",
        Flaw::RepeatedKey => "a key that occurs twice",
    }
}
