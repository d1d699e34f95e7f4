//! What PostgreSQL calls. Each function here is declared in `sql/objectid.sql`.

#[macro_use]
mod fmgr;

mod casts;
mod compat;
mod fields;
mod generate;
mod index;
mod io;
mod jsonb;
mod operators;
mod planner;

pgrx::pg_module_magic!(name, version = c"0.1.0");

// `cargo pgrx install` takes the script from the library; `make install` copies the same file.
pgrx::extension_sql_file!("../../sql/objectid.sql", name = "objectid");

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    planner::install();
}
