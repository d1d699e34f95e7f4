//! The boundary between PostgreSQL's function manager and Rust, at the cost of a C function.
//!
//! PostgreSQL leaves a function by `longjmp` and Rust by unwinding, and neither may cross the
//! other's frames. pgrx keeps them apart with a `sigsetjmp` around each call into the server, which
//! is too dear once a row. So a call has three steps:
//!
//! 1. Read the arguments. The server may jump; no Rust value needs dropping yet.
//! 2. Run the body inside `catch_unwind`, which is free until something panics. Each call that it
//!    makes to a server function that can raise an error has pgrx's guard around it.
//! 3. Return the result or raise the error. The server may jump; nothing is left to drop.

mod datum;
mod error;

pub use datum::{Arg, Call, Cstring, Uuid, Varlena};
pub use error::{Error, Result};

use datum::Ret;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};
use std::mem::needs_drop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub type Function = unsafe extern "C-unwind" fn(FunctionCallInfo) -> Datum;

/// Exports functions to SQL. Each must be declared `STRICT`, with arguments and a result that
/// match the Rust types as [`Arg`] and [`Ret`] describe. `test_signatures.py` checks that.
macro_rules! sql_functions {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident $(<$life:lifetime>)? ($($arg:ident: $type:ty),* $(,)?) $(-> $ret:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name(
            fcinfo: pgrx::pg_sys::FunctionCallInfo,
        ) -> pgrx::pg_sys::Datum {
            #[inline(always)]
            fn body$(<$life>)?($($arg: $type),*) $(-> $ret)? $body

            let mut _positions = 0..;
            // SAFETY: the function manager passes what the SQL declaration says.
            unsafe {
                $(let $arg = $crate::pg::fmgr::argument(fcinfo, _positions.next().unwrap_or(0));)*
                $crate::pg::fmgr::run(fcinfo, move || body($($arg),*))
            }
        }

        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(export_name = concat!("pg_finfo_", stringify!($name)))]
            extern "C" fn calling_convention() -> &'static pgrx::pg_sys::Pg_finfo_record {
                &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
            }
        };
    )*};
}

/// Step 1.
///
/// # Safety
/// The call has a non-null argument at `position`, of the SQL type that `T` stands for.
#[inline(always)]
pub unsafe fn argument<T: Arg>(fcinfo: FunctionCallInfo, position: usize) -> T {
    const { assert!(!needs_drop::<T>()) };
    // SAFETY: as the caller promises.
    unsafe { T::read(fcinfo, position) }
}

/// Steps 2 and 3.
///
/// # Safety
/// `fcinfo` is the current call, its SQL result type matches `R`, and no Rust frame between the
/// server and this one has anything to drop.
#[inline(always)]
pub unsafe fn run<R: Outcome>(fcinfo: FunctionCallInfo, body: impl FnOnce() -> R) -> Datum {
    const { assert!(!needs_drop::<R::Value>()) };
    // SAFETY: as the caller promises. Each arm moves all that needs dropping out of this frame.
    unsafe {
        match catch_unwind(AssertUnwindSafe(body)).map(R::into_result) {
            Ok(Ok(value)) => value.into_datum(fcinfo),
            Ok(Err(error)) => error.report((*fcinfo).context),
            Err(panic) => pgrx::pgrx_extern_c_guard(move || resume_unwind(panic)),
        }
    }
}

/// What a body may return: a value, or a value or an error.
pub trait Outcome {
    type Value: Ret;
    fn into_result(self) -> Result<Self::Value>;
}

impl<T: Ret> Outcome for T {
    type Value = T;
    fn into_result(self) -> Result<T> {
        Ok(self)
    }
}

impl<T: Ret> Outcome for Result<T> {
    type Value = T;
    fn into_result(self) -> Self {
        self
    }
}

/// The code behind a catalog function. Comparing it with one of ours identifies that function
/// whatever its name, schema or OID.
#[derive(Clone, Copy)]
pub struct Code(pg_sys::PGFunction);

impl Code {
    pub fn of(function: Oid) -> Self {
        let mut info = pg_sys::FmgrInfo::default();
        // SAFETY: `info` is writable, and an unknown OID raises an error.
        unsafe { pg_sys::fmgr_info(function, &mut info) };
        Self(info.fn_addr)
    }

    pub fn is(self, ours: Function) -> bool {
        self.0.is_some_and(|code| std::ptr::fn_addr_eq(code, ours))
    }
}
