//! What a document's flaws come to, given the repairs that the user has allowed.

use super::Cause;
use crate::document::flaws::{self, Flaw};
use crate::document::{Document, Path};

#[derive(Default)]
pub struct Repair {
    /// The document without its flaws, if it had any.
    bytes: Option<Vec<u8>>,
    pub made: Vec<Flaw>,
    /// The flaws that were not to be repaired, each once for its path.
    pub faults: Vec<(Path, Cause)>,
}

impl Repair {
    /// A flaw at one of the `ignored` paths does not count.
    pub fn of(document: Document, allowed: &[Flaw], ignored: &[Path]) -> Self {
        let Some((bytes, found)) = flaws::repaired(document) else { return Self::default() };
        let mut made = Vec::new();
        let mut faults = indexmap::IndexSet::new();
        for (path, flaw) in found {
            if ignored.iter().any(|outer| path.starts_with(outer)) {
                continue;
            }
            if path.0.first().is_some_and(|key| key == "_id") && flaw != Flaw::RepeatedKey {
                faults.insert((path, Cause::FlawInKey(flaw)));
            } else if allowed.contains(&flaw) {
                made.push(flaw);
            } else {
                faults.insert((path, Cause::Flaw(flaw)));
            }
        }
        Self { bytes: Some(bytes), made, faults: faults.into_iter().collect() }
    }

    pub fn document<'a>(&'a self, original: Document<'a>) -> Document<'a> {
        self.bytes.as_deref().map_or(original, Document)
    }
}
