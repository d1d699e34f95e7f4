//! Errors as values. pgrx's own are panics with UTF-8 text; ours must be able to be soft, and to
//! quote a value in any server encoding.

use crate::pg::compat::{errfinish, errsave_finish, errsave_start, errstart};
use crate::pg::memory::{Text, palloc};
use core::ffi::{CStr, c_char, c_int};
use core::panic::Location;
use core::ptr::{NonNull, null};
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, Datum, Node};

// The bindings lack these.
unsafe extern "C-unwind" {
    fn errcode(code: c_int) -> c_int;
    fn errmsg_internal(format: *const c_char, ...) -> c_int;
    fn errdetail_internal(format: *const c_char, ...) -> c_int;
    fn errhint(format: *const c_char, ...) -> c_int;
}

pub type Result<T> = core::result::Result<T, Error>;

/// A pointer, so that a result on a per-row path stays small.
pub struct Error(NonNull<Report>);

struct Report {
    code: PgSqlErrorCode,
    message: Text,
    detail: Text,
    hint: Option<&'static CStr>,
    location: &'static Location<'static>,
}

impl Error {
    #[cold]
    #[track_caller]
    pub fn new(code: PgSqlErrorCode, message: impl AsRef<[u8]>) -> Self {
        let (message, location) = (message.as_ref().iter().copied().collect(), Location::caller());
        let report = palloc(Report { code, message, detail: Text::new(), hint: None, location });
        Self(NonNull::new(report).expect("palloc never returns null"))
    }

    /// Adds a sentence to the DETAIL.
    pub fn detail(mut self, sentence: impl AsRef<[u8]>) -> Self {
        let detail = &mut self.fields().detail;
        detail.extend((!detail.is_empty()).then_some(b' '));
        detail.extend_from_slice(sentence.as_ref());
        self
    }

    pub fn hint(mut self, hint: impl Into<Option<&'static CStr>>) -> Self {
        self.fields().hint = hint.into();
        self
    }

    fn fields(&mut self) -> &mut Report {
        // SAFETY: `new` has made it, and nothing else points to it.
        unsafe { self.0.as_mut() }
    }

    pub fn raise(self) -> ! {
        // SAFETY: null is a valid context.
        unsafe { self.report(core::ptr::null_mut()) };
        unreachable!("only a soft error returns")
    }

    /// Raises the error. Returns only if `context` asks for soft errors.
    ///
    /// # Safety
    /// `context` is null or the current call's.
    #[cold]
    pub(super) unsafe fn report(mut self, context: *mut Node) -> Datum {
        let Report { code, message, detail, hint, location } = self.fields();
        // SAFETY: each format matches its arguments.
        unsafe {
            if errsave_start(context, null()) {
                errcode(*code as c_int);
                errmsg_internal(c"%.*s".as_ptr(), message.len() as c_int, message.as_ptr());
                if !detail.is_empty() {
                    errdetail_internal(c"%.*s".as_ptr(), detail.len() as c_int, detail.as_ptr());
                }
                if let Some(hint) = hint {
                    errhint(c"%s".as_ptr(), hint.as_ptr());
                }
                let file = location.file_as_c_str().as_ptr();
                errsave_finish(context, file, location.line() as c_int, null());
            }
        }
        Datum::null()
    }
}

/// Writes a line to the server's log.
#[track_caller]
pub fn log(message: &[u8]) {
    let location = Location::caller();
    // SAFETY: the format matches its arguments.
    unsafe {
        if errstart(pg_sys::LOG as c_int, null()) {
            errmsg_internal(c"%.*s".as_ptr(), message.len() as c_int, message.as_ptr());
            errfinish(location.file_as_c_str().as_ptr(), location.line() as c_int, null());
        }
    }
}
