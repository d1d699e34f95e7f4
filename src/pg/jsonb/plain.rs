//! `objectid_plain_json`: the walk through a document, and its errors. `id::ejson` has the rules.

use super::container::Container;
use super::tree::Tree;
use super::value::{Json, Jsonb};
use crate::id::ejson::{Fault, Wrapper};
use crate::pg::fmgr::{Error, Result};
use crate::pg::io::{self, quoted, shortened};
use crate::pg::memory::{PgVec, Text, joined};
use crate::pg::server::check_stack_depth;
use core::ffi::CStr;
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::Datum;

sql_functions! {
    fn objectid_plain_json(document: Jsonb) -> Result<Datum> {
        let (mut tree, mut bad) = (Tree::default(), None);
        match convert(document.root(), &mut tree, &mut bad) {
            Some(()) => Ok(tree.into_jsonb()),
            None => Err(bad.expect("a walk stops only at a bad wrapper").error()),
        }
    }
}

/// A wrapper that has no plain value, and where it stands.
struct BadWrapper<'a> {
    wrapper: Wrapper,
    fault: Fault<'a>,
    /// Innermost first. It is gathered on the way out, so a sound document pays nothing for it.
    path: PgVec<Step<'a>>,
}

enum Step<'a> {
    Key(&'a [u8]),
    Index(usize),
}

/// Not returned, so that the result of each level of the walk fits in a register.
type Failure<'a> = Option<BadWrapper<'a>>;

/// Sets `tree` to the plain form of `json`, or fills in `bad`. Inlined, so that a scalar costs no call.
#[inline(always)]
fn convert<'a>(json: Json<'a>, tree: &mut Tree<'a>, bad: &mut Failure<'a>) -> Option<()> {
    let (Json::Array(container) | Json::Object(container)) = json else {
        tree.set_scalar(json);
        return Some(());
    };
    match Wrapper::of(json) {
        Some(wrapper) => convert_wrapper(wrapper, container, tree, bad),
        None => convert_values(container, tree, bad),
    }
}

/// Not inlined, so that its variables take no stack at each level of a deep document.
#[inline(never)]
fn convert_wrapper<'a>(
    wrapper: Wrapper,
    object: Container<'a>,
    tree: &mut Tree<'a>,
    bad: &mut Failure<'a>,
) -> Option<()> {
    let refuse = |fault| *bad = Some(BadWrapper { wrapper, fault, path: PgVec::new() });
    tree.set_plain(wrapper.plain(Json::Object(object)).map_err(refuse).ok()?);
    Some(())
}

fn convert_values<'a>(
    container: Container<'a>,
    tree: &mut Tree<'a>,
    bad: &mut Failure<'a>,
) -> Option<()> {
    check_stack_depth();
    tree.set_container(
        container,
        #[inline(always)]
        |tree, index, value| {
            let converted = convert(value, tree, bad);
            if let (None, Some(bad)) = (converted, &mut *bad) {
                bad.is_under(container, index);
            }
            converted
        },
    )
}

impl<'a> BadWrapper<'a> {
    #[cold]
    fn is_under(&mut self, container: Container<'a>, index: usize) {
        self.path.push(if container.is_object() {
            Step::Key(container.keys().nth(index).expect("each value has a key"))
        } else {
            Step::Index(index)
        });
    }

    #[cold]
    fn error(&self) -> Error {
        let key = self.wrapper.key();
        let error = |code, problem| {
            Error::new(code, joined(&[&text!("{problem} {key} value at "), &self.jsonpath()]))
        };
        let invalid = || error(ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid");
        match self.fault {
            Fault::Shape => invalid()
                .detail(text!("Expected only the key \"{key}\", with {}.", self.wrapper.form())),
            Fault::Id { found, cause } => invalid()
                .detail(joined(&[b"The value is ", &quoted(found), b"."]))
                .detail(io::explanation(found, cause)),
            Fault::Syntax { found, expected } => invalid().detail(joined(&[
                &text!("Expected {expected}, but found "),
                &quoted(found),
                b".",
            ])),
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
    fn jsonpath(&self) -> Text {
        let mut path = text!("$");
        for step in self.path.iter().rev() {
            let step = match step {
                Step::Key(key) => joined(&[b".", &json_string(key)]),
                Step::Index(index) => text!("[{index}]"),
            };
            path.extend_from_slice(&step);
        }
        path
    }
}

/// Cut before it is escaped, so that no escape is cut in two.
fn json_string(key: &[u8]) -> Text {
    let terminated = joined(&[&shortened(key), b"\0"]);
    // SAFETY: the key is terminated, and so is what the server writes into its new buffer.
    unsafe {
        let buffer = pg!(makeStringInfo());
        pg!(escape_json(buffer, terminated.as_ptr().cast()));
        joined(&[CStr::from_ptr((*buffer).data).to_bytes()])
    }
}
