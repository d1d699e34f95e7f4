//! MongoDB's Extended JSON, in `json` and `jsonb`.

mod container;
mod draft;
mod ids;
mod plain;
mod reference;
mod value;
