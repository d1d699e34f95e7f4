//! A `RestrictInfo`: a condition, with what the planner has worked out about it.

use super::{Node, Planner};
use crate::pg::compat;
use crate::pg::memory::palloc;
use pgrx::pg_sys::{self, RestrictInfo};
use std::ptr::null_mut;

impl<'p> Node<'p> {
    /// The condition in a `RestrictInfo`; any other node is its own.
    pub fn clause(self) -> Self {
        self.read::<RestrictInfo>().map_or(self, |info| Self::new(info.clause))
    }

    /// As `clause`, but in an OR each part keeps a `RestrictInfo` of its own.
    pub fn parts(self) -> Self {
        let parts = self.read::<RestrictInfo>().filter(|info| !info.orclause.is_null());
        parts.map_or(self.clause(), |info| Self::new(info.orclause))
    }

    /// False for two `RestrictInfo`s that are checked at different joins.
    pub fn applies_with(self, other: Self) -> bool {
        let tables = |node: Self| node.read::<RestrictInfo>().map(|info| info.required_relids);
        // SAFETY: both are sets of the planner's.
        tables(self).zip(tables(other)).is_none_or(|(a, b)| unsafe { pg_sys::bms_equal(a, b) })
    }

    /// The share of rows that it is known to pass.
    pub fn cached_selectivity(self) -> Option<f64> {
        self.read::<RestrictInfo>().map(|info| info.norm_selec).filter(|&share| share >= 0.0)
    }

    /// Does nothing to a bare condition.
    pub fn cache_selectivity(self, share: f64) {
        if let Some(info) = self.pointer::<RestrictInfo>() {
            // SAFETY: these are caches, which any estimate may fill.
            unsafe { ((*info).norm_selec, (*info).outer_selec) = (share, share) };
        }
    }

    /// The condition as one that is checked at the same place, and security level, as `model`.
    /// Without a model it is a plain condition of WHERE.
    pub fn restriction_like(self, planner: Planner<'p>, model: Option<Self>) -> Self {
        let plain = RestrictInfo { is_pushed_down: true, ..Default::default() };
        let model = model.and_then(Self::read).unwrap_or(plain);
        // SAFETY: the condition and the model belong to this query level.
        unsafe {
            let made = compat::restriction_like(planner.0, &model, self.0.cast());
            // It may name fewer tables than the model, but must not be checked any earlier.
            if !model.clause_relids.is_null() {
                (*made).clause_relids = model.clause_relids;
            }
            Self::new(made)
        }
    }

    /// A copy that costs as much to check, but passes every row and offers no index its arms.
    pub fn as_filter(self) -> Self {
        let Some(info) = self.read::<RestrictInfo>() else { return self };
        let copy =
            Self::new(palloc(RestrictInfo { orclause: null_mut(), parent_ec: null_mut(), ..info }));
        copy.cache_selectivity(1.0);
        copy
    }
}
