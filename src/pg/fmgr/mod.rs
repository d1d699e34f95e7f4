//! The boundary between PostgreSQL's function manager and Rust, at the cost of a C function.
//!
//! `#[pg_extern]` is not used: its guards are too dear once a row, and its errors can be neither soft
//! nor in the server's encoding.

#[macro_use]
mod datum;
mod error;
mod panic;

pub use datum::{Arg, Call, Cstring, Ret, Uuid, Varlena, varlena};
pub use error::{Error, Result, log};
pub use panic::{catch_panic, log_panics};

use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};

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
                $(let $arg = $crate::pg::fmgr::Arg::read(&fcinfo, _positions.next().unwrap_or(0));)*
                let result = $crate::pg::fmgr::catch_panic(move || body($($arg),*));
                $crate::pg::fmgr::Ret::into_datum(result, fcinfo)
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

/// As `DirectFunctionCallN`: `call!(jsonb_in(text))` calls that built-in function of SQL.
macro_rules! call {
    ($function:ident($($argument:expr),*) $(collate $collation:expr)?) => {
        $crate::pg::fmgr::direct_call(
            pg!(&$function),
            [$($collation,)? pgrx::pg_sys::InvalidOid][0],
            [$(pgrx::pg_sys::Datum::from($argument)),*],
        )
    };
}

/// # Safety
/// `address` is that of a function of SQL, which takes those arguments and returns no NULL.
#[inline(always)]
pub unsafe fn direct_call<const N: usize>(
    address: unsafe extern "C-unwind" fn(),
    collation: Oid,
    arguments: [Datum; N],
) -> Datum {
    // SAFETY: as the caller promises.
    unsafe {
        let function =
            Some(core::mem::transmute::<unsafe extern "C-unwind" fn(), Function>(address));
        match arguments[..] {
            [a] => pg!(DirectFunctionCall1Coll(function, collation, a)),
            [a, b] => pg!(DirectFunctionCall2Coll(function, collation, a, b)),
            [a, b, c] => pg!(DirectFunctionCall3Coll(function, collation, a, b, c)),
            _ => unreachable!("no call here has more arguments"),
        }
    }
}

/// The code behind a catalog function. Comparing it with one of ours identifies that function
/// whatever its name, schema or OID.
#[derive(Clone, Copy)]
pub struct FunctionAddress(pg_sys::PGFunction);

impl FunctionAddress {
    pub fn of(function: Oid) -> Self {
        let mut info = pg_sys::FmgrInfo::default();
        // SAFETY: `info` is writable, and an unknown OID raises an error.
        unsafe { pg!(fmgr_info(function, &raw mut info)) };
        Self(info.fn_addr)
    }

    pub fn is(self, ours: Function) -> bool {
        self.0.is_some_and(|code| core::ptr::fn_addr_eq(code, ours))
    }
}
