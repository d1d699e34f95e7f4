//! Errors as values. pgrx's own are panics with UTF-8 text; ours must be able to be soft, and to
//! quote a value in any server encoding.

use crate::pg::compat;
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{Datum, Node};
use std::ffi::{CStr, c_char, c_int};
use std::mem::ManuallyDrop;
use std::panic::Location;

// Unguarded, because their purpose is to jump.
unsafe extern "C-unwind" {
    fn errcode(code: c_int) -> c_int;
    fn errmsg_internal(format: *const c_char, ...) -> c_int;
    fn errdetail_internal(format: *const c_char, ...) -> c_int;
    fn errhint(format: *const c_char, ...) -> c_int;
}

pub type Result<T> = std::result::Result<T, Error>;

/// Boxed, so that a result on a per-row path stays small.
pub struct Error(Box<Report>);

struct Report {
    code: PgSqlErrorCode,
    message: Vec<u8>,
    detail: Vec<u8>,
    hint: Option<&'static CStr>,
    location: &'static Location<'static>,
}

impl Error {
    #[cold]
    #[track_caller]
    pub fn new(code: PgSqlErrorCode, message: impl Into<Vec<u8>>) -> Self {
        let (message, location) = (message.into(), Location::caller());
        Self(Box::new(Report { code, message, detail: Vec::new(), hint: None, location }))
    }

    /// Adds a sentence to the DETAIL.
    pub fn detail(mut self, sentence: impl AsRef<[u8]>) -> Self {
        if !self.0.detail.is_empty() {
            self.0.detail.push(b' ');
        }
        self.0.detail.extend(sentence.as_ref());
        self
    }

    pub fn hint(mut self, hint: impl Into<Option<&'static CStr>>) -> Self {
        self.0.hint = hint.into();
        self
    }

    /// Raises the error. Returns only if `context` asks for soft errors.
    ///
    /// # Safety
    /// `context` is the current call's, and the server may jump out of the caller's frame.
    #[cold]
    pub(super) unsafe fn report(self, context: *mut Node) -> Datum {
        // Should the server jump while it copies the texts, they leak rather than await a drop.
        let report = ManuallyDrop::new(self.0);
        let (code, hint, line) = (report.code, report.hint, report.location.line());
        // SAFETY: each format matches its arguments, and the texts are freed before the jump.
        unsafe {
            let wanted = compat::begin_error(context);
            if wanted {
                let (message, detail) = (&report.message, &report.detail);
                errcode(code as c_int);
                errmsg_internal(c"%.*s".as_ptr(), message.len() as c_int, message.as_ptr());
                if !detail.is_empty() {
                    errdetail_internal(c"%.*s".as_ptr(), detail.len() as c_int, detail.as_ptr());
                }
                if let Some(hint) = hint {
                    errhint(c"%s".as_ptr(), hint.as_ptr());
                }
            }
            let file = report.location.file_as_c_str();
            drop(ManuallyDrop::into_inner(report));
            if wanted {
                compat::finish_error(context, file, line as c_int);
            }
        }
        Datum::null()
    }
}
