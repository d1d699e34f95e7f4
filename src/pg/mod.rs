//! What PostgreSQL calls. Each function here is declared in `sql/objectid.sql`.

// In this order, because each uses the macros of those before it.
#[macro_use]
mod server;

#[macro_use]
mod memory;

#[macro_use]
mod fmgr;

mod array;
mod bounds;
mod casts;
mod compat;
mod fields;
mod generate;
mod index;
mod io;
mod jsonb;
mod operators;
mod patterns;
mod planner;
mod schema;

use core::ffi::CStr;

const VERSION: &CStr =
    match CStr::from_bytes_until_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => unreachable!(),
    };

// A bare `version` would overwrite the name in pgrx 0.18.1.
pgrx::pg_module_magic!(name, version = VERSION);

// `cargo pgrx install` takes the script from the library; `make install` copies the same file.
pgrx::extension_sql_file!("../../sql/objectid.sql", name = "objectid");

#[unsafe(no_mangle)]
pub extern "C-unwind" fn _PG_init() {
    fmgr::log_panics();
    fmgr::catch_panic(planner::install);
}
