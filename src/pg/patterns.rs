//! `LIKE` and `ILIKE` on an id, which mean what they do on `id::text`.

use super::fmgr::{Call, Function};
use crate::id::{ObjectId, text};
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};

// Unguarded, because the guarded call below is given their addresses.
unsafe extern "C-unwind" {
    fn textlike(call: FunctionCallInfo) -> Datum;
    fn texticlike(call: FunctionCallInfo) -> Datum;
}

/// A `text`, possibly still toasted.
type Pattern = Datum;

sql_functions! {
    fn objectid_like(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        matches(textlike, id, pattern, call)
    }

    fn objectid_not_like(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        !matches(textlike, id, pattern, call)
    }

    fn objectid_ilike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        matches(texticlike, id, pattern, call)
    }

    fn objectid_not_ilike(id: &ObjectId, pattern: Pattern, call: Call) -> bool {
        !matches(texticlike, id, pattern, call)
    }
}

fn matches(like: Function, id: &ObjectId, pattern: Pattern, call: Call) -> bool {
    let digits = text::to_hex(id);
    // SAFETY: `like` takes two texts and the collation that the parser chose for this call.
    unsafe {
        let text = pg_sys::cstring_to_text_with_len(digits.as_ptr().cast(), digits.len() as i32);
        let collation = (*call.info()).fncollation;
        pg_sys::DirectFunctionCall2Coll(Some(like), collation, text.into(), pattern).value() != 0
    }
}
