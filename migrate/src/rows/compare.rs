//! Compares a source's document with the one that was rebuilt from its rows.

use super::column::{Column, DefaultValue, Type};
use super::decode::{Decoder, push_text_as};
use super::encode;
use super::layout::{Fields, Layout, Node};
use crate::document::{Builder, Document, Number, Path, Value, json, lossy};
use crate::plan::census::Shape;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// More would not help to find the cause.
const MAX_IN_DOCUMENT: usize = 20;

/// A path with arrays' subscripts, and the values there in the source and in the rows.
pub type Mismatch = (Path, Option<String>, Option<String>);

pub fn compare(layout: &Layout, source: Document, rebuilt: Document) -> Vec<Mismatch> {
    let mut comparison = Comparison { layout, path: Vec::new(), found: Vec::new() };
    comparison.node(
        0,
        &layout.tables[0].root,
        Some(Value::Document(source)),
        Some(Value::Document(rebuilt)),
    );
    comparison.found
}

struct Comparison<'a> {
    layout: &'a Layout,
    path: Vec<&'a [u8]>,
    found: Vec<Mismatch>,
}

type Pair<'a> = (Option<Value<'a>>, Option<Value<'a>>);

impl<'a> Comparison<'a> {
    fn node(
        &mut self,
        table: usize,
        node: &Node,
        source: Option<Value<'a>>,
        rebuilt: Option<Value<'a>>,
    ) {
        if source == rebuilt {
            return;
        }
        let a = source.filter(|value| !value.is_null());
        let b = rebuilt.filter(|value| !value.is_null());
        let blank_or = |value: Option<Value<'a>>| match (node, value) {
            (_, None) => Some(Document::EMPTY),
            (Node::Fields(_), Some(Value::Document(parts)))
            | (Node::Table(_), Some(Value::Array(parts))) => Some(parts),
            _ => None,
        };
        match (node, blank_or(a).zip(blank_or(b))) {
            (Node::Ignored, _) => {}
            (Node::Column(place), _) => {
                let column = &self.layout.tables[table].columns[*place];
                let is_default = |value| {
                    (source.is_none() || column.is_generated && a.is_none())
                        && is_default(column, value)
                };
                match (a, b) {
                    (Some(a), Some(b)) => self.cell(column, &column.base_type, a, b),
                    (None, value) if value.is_none_or(is_default) => {}
                    _ => self.differ(source, rebuilt),
                }
            }
            (Node::Fields(fields), Some((a, b))) => self.fields(table, fields, a, b),
            (Node::Table(child), Some((a, b))) => self.elements(a, b, |this, a, b| {
                this.node(*child, &this.layout.tables[*child].root, Some(a), Some(b));
            }),
            _ => self.leftover((a, b)),
        }
    }

    fn fields(
        &mut self,
        table: usize,
        fields: &Fields,
        source: Document<'a>,
        rebuilt: Document<'a>,
    ) {
        self.members(source, rebuilt, |this, key, (a, b)| match fields.get(&*lossy(key)) {
            Some(node) => this.node(table, node, a, b),
            None => this
                .leftover((a.filter(|value| !value.is_null()), b.filter(|value| !value.is_null()))),
        });
    }

    /// A value that has no column of its own, and may be in `rest`.
    fn leftover(&mut self, pair: Pair<'a>) {
        match pair {
            (Some(a), Some(b)) => self.json(a, b, false),
            (None, None) => {}
            (a, b) => self.differ(a, b),
        }
    }

    fn cell(&mut self, column: &Column, base: &Type, a: Value<'a>, b: Value<'a>) {
        match (base, a, b) {
            _ if is_same_scalar(a, b) => {}
            _ if column.is_extended_json => self.differ(Some(a), Some(b)),
            (Type::Json | Type::Jsonb, _, _) => self.json(a, b, *base == Type::Json),
            (Type::Array(element, _), Value::Array(a), Value::Array(b)) => {
                self.elements(a, b, |this, a, b| this.cell(column, element, a, b));
            }
            (_, Value::Document(_), Value::Document(_)) => self.json(a, b, false),
            // A string has many spellings of what its column prints in one.
            (_, Value::String(_) | Value::Symbol(_), _) => {
                let cell = |value| {
                    let mut cell = Vec::new();
                    encode::scalar(&mut cell, column, base, value).ok().map(|()| cell)
                };
                let is_same = match base {
                    Type::Numeric(_) => cell(a).zip(cell(b)).is_some_and(|(a, b)| {
                        super::numeric::read(&a).equals(&super::numeric::read(&b))
                    }),
                    _ => cell(a).is_some() && cell(a) == cell(b),
                };
                if !is_same {
                    self.differ(Some(a), Some(b));
                }
            }
            _ if is_stored_as(a, b) => {}
            _ => self.differ(Some(a), Some(b)),
        }
    }

    fn json(&mut self, a: Value<'a>, b: Value<'a>, is_ordered: bool) {
        let is_string = |value: Value| json::text(value, json::Style::Plain).starts_with('"');
        match (a, b) {
            _ if is_same_scalar(a, b) => {}
            (Value::Array(a), Value::Array(b)) => {
                self.elements(a, b, |this, a, b| this.json(a, b, is_ordered));
            }
            (Value::Document(x), Value::Document(y))
            | (Value::Code(_, Some(x)), Value::Code(_, Some(y))) => {
                let keys = |document: Document<'a>| document.fields().map(|(key, _)| key);
                let is_other_code =
                    matches!((a, b), (Value::Code(a, _), Value::Code(b, _)) if a != b);
                if is_other_code || is_ordered && !keys(x).eq(keys(y)) {
                    return self.differ(Some(a), Some(b));
                }
                self.members(x, y, |this, _, pair| match pair {
                    (Some(a), Some(b)) => this.json(a, b, is_ordered),
                    (a, b) => this.differ(a, b),
                });
            }
            (Value::Document(object), other)
                if crate::document::extended_json::special(object) == Some(other) => {}
            _ if is_string(a) && is_string(b) && is_stored_as(a, b) => {}
            _ => self.differ(Some(a), Some(b)),
        }
    }

    fn members(
        &mut self,
        a: Document<'a>,
        b: Document<'a>,
        mut each: impl FnMut(&mut Self, &'a [u8], Pair<'a>),
    ) {
        let mut visit = |key, pair: Pair<'a>| {
            if pair.0 != pair.1 {
                self.path.push(key);
                each(self, key, pair);
                self.path.pop();
            }
        };
        // Only the keys after the first that is out of order need a table.
        let mut waiting = IndexMap::<&[u8], Pair, RandomState>::default();
        let (mut a, mut b) = (a.fields(), b.fields());
        loop {
            match (a.next(), b.next()) {
                (None, None) => break,
                (Some((key, a)), Some((same, b))) if key == same => visit(key, (Some(a), Some(b))),
                (a, b) => {
                    if let Some((key, value)) = a {
                        waiting.entry(key).or_default().0 = Some(value);
                    }
                    if let Some((key, value)) = b {
                        waiting.entry(key).or_default().1 = Some(value);
                    }
                }
            }
        }
        for (key, pair) in waiting {
            visit(key, pair);
        }
    }

    /// An element is in its place or is a difference, even if it is null.
    fn elements(
        &mut self,
        a: Document<'a>,
        b: Document<'a>,
        mut each: impl FnMut(&mut Self, Value<'a>, Value<'a>),
    ) {
        let (mut a, mut b) = (a.fields(), b.fields());
        loop {
            let (a, b) = (a.next(), b.next());
            let Some((subscript, _)) = a.or(b) else { return };
            self.path.push(subscript);
            match (a.map(|(_, value)| value), b.map(|(_, value)| value)) {
                (Some(a), Some(b)) => each(self, a, b),
                (a, b) => self.differ(a, b),
            }
            self.path.pop();
        }
    }

    fn differ(&mut self, source: Option<Value>, rebuilt: Option<Value>) {
        if self.found.len() < MAX_IN_DOCUMENT {
            self.found.push((
                Path::of(&self.path),
                source.map(json::shown),
                rebuilt.map(json::shown),
            ));
        }
    }
}

fn is_same_scalar(source: Value, rebuilt: Value) -> bool {
    match (source, rebuilt) {
        _ if source == rebuilt || source.is_null() && rebuilt.is_null() => true,
        (Value::Binary(_, a), Value::Binary(_, b)) => a == b,
        (Value::String(a) | Value::Symbol(a), Value::String(b) | Value::Symbol(b)) => a == b,
        _ => Number::of(source).zip(Number::of(rebuilt)).is_some_and(|(a, b)| {
            a.equals(&b)
                || match (source, rebuilt) {
                    (Value::Double(_), Value::Double(_)) | (Value::Long(_), _) => false,
                    // A double is stored as the digits that name it, or as its value.
                    (Value::Double(double), _) => b.named_double() == Some(double),
                    (_, Value::Double(double)) => a.named_double() == Some(double),
                    _ => false,
                }
        }),
    }
}

/// Whether the rebuilt value's string reads as the source's value. It goes by the way back alone,
/// so that a fault in writing that string cannot hide.
fn is_stored_as(source: Value, rebuilt: Value) -> bool {
    let mut out = Builder::default();
    json::as_string(rebuilt)
        .is_some_and(|text| push_text_as(&mut out, b"", text.as_bytes(), source.kind()))
        && Document(&out.into_document()).values().all(|read| is_same_scalar(source, read))
}

/// Whether a missing key could have given the value.
fn is_default(column: &Column, value: Value) -> bool {
    let DefaultValue::Constant(cell) = &column.default else {
        return column.default == DefaultValue::Varies;
    };
    let mut decoder = Decoder::default();
    decoder.cell(b"", column, cell, Shape::unseen());
    let document = decoder.out.into_document();
    let layout = Layout::default();
    let mut comparison = Comparison { layout: &layout, path: Vec::new(), found: Vec::new() };
    for default in Document(&document).values() {
        comparison.cell(column, &column.base_type, default, value);
    }
    comparison.found.is_empty()
}
