//! The symbols of functions that the extension no longer has.
//!
//! `pg_upgrade` looks up each symbol in a database's catalog, and a database that has not been updated
//! still names these.

use super::fmgr::Error;
use pgrx::PgSqlErrorCode::ERRCODE_FEATURE_NOT_SUPPORTED;

macro_rules! dropped {
    ($($name:ident),*) => {
        sql_functions! {$(
            fn $name() {
                let message = concat!("function ", stringify!($name), " has been removed");
                Error::new(ERRCODE_FEATURE_NOT_SUPPORTED, message)
                    .hint(c"The changelog says what to write instead.")
                    .raise()
            }
        )*}
    };
}

dropped!(
    objectid_list_lower_bound,
    objectid_list_upper_bound,
    objectid_recheck,
    objectid_recheck_support,
    objectid_step_lower_bound,
    objectid_step_upper_bound
);
