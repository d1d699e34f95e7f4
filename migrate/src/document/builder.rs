//! Writes BSON.

use super::value::OLD_BINARY_SUBTYPE;
use super::{Document, Value, json};
use bson::spec::ElementType;
use std::fmt;

#[derive(Default)]
pub struct Builder {
    pub bytes: Vec<u8>,
}

impl Builder {
    /// Begins a top-level document. [`Self::close`] takes the result.
    pub fn open(&mut self) -> usize {
        self.bytes.extend_from_slice(&[0; 4]);
        self.bytes.len() - 4
    }

    pub fn open_document(&mut self, key: &[u8]) -> usize {
        self.field(ElementType::EmbeddedDocument, key, &[]);
        self.open()
    }

    pub fn open_array(&mut self, key: &[u8]) -> usize {
        self.field(ElementType::Array, key, &[]);
        self.open()
    }

    pub fn close(&mut self, start: usize) {
        self.bytes.push(0);
        self.set_length(start);
    }

    /// The document or array that was closed last, and opened at `start`.
    pub fn closed(&self, start: usize) -> Document<'_> {
        Document(&self.bytes[start..])
    }

    /// Of a builder that holds one field and no document around it.
    pub fn into_document(self) -> Vec<u8> {
        let mut outer = Self::default();
        let start = outer.open();
        outer.bytes.extend_from_slice(&self.bytes);
        outer.close(start);
        outer.bytes
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: Value) {
        use ElementType as Tag;
        match value {
            Value::Null => self.field(Tag::Null, key, &[]),
            Value::Undefined => self.field(Tag::Undefined, key, &[]),
            Value::Bool(value) => self.field(Tag::Boolean, key, &[value.into()]),
            Value::Int(value) => self.field(Tag::Int32, key, &value.to_le_bytes()),
            Value::Long(value) => self.field(Tag::Int64, key, &value.to_le_bytes()),
            Value::Double(value) => self.field(Tag::Double, key, &value.to_le_bytes()),
            Value::Decimal(bytes) => self.field(Tag::Decimal128, key, &bytes),
            Value::String(text) => self.string_field(Tag::String, key, text),
            Value::Symbol(text) => self.string_field(Tag::Symbol, key, text),
            Value::ObjectId(id) => self.field(Tag::ObjectId, key, &id),
            Value::Date(millis) => self.field(Tag::DateTime, key, &millis.to_le_bytes()),
            Value::Binary(subtype, data) => {
                let len = length(data.len());
                let repeated: &[u8] = if subtype == OLD_BINARY_SUBTYPE { &len } else { &[] };
                self.field(Tag::Binary, key, &length(repeated.len() + data.len()));
                self.extend([&[subtype], repeated, data]);
            }
            Value::Document(document) => self.field(Tag::EmbeddedDocument, key, document.0),
            Value::Array(array) => self.field(Tag::Array, key, array.0),
            Value::Timestamp(time) => self.field(Tag::Timestamp, key, &time.to_le_bytes()),
            Value::Regex { pattern, options } => {
                self.field(Tag::RegularExpression, key, pattern);
                self.extend([&[0], options, &[0]]);
            }
            Value::Code(code, None) => self.string_field(Tag::JavaScriptCode, key, code),
            Value::Code(code, Some(scope)) => {
                self.field(Tag::JavaScriptCodeWithScope, key, &[]);
                let start = self.open();
                self.extend([&length(code.len() + 1), code, &[0], scope.0]);
                self.set_length(start);
            }
            Value::DbPointer(collection, id) => {
                self.string_field(Tag::DbPointer, key, collection);
                self.extend([&id]);
            }
            Value::MinKey => self.field(Tag::MinKey, key, &[]),
            Value::MaxKey => self.field(Tag::MaxKey, key, &[]),
        }
    }

    #[inline(always)]
    fn field(&mut self, tag: ElementType, key: &[u8], payload: &[u8]) {
        self.extend([&[tag as u8], key, &[0], payload]);
    }

    #[inline(always)]
    fn string_field(&mut self, tag: ElementType, key: &[u8], text: &[u8]) {
        self.field(tag, key, &length(text.len() + 1));
        self.extend([text, &[0]]);
    }

    #[inline(always)]
    fn extend<const N: usize>(&mut self, parts: [&[u8]; N]) {
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
    }

    fn set_length(&mut self, start: usize) {
        let len = length(self.bytes.len() - start);
        self.bytes[start..][..4].copy_from_slice(&len);
    }
}

fn length(len: usize) -> [u8; 4] {
    (len as u32).to_le_bytes()
}

/// A document's `_id`, as the bytes of the document `{_id: …}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DocumentId(pub Vec<u8>);

impl DocumentId {
    pub fn new(value: Value) -> Self {
        let mut builder = Builder::default();
        builder.push(b"_id", value);
        Self(builder.into_document())
    }

    /// A document in a file may have none.
    pub fn of(document: Document) -> Self {
        let id = document.get("_id").or_else(|| document.get(super::Path::NUMBER));
        Self::new(id.unwrap_or(Value::Undefined))
    }

    pub fn value(&self) -> Value<'_> {
        Document(&self.0).values().next().unwrap_or(Value::Undefined)
    }
}

impl fmt::Display for DocumentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&json::shown(self.value()))
    }
}
