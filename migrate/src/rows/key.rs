//! From an `_id` to its rows' key, and back to every `_id` that has that key.

use super::column::{Column, JSONB_VERSION, Type};
use super::decode::Decoder;
use super::encode::encode;
use super::layout::Layout;
use super::numeric;
use crate::document::{Document, DocumentId, Kind, Value};
use crate::plan::census::Shape;

/// `None` if the column cannot take the value.
pub fn cell(column: &Column, value: Value) -> Option<Vec<u8>> {
    let mut cell = Vec::new();
    encode(&mut cell, column, value)
        .ok()
        .filter(|()| column.is_extended_json || !value.is_null())?;
    Some(cell)
}

/// Each key column's cell for a document.
pub fn cells(layout: &Layout, document: Document) -> Option<Vec<Vec<u8>>> {
    let columns = layout.key().iter().zip(layout.key_paths());
    columns.map(|(column, path)| cell(column, path.find(document)?)).collect()
}

/// Adds bytes that are the same for two cells that the server takes as equal.
pub fn push_identity(out: &mut Vec<u8>, column: &Column, cell: &[u8]) {
    super::column::with_length(out, |out| match column.base_type {
        Type::Numeric(_) => out.extend(numeric::read(cell).normalized().to_string().bytes()),
        Type::Jsonb => {
            let mut value: serde_json::Value =
                serde_json::from_slice(&cell[1..]).unwrap_or_default();
            value.sort_all_objects();
            out.push(JSONB_VERSION);
            out.extend(value.to_string().bytes());
        }
        _ => out.extend_from_slice(cell),
    });
}

pub fn identity<C: AsRef<[u8]>>(columns: &[Column], cells: impl IntoIterator<Item = C>) -> Vec<u8> {
    let mut out = Vec::new();
    for (column, cell) in columns.iter().zip(cells) {
        push_identity(&mut out, column, cell.as_ref());
    }
    out
}

/// Of an `_id` alone. `None` if its column cannot take it.
pub fn identity_of(layout: &Layout, id: Value) -> Option<Vec<u8>> {
    Some(identity(layout.key(), [cell(&layout.key()[0], id)?]))
}

/// The identity of the `_id`, from that of a whole key.
pub fn first_of(identity: &[u8]) -> &[u8] {
    let len = identity.first_chunk().map_or(0, |len| 4 + u32::from_be_bytes(*len) as usize);
    identity.get(..len).unwrap_or(identity)
}

/// The `_id` that the way back gives.
pub fn id(column: &Column, cell: &[u8], shape: &Shape) -> DocumentId {
    let mut decoder = Decoder::default();
    decoder.cell(b"_id", column, cell, shape);
    DocumentId(decoder.out.into_document())
}

fn id_of_kind(column: &Column, cell: &[u8], shape: &Shape, kind: Kind) -> DocumentId {
    match kind {
        Kind::Document => id(column, cell, shape),
        _ => id(column, cell, &Shape { kinds: vec![(kind, 1)], ..Shape::default() }),
    }
}

/// An `_id` for each kind that the collection's have: an id and its string, or 7 and "7".
pub fn spellings<'a>(
    column: &'a Column,
    cell: &'a [u8],
    shape: &'a Shape,
) -> impl Iterator<Item = DocumentId> + 'a {
    shape.present_kinds().map(move |kind| id_of_kind(column, cell, shape, kind))
}

/// Whether the `_id` is among its cell's [`spellings`]. If not, a change to another document with
/// the same cell could not find this one, and would delete its rows.
pub fn is_exact(column: &Column, cell: &[u8], value: Value, shape: &Shape) -> bool {
    match (&column.base_type, value) {
        // It was written after the census. Perhaps the table has no primary key yet.
        _ if shape.total() > 0 && shape.count_of(value.kind()) == 0 && value.kind().is_string() => {
            false
        }
        (Type::ObjectId { .. }, Value::ObjectId(_))
        | (Type::Integer { .. }, Value::Int(_) | Value::Long(_)) => true,
        (Type::Text { is_padded: false, .. }, Value::String(_)) => true,
        _ => id_of_kind(column, cell, shape, value.kind()).value().identity() == value.identity(),
    }
}
