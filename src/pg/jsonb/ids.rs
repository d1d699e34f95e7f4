//! The casts from JSON to an id or an array of ids, and the function for the way back.

use super::reference::{self, Refusal};
use super::value::{Json, JsonText, Jsonb};
use crate::id::{ObjectId, text};
use crate::pg::fmgr::{Call, Error, Result};
use crate::pg::io::syntax_error;
use crate::pg::memory::{PgVec, joined};
use pgrx::PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE;
use pgrx::pg_sys::{self, Datum};

sql_functions! {
    fn objectid_from_jsonb(document: Jsonb) -> Result<Option<ObjectId>> {
        cast_to_id(document.root(), "jsonb")
    }

    fn objectid_from_json(document: JsonText) -> Result<Option<ObjectId>> {
        cast_to_id(document.0.root(), "json")
    }

    fn objectid_array_from_jsonb(document: Jsonb, call: Call) -> Result<Option<Datum>> {
        cast_to_array(document.root(), "jsonb", &call)
    }

    fn objectid_array_from_json(document: JsonText, call: Call) -> Result<Option<Datum>> {
        cast_to_array(document.0.root(), "json", &call)
    }

    /// Leakproof: nothing here builds a message, or hands the value's text to the server.
    fn objectid_try_parse_jsonb(document: Jsonb) -> Option<ObjectId> {
        let json = document.root();
        reference::id(reference::dbref_id(json).unwrap_or(json)).unwrap_or(None)
    }

    fn objectid_to_ejson(id: &ObjectId) -> Datum {
        let json = joined(&[br#"{"$oid":""#, &text::to_hex(id), b"\"}\0"]);
        // SAFETY: `jsonb_in` takes one terminated string, and does not keep it.
        unsafe { call!(jsonb_in(json.as_ptr())) }
    }
}

/// `source` names the SQL type that the value came as, for an error.
fn cast_to_id(json: Json, source: &str) -> Result<Option<ObjectId>> {
    let read = |json| reference::id(json).map_err(|refusal| error(refusal, json, source));
    match reference::dbref_id(json) {
        Some(id) => read(id).map_err(|error| error.detail("This is the \"$id\" of a DBRef.")),
        None => read(json),
    }
}

fn cast_to_array(json: Json, source: &str, call: &Call) -> Result<Option<Datum>> {
    let array = match json {
        Json::Null => return Ok(None),
        Json::Array(array) => array,
        _ => {
            return Err(
                cannot_cast(json, source, "objectid[]").detail("Expected an array or null.")
            );
        }
    };
    let mut ids = PgVec::with_capacity(array.len());
    for (element, number) in array.values().zip(1..) {
        let in_element = |error: Error| error.detail(text!("This is array element {number}."));
        ids.push(cast_to_id(element, source).map_err(in_element)?);
    }
    Ok(Some(sql_array(&ids, call)))
}

#[cold]
fn error(refusal: Refusal, json: Json, source: &str) -> Error {
    let error = cannot_cast(json, source, "objectid");
    match refusal {
        Refusal::Text { found, cause } => syntax_error(found, cause),
        Refusal::OtherKeys => error.detail("The object has other keys beside \"$oid\"."),
        Refusal::OidIsNoString => error.detail("The value of \"$oid\" is not a string."),
        Refusal::NoOid => error.detail("Expected the key \"$oid\", or \"$ref\" and \"$id\"."),
        Refusal::Array => error.hint(c"A flat array of ids casts to objectid[]."),
        Refusal::NumberOrBoolean => {
            error.detail("Expected {\"$oid\": ...}, a string, a DBRef or null.")
        }
    }
}

fn cannot_cast(json: Json, source: &str, target: &str) -> Error {
    let message = text!("cannot cast {source} {} to type {target}", json.kind());
    Error::new(ERRCODE_INVALID_PARAMETER_VALUE, message)
}

fn sql_array(ids: &[Option<ObjectId>], call: &Call) -> Datum {
    let datum =
        |id: &Option<ObjectId>| id.as_ref().map_or(Datum::null(), |id| id.0.as_ptr().into());
    let mut values: PgVec<Datum> = ids.iter().map(datum).collect();
    let mut nulls: PgVec<bool> = ids.iter().map(Option::is_none).collect();
    // SAFETY: the function returns `objectid[]`, and both vectors have the one dimension's length.
    unsafe {
        let array_type = pg!(get_func_rettype((*(*call.info()).flinfo).fn_oid));
        pg!(construct_md_array(
            values.as_mut_ptr(),
            nulls.as_mut_ptr(),
            1,
            &mut (ids.len() as i32),
            &mut 1,
            pg!(get_element_type(array_type)),
            ObjectId::LEN as i32,
            false,
            pg_sys::TYPALIGN_CHAR as _,
        ))
        .into()
    }
}
