//! Comparisons, and the steps of `min` and `max`.

use crate::id::ObjectId;

sql_functions! {
    fn objectid_eq(a: &ObjectId, b: &ObjectId) -> bool {
        a == b
    }

    fn objectid_ne(a: &ObjectId, b: &ObjectId) -> bool {
        a != b
    }

    fn objectid_lt(a: &ObjectId, b: &ObjectId) -> bool {
        a < b
    }

    fn objectid_le(a: &ObjectId, b: &ObjectId) -> bool {
        a <= b
    }

    fn objectid_gt(a: &ObjectId, b: &ObjectId) -> bool {
        a > b
    }

    fn objectid_ge(a: &ObjectId, b: &ObjectId) -> bool {
        a >= b
    }

    fn objectid_cmp(a: &ObjectId, b: &ObjectId) -> i32 {
        a.cmp(b) as i32
    }

    fn objectid_smaller<'a>(a: &'a ObjectId, b: &'a ObjectId) -> &'a ObjectId {
        a.min(b)
    }

    fn objectid_larger<'a>(a: &'a ObjectId, b: &'a ObjectId) -> &'a ObjectId {
        a.max(b)
    }
}
