//! Ids in MongoDB's Extended JSON.

mod value;

use super::fmgr::{Call, Error, Result};
use super::io::parse;
use crate::id::{ObjectId, text};
use pgrx::PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE;
use pgrx::pg_sys::{self, Datum};
use value::{Json, Jsonb};

sql_functions! {
    fn objectid_from_jsonb(document: Jsonb) -> Result<Option<ObjectId>> {
        reference(document.root())
    }

    fn objectid_array_from_jsonb(document: Jsonb, call: Call) -> Result<Option<Datum>> {
        let array = match document.root() {
            Json::Null => return Ok(None),
            Json::Array(array) => array,
            other => return Err(cannot_cast(&other, "objectid[]").detail("Expected an array or null.")),
        };
        let ids = array.elements().zip(1..).map(|(element, number)| {
            pgrx::check_for_interrupts!();
            reference(element).map_err(|error| error.detail(format!("This is array element {number}.")))
        });
        Ok(Some(sql_array(&ids.collect::<Result<Vec<_>>>()?, &call)))
    }

    fn objectid_to_ejson(id: &ObjectId) -> Option<Datum> {
        let json = [br#"{"$oid":""#, &text::to_hex(id)[..], b"\"}\0"].concat();
        // SAFETY: `jsonb_in` takes one terminated string, and does not keep it.
        unsafe { pgrx::direct_function_call_as_datum(pg_sys::jsonb_in, &[Some(json.as_ptr().into())]) }
    }
}

/// An id, or the id inside a DBRef.
fn reference(json: Json) -> Result<Option<ObjectId>> {
    if let Json::Object(object) = json
        && let (Some(_), Some(target)) = (object.get("$ref"), object.get("$id"))
    {
        return id(target).map_err(|error| error.detail("This is the \"$id\" of a DBRef."));
    }
    id(json)
}

fn id(json: Json) -> Result<Option<ObjectId>> {
    let refusal = || cannot_cast(&json, "objectid");
    match json {
        Json::Null => Ok(None),
        Json::String(text) => parse(text).map(Some),
        Json::Object(object) => match object.get("$oid") {
            Some(Json::String(text)) if object.len() == 1 => parse(text).map(Some),
            Some(Json::String(_)) => {
                Err(refusal().detail("The object has other keys beside \"$oid\"."))
            }
            Some(_) => Err(refusal().detail("The value of \"$oid\" is not a string.")),
            None => Err(refusal().detail("Expected the key \"$oid\", or \"$ref\" and \"$id\".")),
        },
        Json::Array(_) => Err(refusal().hint(c"A flat array of ids casts to objectid[].")),
        Json::Number | Json::Boolean => {
            Err(refusal().detail("Expected {\"$oid\": ...}, a string, a DBRef or null."))
        }
    }
}

fn cannot_cast(json: &Json, target: &str) -> Error {
    let message = format!("cannot cast jsonb {} to type {target}", json.kind());
    Error::new(ERRCODE_INVALID_PARAMETER_VALUE, message)
}

fn sql_array(ids: &[Option<ObjectId>], call: &Call) -> Datum {
    let datum =
        |id: &Option<ObjectId>| id.as_ref().map_or(Datum::null(), |id| id.0.as_ptr().into());
    let mut values: Vec<Datum> = ids.iter().map(datum).collect();
    let mut nulls: Vec<bool> = ids.iter().map(Option::is_none).collect();
    // SAFETY: the function returns `objectid[]`, and both vectors have the one dimension's length.
    unsafe {
        let array_type = pg_sys::get_func_rettype((*(*call.info()).flinfo).fn_oid);
        pg_sys::construct_md_array(
            values.as_mut_ptr(),
            nulls.as_mut_ptr(),
            1,
            &mut (ids.len() as i32),
            &mut 1,
            pg_sys::get_element_type(array_type),
            ObjectId::LEN as i32,
            false,
            pg_sys::TYPALIGN_CHAR as _,
        )
        .into()
    }
}
