//! `LIKE` and `ILIKE` on an id, which mean what they do on `id::text`.

use super::fmgr::{Call, varlena};
use crate::id::{ObjectId, text};
use pgrx::pg_sys::Datum;

/// A `text`, possibly still toasted.
struct Pattern(Datum);

arguments! { Pattern = |datum| Self(datum); }

sql_functions! {
    fn objectid_like(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        textlike(id, pattern, call)
    }

    fn objectid_not_like(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        !textlike(id, pattern, call)
    }

    fn objectid_ilike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        texticlike(id, pattern, call)
    }

    fn objectid_not_ilike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        !texticlike(id, pattern, call)
    }
}

fn textlike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
    let digits = varlena(&text::to_hex(id));
    // SAFETY: it takes two texts, and the collation that the parser chose for this call.
    unsafe { call!(textlike(digits, pattern.0) collate (*call.info()).fncollation) }.value() != 0
}

fn texticlike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
    let digits = varlena(&text::to_hex(id));
    // SAFETY: it takes two texts, and the collation that the parser chose for this call.
    unsafe { call!(texticlike(digits, pattern.0) collate (*call.info()).fncollation) }.value() != 0
}
