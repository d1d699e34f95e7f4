//! Where a value lies in a document.

use super::{Document, Value, lossy};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Keys from the outside in. As in MongoDB's queries, a path passes through arrays unmarked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Path(pub Vec<String>);

impl Path {
    /// The key under which a document gets its place in its file, if some there have no `_id`.
    pub const NUMBER: &str = "$number";

    pub fn of<K: AsRef<[u8]>>(keys: impl IntoIterator<Item = K>) -> Self {
        Self(keys.into_iter().map(|key| lossy(key.as_ref()).into_owned()).collect())
    }

    pub fn join(&self, inner: &Self) -> Self {
        Self([&*self.0, &inner.0].concat())
    }

    pub fn child(&self, key: &str) -> Self {
        self.join(&Self::of([key]))
    }

    pub fn starts_with(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// Does not enter arrays.
    pub fn find<'a>(&self, document: Document<'a>) -> Option<Value<'a>> {
        self.0.iter().try_fold(Value::Document(document), |value, key| value.document()?.get(key))
    }
}

/// With dots between the keys, and a key that would be misread as a JSON string.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spell = |key: &String| {
            if key.is_empty() || key.contains(needs_quotes) {
                serde_json::Value::from(key.as_str()).to_string()
            } else {
                key.clone()
            }
        };
        f.write_str(&self.0.iter().map(spell).collect::<Vec<_>>().join("."))
    }
}

fn needs_quotes(letter: char) -> bool {
    matches!(letter, '.' | '"') || letter.is_control()
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let malformed =
            || format!("{text:?} is no path: write a.b, or a.\"b.c\" for a key with a dot");
        let (mut keys, mut rest) = (Vec::new(), text.as_str());
        while !rest.is_empty() {
            if !keys.is_empty() {
                rest = rest.strip_prefix('.').ok_or_else(malformed)?;
            }
            let (key, len) = if rest.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                (strings.next().and_then(Result::ok), strings.byte_offset())
            } else {
                let len = rest.find(needs_quotes).unwrap_or(rest.len());
                ((len > 0).then(|| rest[..len].to_owned()), len)
            };
            keys.push(key.ok_or_else(malformed)?);
            rest = &rest[len..];
        }
        Ok(Self(keys))
    }
}
