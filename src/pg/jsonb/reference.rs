//! Which JSON values stand for an id. The casts and `objectid_try_parse` share these rules.

use super::value::Json;
use crate::id::ObjectId;
use crate::id::text::{self, ParseError};

/// Why a value is no id.
pub enum Refusal<'a> {
    Text { found: &'a [u8], cause: ParseError },
    OtherKeys,
    OidIsNoString,
    NoOid,
    Array,
    NumberOrBoolean,
}

/// The `$id` of a DBRef, or `None` for any other value.
pub fn dbref_id(json: Json) -> Option<Json> {
    let Json::Object(object) = json else { return None };
    object.get("$ref").and_then(|_| object.get("$id"))
}

/// From a string or `{"$oid": ...}`. JSON's null gives `None`.
pub fn id(json: Json) -> Result<Option<ObjectId>, Refusal> {
    let found = match json {
        Json::Null => return Ok(None),
        Json::String(text) => text,
        Json::Object(object) => match object.get("$oid") {
            Some(Json::String(text)) if object.len() == 1 => text,
            Some(Json::String(_)) => return Err(Refusal::OtherKeys),
            Some(_) => return Err(Refusal::OidIsNoString),
            None => return Err(Refusal::NoOid),
        },
        Json::Array(_) => return Err(Refusal::Array),
        Json::Number(_) | Json::Boolean(_) => return Err(Refusal::NumberOrBoolean),
    };
    text::parse(found).map(Some).map_err(|cause| Refusal::Text { found, cause })
}
