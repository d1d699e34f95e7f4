//! `objectid_plain_json`: the walk through a document, and its errors. `id::ejson` has the rules.

use super::container::Container;
use super::draft::Draft;
use super::value::{Json, Jsonb};
use crate::id::ejson::{Fault, Wrapper};
use crate::pg::backend::check_stack_depth;
use crate::pg::fmgr::{Error, Result};
use crate::pg::io::{self, quoted};
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, Datum};
use std::ffi::CStr;

sql_functions! {
    fn objectid_plain_json(document: Jsonb) -> Result<Datum> {
        let mut draft = Draft::default();
        convert(document.root(), &mut draft).map_err(|bad| bad.error())?;
        Ok(draft.finish())
    }
}

/// A wrapper that has no plain value, and where it stands.
struct BadWrapper<'a> {
    wrapper: Wrapper,
    fault: Fault<'a>,
    /// Innermost first. It is gathered on the way out, so a sound document pays nothing for it.
    path: Vec<Step<'a>>,
}

enum Step<'a> {
    Key(&'a [u8]),
    Index(usize),
}

type Converted<'a> = std::result::Result<(), Box<BadWrapper<'a>>>;

/// Fills in `draft` with the plain form of `json`. Inlined, so that a scalar costs no call.
#[inline(always)]
fn convert<'a>(json: Json<'a>, draft: &mut Draft<'a>) -> Converted<'a> {
    match json {
        Json::Array(array) => return convert_array(array, draft),
        Json::Object(object) => return convert_object(object, draft),
        scalar => draft.set_scalar(scalar),
    }
    Ok(())
}

fn convert_array<'a>(array: Container<'a>, draft: &mut Draft<'a>) -> Converted<'a> {
    check_stack_depth();
    let drafts = draft.set_array(array.len());
    for (index, (element, draft)) in array.elements().zip(drafts).enumerate() {
        convert(element, draft).map_err(|bad| bad.under(Step::Index(index)))?;
    }
    Ok(())
}

fn convert_object<'a>(object: Container<'a>, draft: &mut Draft<'a>) -> Converted<'a> {
    let json = Json::Object(object);
    if let Some(wrapper) = Wrapper::of(json) {
        let refuse = |fault| Box::new(BadWrapper { wrapper, fault, path: Vec::new() });
        draft.set_plain(wrapper.plain(json).map_err(refuse)?);
        return Ok(());
    }
    check_stack_depth();
    let mut members = object.members();
    // Not `zip`, whose step stays a call, and hands over each member through memory.
    for (key_draft, draft) in draft.set_object(object.len()) {
        let (key, value) = members.next().expect("there is a draft for each member");
        key_draft.set_string(key);
        convert(value, draft).map_err(|bad| bad.under(Step::Key(key)))?;
    }
    Ok(())
}

impl<'a> BadWrapper<'a> {
    fn under(mut self: Box<Self>, step: Step<'a>) -> Box<Self> {
        self.path.push(step);
        self
    }

    #[cold]
    fn error(&self) -> Error {
        let key = self.wrapper.key();
        let error = |code, problem| {
            Error::new(
                code,
                [format!("{problem} {key} value at ").into(), self.jsonpath()].concat(),
            )
        };
        let invalid = || error(ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid");
        match self.fault {
            Fault::Shape => invalid()
                .detail(format!("Expected only the key \"{key}\", with {}.", self.wrapper.form())),
            Fault::Id { found, cause } => invalid()
                .detail([b"The value is ", &*quoted(found), b"."].concat())
                .detail(io::explanation(found, cause)),
            Fault::Syntax { found, expected } => invalid().detail(
                [b"Expected ", expected.as_bytes(), b", but found ", &quoted(found), b"."].concat(),
            ),
            Fault::Range { limits } => {
                let code = match self.wrapper {
                    Wrapper::Date => ERRCODE_DATETIME_FIELD_OVERFLOW,
                    _ => ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
                };
                error(code, "out-of-range").detail(limits)
            }
        }
    }

    /// Such as `$."items"[2]."price"`, for `jsonb_path_query`. Long keys are cut short.
    fn jsonpath(&self) -> Vec<u8> {
        let steps = self.path.iter().rev().flat_map(|step| match step {
            Step::Key(key) => [b".", &*quoted(&escaped(key))].concat(),
            Step::Index(index) => format!("[{index}]").into(),
        });
        std::iter::once(b'$').chain(steps).collect()
    }
}

/// As in a JSON string, without the quotes around it.
fn escaped(key: &[u8]) -> Vec<u8> {
    let terminated = [key, b"\0"].concat();
    // SAFETY: the key is terminated, and so is what the server writes into its new buffer.
    let string = unsafe {
        let buffer = pg_sys::makeStringInfo();
        pg_sys::escape_json(buffer, terminated.as_ptr().cast());
        CStr::from_ptr((*buffer).data).to_bytes()
    };
    string[1..string.len() - 1].to_vec()
}
