//! What MongoDB stores but no table can, and its repair. All later steps see repaired documents.

use super::instant::{INFINITY, MINUS_INFINITY, TIMESTAMPTZ};
use super::{Builder, Document, Path, Value, lossy};
use foldhash::HashSet;
use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// Store U+FFFD for a NUL character
    Nul,
    /// Store U+FFFD for bytes that are not UTF-8
    Utf8,
    /// Store an infinity for a date beyond timestamptz
    Dates,
    /// Has no repair, since MongoDB reads the first value and most drivers the last.
    #[value(skip)]
    #[serde(skip)]
    RepeatedKey,
}

/// A copy of a document without its flaws, and where they were.
pub type Repaired = (Vec<u8>, Vec<(Path, Flaw)>);

/// `None` if it has no flaw.
pub fn repaired(document: Document) -> Option<Repaired> {
    if is_sound(document, false) {
        return None;
    }
    let mut repair = Repair::default();
    let bytes = repair.document(document, false);
    (!repair.found.is_empty()).then_some((bytes, repair.found))
}

/// The quick test that nearly all documents pass. It may refuse a sound one.
fn is_sound(document: Document, is_array: bool) -> bool {
    // A bit for each key. Only where two keys set the same bit are they compared.
    let (mut seen, mut collisions) = ([0u64; 16], 0);
    for (place, (key, value)) in document.fields().enumerate() {
        if !is_array {
            let bit = FixedState::default().hash_one(key) as usize % (64 * seen.len());
            if seen[bit / 64] & (1 << (bit % 64)) != 0 {
                collisions += 1;
                if collisions > 8 || document.fields().take(place).any(|(other, _)| other == key) {
                    return false;
                }
            }
            seen[bit / 64] |= 1 << (bit % 64);
        }
        let is_sound_value = match value {
            Value::String(text) | Value::Symbol(text) => is_sound_text(text),
            Value::Date(millis) => TIMESTAMPTZ.contains(&millis),
            Value::Document(inner) => is_sound(inner, false),
            Value::Array(inner) => is_sound(inner, true),
            Value::Regex { .. } | Value::Code(..) | Value::DbPointer(..) => false,
            _ => true,
        };
        if !is_sound_value || !is_array && !key.is_ascii() && !is_sound_text(key) {
            return false;
        }
    }
    true
}

#[inline]
fn is_sound_text(text: &[u8]) -> bool {
    // Eight bytes at a time. Less one, a NUL gets the high bit that all but ASCII have.
    const ONES: u64 = u64::MAX / 0xff;
    let marks = |chunk: &[u8; 8]| {
        u64::from_ne_bytes(*chunk).wrapping_sub(ONES) | u64::from_ne_bytes(*chunk)
    };
    let is_plain = match text.last_chunk() {
        Some(last) => {
            text.as_chunks().0.iter().fold(marks(last), |all, chunk| all | marks(chunk))
                & (ONES << 7)
                == 0
        }
        None => text.iter().all(|byte| *byte as i8 > 0),
    };
    is_plain || !text.contains(&0) && str::from_utf8(text).is_ok()
}

#[derive(Default)]
struct Repair {
    path: Path,
    found: Vec<(Path, Flaw)>,
}

impl Repair {
    fn document(&mut self, document: Document, is_array: bool) -> Vec<u8> {
        let mut out = Builder::default();
        let mut keys = HashSet::default();
        let start = out.open();
        for (key, value) in document.fields() {
            if is_array {
                self.value(&mut out, key, value);
                continue;
            }
            self.path.0.push(lossy(key).into_owned());
            let key = self.text(key);
            if keys.insert(key.clone()) {
                self.value(&mut out, &key, value);
            } else {
                self.note(Flaw::RepeatedKey);
            }
            self.path.0.pop();
        }
        out.close(start);
        out.bytes
    }

    fn value(&mut self, out: &mut Builder, key: &[u8], value: Value) {
        match value {
            Value::String(text) => out.push(key, Value::String(&self.text(text))),
            Value::Symbol(text) => out.push(key, Value::Symbol(&self.text(text))),
            Value::Date(millis) if !TIMESTAMPTZ.contains(&millis) => {
                self.note(Flaw::Dates);
                out.push(key, Value::Date(if millis > 0 { INFINITY } else { MINUS_INFINITY }));
            }
            Value::Document(inner) => {
                out.push(key, Value::Document(Document(&self.document(inner, false))));
            }
            Value::Array(inner) => {
                out.push(key, Value::Array(Document(&self.document(inner, true))));
            }
            Value::Regex { pattern, options } => {
                out.push(
                    key,
                    Value::Regex { pattern: &self.text(pattern), options: &self.text(options) },
                );
            }
            Value::Code(code, scope) => {
                let scope = scope.map(|scope| self.document(scope, false));
                out.push(key, Value::Code(&self.text(code), scope.as_deref().map(Document)));
            }
            Value::DbPointer(name, id) => out.push(key, Value::DbPointer(&self.text(name), id)),
            _ => out.push(key, value),
        }
    }

    fn text(&mut self, text: &[u8]) -> Vec<u8> {
        if text.contains(&0) {
            self.note(Flaw::Nul);
        }
        if str::from_utf8(text).is_err() {
            self.note(Flaw::Utf8);
        }
        lossy(text).replace('\0', "\u{fffd}").into_bytes()
    }

    fn note(&mut self, flaw: Flaw) {
        self.found.push((self.path.clone(), flaw));
    }
}
