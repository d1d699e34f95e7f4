//! MongoDB's Extended JSON, in `json` and `jsonb`.

mod container;
mod ids;
mod plain;
mod reference;
mod tree;
mod value;
