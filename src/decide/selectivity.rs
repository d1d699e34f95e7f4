//! The selectivities of several bounds that are ANDed on one column.
//!
//! PostgreSQL pairs a lower with an upper bound only for its own estimators; for any other it
//! multiplies. So each bound answers for the rows that those before it have left, and in whatever
//! order they come, the product is the share of the whole range.

use super::distribution::Distribution;
use crate::id::ObjectId;
use crate::id::range::{Comparison, IdRange};

/// PostgreSQL's guesses for one unknown bound and for a pair.
pub const ONE_SIDED: f64 = 1.0 / 3.0;
const TWO_SIDED: f64 = 0.005;
/// What PostgreSQL gives a range that seems empty; it also keeps the division defined.
const LEAST_SHARE: f64 = 1e-10;

#[derive(Clone, Copy)]
pub enum Limit {
    Known(ObjectId),
    Null,
    /// A parameter of a generic plan, for example.
    Unknown,
}

impl Limit {
    pub fn id(self) -> Option<ObjectId> {
        if let Self::Known(id) = self { Some(id) } else { None }
    }
}

/// Gives each bound's selectivity, when it is called for them one after the other.
pub fn conditional(column: Option<&Distribution>) -> impl FnMut(Comparison, Limit) -> f64 {
    let (mut range, mut share_so_far) = (Some(IdRange::ALL), 1.0);
    let (mut is_measured, mut is_guessed, mut has_lower, mut has_upper) =
        (false, false, false, false);
    move |comparison, limit| {
        has_lower |= comparison.has_lower_limit();
        has_upper |= comparison.has_upper_limit();
        match limit {
            Limit::Known(limit) if column.is_some() => {
                let matching = IdRange::matching(comparison, limit);
                range = range.zip(matching).and_then(|(a, b)| a.intersection(b));
                is_measured = true;
            }
            Limit::Null => range = None,
            _ => is_guessed = true,
        }
        let measured = range.map_or(0.0, |range| {
            column.filter(|_| is_measured).map_or(1.0, |column| column.fraction(range))
        });
        let guessed = match (is_guessed, has_lower && has_upper) {
            (false, _) => 1.0,
            (true, false) => ONE_SIDED,
            (true, true) => TWO_SIDED,
        };
        let share = measured.min(guessed).clamp(LEAST_SHARE, share_so_far);
        share / core::mem::replace(&mut share_so_far, share)
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;
    use crate::id::time::first_id_of;

    fn selectivities(bounds: [(Comparison, Limit); 3], column: Option<&Distribution>) -> [f64; 3] {
        let mut next = conditional(column);
        bounds.map(|(comparison, limit)| next(comparison, limit))
    }

    #[test]
    fn the_product_is_the_share_of_the_range_in_any_order() {
        let column = Distribution {
            null_fraction: 0.5,
            distinct: 1e6,
            common: &[],
            histogram: &[first_id_of(1000), first_id_of(2000)],
            least_open_share: 0.0,
        };
        let at = |seconds| Limit::Known(first_id_of(seconds));
        let mut bounds = [(Greater, at(1100)), (Less, at(1700)), (Greater, at(1500))];
        for _ in 0..bounds.len() {
            bounds.rotate_left(1);
            let product: f64 = selectivities(bounds, Some(&column)).iter().product();
            assert!((product - 0.1).abs() < 1e-9, "{product}");
        }
    }

    #[test]
    fn unknown_limits_get_the_guesses_of_a_built_in_type() {
        let bounds = [Greater, Greater, Less].map(|comparison| (comparison, Limit::Unknown));
        assert_eq!(selectivities(bounds, None), [ONE_SIDED, 1.0, TWO_SIDED / ONE_SIDED]);
    }
}
