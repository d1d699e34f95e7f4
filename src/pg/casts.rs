//! Conversions from strings, and to and from `bytea` and `uuid`.

use super::fmgr::{Error, Result, Uuid};
use super::io::{parse, quoted};
use super::memory::joined;
use crate::id::{ObjectId, Padding};
use pgrx::PgSqlErrorCode::*;

sql_functions! {
    fn objectid_from_text(input: &[u8]) -> Result<ObjectId> {
        parse(input)
    }

    fn objectid_from_bytea(bytes: &[u8]) -> Result<ObjectId> {
        bytes.try_into().map(ObjectId).map_err(|_| {
            Error::new(ERRCODE_INVALID_BINARY_REPRESENTATION, "cannot cast bytea to type objectid")
                .detail(text!("Expected 12 bytes, but found {}.", bytes.len()))
        })
    }

    fn objectid_to_uuid(id: &ObjectId, pad: &[u8]) -> Result<Uuid> {
        padding(pad).map(|padding| Uuid(id.to_uuid(padding)))
    }

    fn objectid_from_uuid(uuid: Uuid, pad: &[u8]) -> Result<ObjectId> {
        let padding = padding(pad)?;
        ObjectId::from_uuid(uuid.0, padding).ok_or_else(|| {
            let (side, other, advice) = match padding {
                Padding::Left => ("first", Padding::Right, c"Its padding is on the right: pass pad => 'right'."),
                Padding::Right => ("last", Padding::Left, c"Its padding is on the left: pass pad => 'left'."),
            };
            let message = text!("uuid {} does not hold an objectid", uuid::Uuid::from_bytes(uuid.0));
            Error::new(ERRCODE_INVALID_PARAMETER_VALUE, message)
                .detail(text!("Its {side} four bytes are not zero."))
                .hint(ObjectId::from_uuid(uuid.0, other).map(|_| advice))
        })
    }
}

fn padding(name: &[u8]) -> Result<Padding> {
    match name.trim_ascii() {
        name if name.eq_ignore_ascii_case(b"left") => Ok(Padding::Left),
        name if name.eq_ignore_ascii_case(b"right") => Ok(Padding::Right),
        _ => {
            let message = joined(&[b"invalid padding side: ", &quoted(name)]);
            Err(Error::new(ERRCODE_INVALID_PARAMETER_VALUE, message)
                .hint(c"Use 'left' or 'right'."))
        }
    }
}
