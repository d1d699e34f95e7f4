//! Documents to rows.

use super::column::{DefaultValue, JSONB_VERSION, NULL, Type, with_length};
use super::encode::encode;
use super::layout::{self, Fields, Layout, Node, Table};
use super::repair::Repair;
use super::{Cause, key};
use crate::document::flaws::Flaw;
use crate::document::json::{self, Style};
use crate::document::{Builder, Document, Kind, Path, Value};
use crate::plan::census::Shape;
use std::ops::Range;

#[derive(Default)]
pub struct Rows {
    /// For each table, its rows by the columns that they leave to the server.
    pub tables: Vec<Vec<(Vec<usize>, Vec<u8>)>>,
    pub count: u64,
    pub repairs: Vec<Flaw>,
    /// If there are any, the rows are incomplete.
    pub faults: Vec<Fault>,
}

pub struct Fault {
    /// Its place among the documents.
    pub document: usize,
    pub path: Path,
    pub cause: Cause,
}

pub fn split(layout: &Layout, shape: &Shape, documents: &[Document]) -> Rows {
    let rows = Rows { tables: vec![Vec::new(); layout.tables.len()], ..Rows::default() };
    let mut splitter = Splitter {
        layout,
        shape,
        rows,
        document: 0,
        bytes: Vec::new(),
        cells: Vec::new(),
        key: Vec::new(),
    };
    for (place, document) in documents.iter().enumerate() {
        splitter.document = place;
        let mut repair = Repair::of(*document, &layout.repairs, &layout.ignored);
        splitter.rows.repairs.append(&mut repair.made);
        for (path, cause) in repair.faults.drain(..) {
            splitter.fault(path, cause);
        }
        splitter.key.clear();
        splitter.row(0, Value::Document(repair.document(*document)));
    }
    splitter.rows
}

struct Splitter<'a> {
    layout: &'a Layout,
    shape: &'a Shape,
    rows: Rows,
    document: usize,
    /// The cells of the row in hand, each with its length. A missing key's range is empty.
    bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// The key of the row in hand: the document's cells, and then positions.
    key: Vec<KeyPart>,
}

enum KeyPart {
    Cell(Vec<u8>),
    Position(i64),
}

/// The keys on the way to a value. It becomes a [`Path`] only for a fault.
struct Trail<'a>(Option<(&'a Trail<'a>, &'a [u8])>);

impl Trail<'_> {
    fn path(&self, table: &Table) -> Path {
        self.0.map_or_else(
            || table.path.clone(),
            |(outer, key)| outer.path(table).join(&Path::of([key])),
        )
    }
}

/// What a row's walk leaves for after it.
#[derive(Default)]
struct Later<'v> {
    arrays: Vec<(usize, Document<'v>)>,
    rest: Builder,
}

impl Splitter<'_> {
    fn row(&mut self, place: usize, value: Value) {
        let table = &self.layout.tables[place];
        let mut later = Later::default();
        self.bytes.clear();
        self.cells.clear();
        self.cells.resize(table.columns.len(), 0..0);
        self.inherit_key(place);
        match (&table.root, value) {
            (Node::Fields(fields), Value::Document(document)) => {
                self.fields(place, fields, document, &Trail(None), &mut later);
            }
            (Node::Fields(_), _) if !value.is_null() => match table.rest {
                Some(column) => self.cell(place, column, value, &Trail(None)),
                None => self
                    .fault(table.path.clone(), Cause::NoParts { table: place, kind: value.kind() }),
            },
            (node, _) => self.value(place, node, value, &Trail(None), &mut later),
        }
        if let Some(column) = table.rest.filter(|_| !later.rest.bytes.is_empty()) {
            let start = self.bytes.len();
            let rest = later.rest.into_document();
            with_length(&mut self.bytes, |out| {
                out.push(JSONB_VERSION);
                json::write(out, Value::Document(Document(&rest)), Style::Plain);
            });
            self.cells[column] = start..self.bytes.len();
        }
        self.emit(place);
        if place == 0 && !later.arrays.is_empty() {
            let cells = self.cells[..table.key_len].iter();
            self.key.extend(cells.map(|range| KeyPart::Cell(self.bytes[range.clone()].to_vec())));
        }
        for (child, array) in later.arrays {
            for (position, element) in (1..).zip(array.values()) {
                self.key.push(KeyPart::Position(position));
                self.row(child, element);
                self.key.pop();
            }
        }
    }

    fn inherit_key(&mut self, place: usize) {
        let columns = &self.layout.tables[place].columns;
        for (column, target) in columns.iter().enumerate().take(self.key.len()) {
            let start = self.bytes.len();
            match &self.key[column] {
                KeyPart::Cell(cell) => self.bytes.extend_from_slice(cell),
                &KeyPart::Position(position) => {
                    let cell = with_length(&mut self.bytes, |out| {
                        encode(out, target, Value::Long(position))
                    });
                    if let Err((kind, needs)) = cell {
                        self.fault(
                            self.layout.tables[place].path.clone(),
                            Cause::Misfit { table: place, column, kind, needs },
                        );
                    }
                }
            }
            self.cells[column] = start..self.bytes.len();
        }
    }

    fn fields<'v>(
        &mut self,
        table: usize,
        fields: &Fields,
        document: Document<'v>,
        trail: &Trail,
        later: &mut Later<'v>,
    ) {
        let mut next = 0;
        for (key, value) in document.fields() {
            let trail = Trail(Some((trail, key)));
            match layout::find(fields, key, &mut next) {
                Some(node) => self.value(table, node, value, &trail, later),
                None => self.leftover(table, value, &trail, later, Cause::NoColumn { table }),
            }
        }
    }

    #[inline]
    fn value<'v>(
        &mut self,
        table: usize,
        node: &Node,
        value: Value<'v>,
        trail: &Trail,
        later: &mut Later<'v>,
    ) {
        match (node, value) {
            (Node::Column(column), _) => self.cell(table, *column, value, trail),
            (Node::Ignored, _) | (_, Value::Null | Value::Undefined) => {}
            (Node::Table(child), Value::Array(array)) => later.arrays.push((*child, array)),
            (Node::Fields(fields), Value::Document(document)) => {
                match (self.layout.tables[table].rest, trail.0) {
                    (Some(_), Some((_, key))) => {
                        let before = later.rest.bytes.len();
                        let start = later.rest.open_document(key);
                        self.fields(table, fields, document, trail, later);
                        later.rest.close(start);
                        if later.rest.closed(start) == Document::EMPTY {
                            later.rest.bytes.truncate(before);
                        }
                    }
                    _ => self.fields(table, fields, document, trail, later),
                }
            }
            _ => self.leftover(
                table,
                value,
                trail,
                later,
                Cause::NoParts { table, kind: value.kind() },
            ),
        }
    }

    #[inline]
    fn cell(&mut self, place: usize, column: usize, value: Value, trail: &Trail) {
        let table = &self.layout.tables[place];
        let start = self.bytes.len();
        let target = &table.columns[column];
        let is_key = place == 0 && column < table.key_len;
        if target.is_generated {
            return;
        } else if value.is_null() && !(is_key && target.is_extended_json) {
            self.bytes.extend_from_slice(&NULL);
        } else if let Err((kind, needs)) =
            with_length(&mut self.bytes, |out| encode(out, target, value))
        {
            let is_element =
                matches!((&target.base_type, value.kind()), (Type::Array(..), Kind::Array));
            let needs = if is_element && needs.is_empty() { "elements of its type" } else { needs };
            self.fault(trail.path(table), Cause::Misfit { table: place, column, kind, needs });
        } else if is_key
            && column == 0
            && !key::is_exact(
                target,
                &self.bytes[start + NULL.len()..],
                value,
                self.shape.field("_id"),
            )
        {
            self.fault(trail.path(table), Cause::InexactKey(value.kind()));
        }
        self.cells[column] = start..self.bytes.len();
    }

    fn leftover(
        &mut self,
        table: usize,
        value: Value,
        trail: &Trail,
        later: &mut Later,
        cause: Cause,
    ) {
        match (self.layout.tables[table].rest, trail.0) {
            (Some(_), Some((_, key))) => later.rest.push(key, value),
            _ if value.is_null() => {}
            _ => self.fault(trail.path(&self.layout.tables[table]), cause),
        }
    }

    fn emit(&mut self, place: usize) {
        let table = &self.layout.tables[place];
        let mut omitted = Vec::new();
        for (column, target) in table.columns.iter().enumerate() {
            let cell = &self.bytes[self.cells[column].clone()];
            let is_key = column < table.key_len;
            if target.is_generated
                || cell.is_empty() && target.default != DefaultValue::Null && !is_key
            {
                omitted.push(column);
            } else if (target.is_required || is_key && place == 0)
                && (cell.is_empty() || cell == NULL)
                && let Some(path) = &table.paths[column]
            {
                self.fault(table.path.join(path), Cause::Null { table: place, column });
            }
        }
        let count = (table.columns.len() - omitted.len()) as u16;
        let groups = &mut self.rows.tables[place];
        let group = groups.iter().position(|(other, _)| *other == omitted).unwrap_or_else(|| {
            groups.push((omitted, Vec::new()));
            groups.len() - 1
        });
        let (omitted, out) = &mut groups[group];
        out.extend_from_slice(&count.to_be_bytes());
        for (_, cell) in
            self.cells.iter().enumerate().filter(|(column, _)| !omitted.contains(column))
        {
            out.extend_from_slice(if cell.is_empty() { &NULL } else { &self.bytes[cell.clone()] });
        }
        self.rows.count += 1;
    }

    #[cold]
    fn fault(&mut self, path: Path, cause: Cause) {
        // A long array would repeat its fault for each element.
        let mut recent = self
            .rows
            .faults
            .iter()
            .rev()
            .take(100)
            .take_while(|fault| fault.document == self.document);
        if !recent.any(|fault| fault.path == path && fault.cause == cause) {
            self.rows.faults.push(Fault { document: self.document, path, cause });
        }
    }
}
