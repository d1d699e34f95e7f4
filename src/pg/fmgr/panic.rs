//! A panic is a bug of ours. It must not unwind into C, so it becomes an internal error.

extern crate std;

use super::Error;
use core::any::Any;
use core::panic::AssertUnwindSafe;
use pgrx::PgSqlErrorCode::ERRCODE_INTERNAL_ERROR;
use std::boxed::Box;
use std::string::String;

/// Runs the body of a function that the server calls. It costs nothing unless that panics.
#[inline(always)]
pub fn catch_panic<T>(body: impl FnOnce() -> T) -> T {
    std::panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| raise(Box::leak(panic)))
}

#[cold]
fn raise(panic: &(dyn Any + Send)) -> ! {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
    Error::new(ERRCODE_INTERNAL_ERROR, text!("objectid panicked: {message}")).raise()
}

/// Undoes pgrx's silencing, so that the server's log says where a panic came from.
pub fn log_panics() {
    drop(std::panic::take_hook());
}
