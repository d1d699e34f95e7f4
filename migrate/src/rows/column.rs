//! A column of the target, as far as conversions need to know it.

use crate::plan::mapping::DbRef;

/// From 1970 to PostgreSQL's epoch, 2000.
pub const EPOCH_MICROS: i128 = 946_684_800_000_000;
pub const JSONB_VERSION: u8 = 1;

/// A type without its domains.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// The plain SQL edition's is text.
    ObjectId {
        is_text: bool,
    },
    Text {
        limit: Option<usize>,
        is_padded: bool,
    },
    Integer {
        bytes: usize,
    },
    /// With its precision and scale.
    Numeric(Option<(i32, i32)>),
    Double,
    Real,
    Bool,
    Bytea,
    Uuid,
    /// `step` is the finest difference that it keeps, in microseconds.
    Timestamp {
        has_zone: bool,
        step: i64,
    },
    Date,
    Time {
        step: i64,
    },
    Enum(Vec<String>),
    Json,
    Jsonb,
    /// Any other. It travels as text, and the server checks that it prints that text back.
    Other,
    /// With the OID of its elements' type.
    Array(Box<Type>, u32),
}

/// What a missing key gives.
#[derive(Clone, PartialEq)]
pub enum DefaultValue {
    Null,
    Constant(Vec<u8>),
    Varies,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// As it was declared.
    pub type_name: String,
    pub base_type: Type,
    pub base_type_name: String,
    pub base_oid: u32,
    /// The OID of an array of the base type.
    pub array_oid: u32,
    pub default: DefaultValue,
    pub is_generated: bool,
    pub is_required: bool,
    /// Its `=` takes different strings as equal.
    pub ignores_case: bool,
    pub is_extended_json: bool,
    pub dbref: Option<DbRef>,
}

impl Type {
    /// Of an array's elements, or else itself.
    pub fn scalar(&self) -> &Self {
        if let Self::Array(element, _) = self { element } else { self }
    }
}

/// Writes a cell with its length in front, as rows and arrays hold it.
#[inline]
pub fn with_length<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let start = out.len();
    out.extend_from_slice(&NULL);
    let result = write(out);
    let len = (out.len() - start - NULL.len()) as i32;
    out[start..][..NULL.len()].copy_from_slice(&len.to_be_bytes());
    result
}

pub const NULL: [u8; 4] = (-1i32).to_be_bytes();

pub fn write_array_header(out: &mut Vec<u8>, element_oid: u32, len: usize) {
    // The dimensions, a flag that the server ignores, the type, and the length and first subscript.
    for word in [1, 0, element_oid, len as u32, 1] {
        out.extend_from_slice(&word.to_be_bytes());
    }
}

/// The bytes at the start of a cell whose type says that it has them.
pub fn take<const N: usize>(cell: &mut &[u8]) -> [u8; N] {
    let (first, rest) = cell.split_first_chunk().expect("the server sends whole values");
    *cell = rest;
    *first
}

/// A `smallint`, an `integer` or a `bigint`.
pub fn integer(cell: &[u8]) -> i64 {
    let sign = if cell.first().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
    cell.iter().fold(sign, |sum, byte| sum << 8 | i64::from(*byte))
}
