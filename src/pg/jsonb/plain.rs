//! `objectid_plain_json`: the walk through a document, and its errors. `id::ejson` has the rules.

use super::container::Container;
use super::value::{Json, Jsonb};
use super::writer::{Kind, Writer};
use crate::id::ejson::{Fault, Wrapper};
use crate::pg::backend::check_stack_depth;
use crate::pg::fmgr::{Error, Result};
use crate::pg::io::{self, quoted};
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, Datum};
use std::ffi::CStr;

sql_functions! {
    fn objectid_plain_json(document: Jsonb) -> Result<Datum> {
        let mut writer = Writer::new();
        let root = convert(document.root(), &mut writer).map_err(|bad| bad.error())?;
        writer.finish(root)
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

type Converted<'a> = std::result::Result<Kind, Box<BadWrapper<'a>>>;

/// Writes the plain form of `json`. Inlined, so that a scalar costs no call.
#[inline(always)]
fn convert<'a>(json: Json<'a>, writer: &mut Writer) -> Converted<'a> {
    let (Json::Array(container) | Json::Object(container)) = json else {
        return Ok(writer.scalar(json));
    };
    match Wrapper::of(json) {
        Some(wrapper) => convert_wrapper(wrapper, container, writer),
        None => convert_values(container, writer),
    }
}

/// Not inlined, so that its variables take no stack at each level of a deep document.
#[inline(never)]
fn convert_wrapper<'a>(
    wrapper: Wrapper,
    object: Container<'a>,
    writer: &mut Writer,
) -> Converted<'a> {
    let refuse = |fault| Box::new(BadWrapper { wrapper, fault, path: Vec::new() });
    Ok(writer.plain(wrapper.plain(Json::Object(object)).map_err(refuse)?))
}

fn convert_values<'a>(container: Container<'a>, writer: &mut Writer) -> Converted<'a> {
    check_stack_depth();
    writer.container(
        container,
        #[inline(always)]
        |writer, index, value| convert(value, writer).map_err(|bad| bad.under(container, index)),
    )
}

impl<'a> BadWrapper<'a> {
    #[cold]
    fn under(mut self: Box<Self>, container: Container<'a>, index: usize) -> Box<Self> {
        self.path.push(if container.is_object() {
            Step::Key(container.keys().nth(index).expect("each value has a key"))
        } else {
            Step::Index(index)
        });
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
