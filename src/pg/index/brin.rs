//! BRIN's own functions do the rest.

use crate::id::ObjectId;

sql_functions! {
    fn objectid_brin_distance(a: &ObjectId, b: &ObjectId) -> f64 {
        a.number().abs_diff(b.number()) as f64
    }
}
