//! Rows to documents: the way back, on which `verify` stands as well as `export`.

use super::column::integer;
use super::decode::{self, Decoder};
use super::layout::{Fields, Layout, Node};
use super::{jsonb, key};
use crate::document::{Builder, Document, Kind, Path, Value};
use crate::plan::census::Shape;
use foldhash::HashMap;

/// Rows of one table, with the layout's columns.
pub trait Cells {
    fn count(&self) -> usize;
    fn cell(&self, row: usize, column: usize) -> Option<&[u8]>;
}

/// A child row that no document has a place for.
pub struct Stray {
    pub table: usize,
    pub row: usize,
}

/// Each row's position, and its number among the table's rows.
type Siblings = Vec<(i64, usize)>;

pub struct Rebuilder<'a, C> {
    layout: &'a Layout,
    shape: &'a Shape,
    tables: &'a [C],
    /// For each table, the rows that are not used yet, by their parent.
    children: Vec<HashMap<Vec<u8>, Siblings>>,
    /// The key of the row in hand.
    key: Vec<u8>,
    decoder: Decoder,
    /// Rows whose position is not the next. They were used all the same.
    pub misplaced: Vec<Stray>,
}

impl<'a, C: Cells> Rebuilder<'a, C> {
    pub fn new(layout: &'a Layout, shape: &'a Shape, tables: &'a [C], cuts_times: bool) -> Self {
        let decoder = Decoder { times_cut: cuts_times.then_some(0), ..Decoder::default() };
        let children = vec![HashMap::default()];
        let mut this = Self {
            layout,
            shape,
            tables,
            children,
            key: Vec::new(),
            decoder,
            misplaced: Vec::new(),
        };
        for (place, (table, rows)) in layout.tables.iter().zip(tables).enumerate().skip(1) {
            let mut by_parent = HashMap::<Vec<u8>, Vec<_>>::default();
            for row in 0..rows.count() {
                this.set_key(place, row, table.key_len - 1);
                let child = (rows.cell(row, table.key_len - 1).map_or(0, integer), row);
                match by_parent.get_mut(&this.key) {
                    Some(siblings) => siblings.push(child),
                    None => drop(by_parent.insert(this.key.clone(), vec![child])),
                }
            }
            this.children.push(by_parent);
        }
        this
    }

    /// The identity of the key of the document that a row belongs to.
    pub fn document_key(&mut self, table: usize, row: usize) -> &[u8] {
        self.set_key(table, row, self.layout.key().len());
        &self.key
    }

    pub fn document(&mut self, row: usize) -> Document<'_> {
        self.document_key(0, row);
        self.decoder.out.bytes.clear();
        let start = self.decoder.out.open();
        if let Node::Fields(fields) = &self.layout.tables[0].root {
            let rest = self.rest(0, row, self.shape);
            let rest = rest.as_deref().map(|rest| {
                Document(rest).values().find_map(Value::document).unwrap_or(Document(rest))
            });
            self.fields((0, row), fields, self.shape, rest);
        }
        self.decoder.out.close(start);
        self.decoder.out.closed(start)
    }

    /// The child rows whose parent was not rebuilt.
    pub fn unused(&self) -> Vec<Stray> {
        let rows_of = |(table, by_parent): (usize, &HashMap<_, Siblings>)| {
            by_parent
                .values()
                .flatten()
                .map(|(_, row)| Stray { table, row: *row })
                .collect::<Vec<_>>()
        };
        self.children.iter().enumerate().flat_map(rows_of).collect()
    }

    pub fn times_cut(&self) -> u64 {
        self.decoder.times_cut.unwrap_or(0)
    }

    fn set_key(&mut self, table: usize, row: usize, len: usize) {
        self.key.clear();
        for place in 0..len {
            let cell = self.tables[table].cell(row, place);
            match (self.layout.key().get(place), cell) {
                (Some(column), Some(cell)) => key::push_identity(&mut self.key, column, cell),
                _ => self.key.extend_from_slice(&cell.map_or(0, integer).to_be_bytes()),
            }
        }
    }

    /// A document with the value of the row's `rest` column, under that column's name.
    fn rest(&self, table: usize, row: usize, shape: &Shape) -> Option<Vec<u8>> {
        let column = self.layout.tables[table].rest?;
        let mut out = Builder::default();
        let name = self.layout.tables[table].columns[column].name.as_bytes();
        jsonb::push(&mut out, name, &self.tables[table].cell(row, column)?[1..], shape, true);
        Some(out.into_document())
    }

    /// This and `value` return whether a cell or a row was behind what they wrote.
    fn fields(
        &mut self,
        row: (usize, usize),
        fields: &Fields,
        shape: &Shape,
        rest: Option<Document>,
    ) -> bool {
        let mut is_present = false;
        for (place, (key, node)) in fields.iter().enumerate() {
            let field = match shape.fields.get_index(place) {
                Some((same, field)) if same == key => field,
                _ => shape.field(key),
            };
            let before = self.decoder.out.bytes.len();
            let leftover = rest.and_then(|rest| rest.get(key));
            if self.value(row, key.as_bytes(), node, field, leftover) {
                is_present = true;
                continue;
            }
            // The rows do not say how it was absent, so it is as it was most often.
            let is_blank_possible = matches!(node, Node::Fields(_) | Node::Table(_));
            let blanks = if is_blank_possible { field.blanks } else { 0 };
            let nulls = field.count(Kind::is_null);
            let missing = shape.count_of(Kind::Document).saturating_sub(field.total());
            if blanks <= nulls.max(missing) {
                self.decoder.out.bytes.truncate(before);
                if nulls > missing
                    && shape.fields.contains_key(key)
                    && !matches!(node, Node::Ignored)
                {
                    self.decoder.out.push(key.as_bytes(), decode::null(field));
                }
            }
        }
        for (key, value) in rest.iter().flat_map(|rest| rest.fields()) {
            if str::from_utf8(key).is_ok_and(|key| !fields.contains_key(key)) {
                self.decoder.out.push(key, value);
                is_present = true;
            }
        }
        is_present
    }

    /// For an absent object or array, it writes a blank one.
    fn value(
        &mut self,
        (table, row): (usize, usize),
        key: &[u8],
        node: &Node,
        shape: &Shape,
        leftover: Option<Value>,
    ) -> bool {
        let before = self.decoder.out.bytes.len();
        let is_present = match node {
            Node::Ignored => false,
            Node::Column(place) => {
                let column = &self.layout.tables[table].columns[*place];
                let cell = self.tables[table].cell(row, *place);
                cell.map(|cell| self.decoder.cell(key, column, cell, shape)).is_some()
            }
            Node::Fields(fields) => {
                let start = self.decoder.out.open_document(key);
                let is_present =
                    self.fields((table, row), fields, shape, leftover.and_then(Value::document));
                self.decoder.out.close(start);
                is_present
            }
            Node::Table(child) => self.elements(key, *child, shape.element()),
        };
        if let Some(value) = leftover.filter(|_| !is_present) {
            self.decoder.out.bytes.truncate(before);
            self.decoder.out.push(key, value);
            return true;
        }
        is_present
    }

    fn elements(&mut self, key: &[u8], table: usize, shape: &Shape) -> bool {
        let mut rows = self.children[table].remove(&self.key).unwrap_or_default();
        rows.sort_unstable();
        let start = self.decoder.out.open_array(key);
        let parent_len = self.key.len();
        let node = &self.layout.tables[table].root;
        for (place, (position, row)) in (0..).zip(&rows) {
            if *position != place + 1 {
                self.misplaced.push(Stray { table, row: *row });
            }
            self.key.extend_from_slice(&position.to_be_bytes());
            let mut digits = itoa::Buffer::new();
            let before = self.decoder.out.bytes.len();
            let rest = self.rest(table, *row, shape);
            let key = digits.format(place).as_bytes();
            let rest = rest.as_deref().and_then(|rest| Document(rest).values().next());
            let is_blank =
                matches!(node, Node::Fields(_)) && shape.blanks >= shape.count(Kind::is_null);
            if !self.value((table, *row), key, node, shape, rest) && !is_blank {
                self.decoder.out.bytes.truncate(before);
                self.decoder.out.push(key, decode::null(shape));
            }
            self.key.truncate(parent_len);
        }
        self.decoder.out.close(start);
        !rows.is_empty()
    }

    /// Names a row by its array and its positions.
    pub fn describe(&self, stray: &Stray) -> (Path, String) {
        let table = &self.layout.tables[stray.table];
        let rows = &self.tables[stray.table];
        let positions = (self.layout.key().len()..table.key_len).map(|place| {
            let position =
                rows.cell(stray.row, place).map_or("NULL".into(), |cell| integer(cell).to_string());
            format!("{} {position}", table.columns[place].name)
        });
        (
            table.path.clone(),
            format!("a row of {} with {}", table.name, positions.collect::<Vec<_>>().join(", ")),
        )
    }
}
