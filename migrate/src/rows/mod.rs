//! A document to rows, and rows to a document. No I/O.
//!
//! A cell is a value in the binary format of PostgreSQL's `COPY` and of its query results.

pub mod column;
pub mod compare;
mod decode;
mod encode;
mod jsonb;
pub mod key;
pub mod layout;
mod numeric;
pub mod rebuild;
pub mod repair;
pub mod split;

use crate::document::Kind;
use crate::document::flaws::Flaw;

/// Why a document cannot become rows. Tables and columns are places in the [`layout::Layout`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Flaw(Flaw),
    /// A repair could make two keys one.
    FlawInKey(Flaw),
    NoColumn {
        table: usize,
    },
    Misfit {
        table: usize,
        column: usize,
        kind: Kind,
        needs: &'static str,
    },
    /// The path is taken apart into columns or rows, and this value has no such parts.
    NoParts {
        table: usize,
        kind: Kind,
    },
    Null {
        table: usize,
        column: usize,
    },
    /// The key's column would not give this `_id` back.
    InexactKey(Kind),
    RepeatedId,
    Refused {
        message: String,
        is_duplicate: bool,
    },
}
