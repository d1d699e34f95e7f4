//! A `RestrictInfo`: a condition, with what the planner has worked out about it.

use super::expr::Expr;
use super::list::List;
use super::node::{Cast, Handle};
use super::planner_info::PlannerInfo;
use crate::pg::compat;
use crate::pg::memory::palloc;
use crate::pg::server::check_stack_depth;
use core::ptr::null_mut;
use pgrx::pg_sys::{self, BoolExprType};

handle! {
    RestrictInfo(pg_sys::RestrictInfo)
}

handle! {
    /// A `RestrictInfo` or a bare condition, for the estimates and proofs that take either.
    Clause(pg_sys::Node)
}

/// How a clause is made of others, each of which keeps its own `RestrictInfo` if it has one.
pub enum Parts<'p> {
    And(List<Clause<'p>>),
    /// The arms of an OR, or what is under `NOT` or `IS TRUE`.
    Separate(List<Clause<'p>>),
    None,
}

impl<'p> RestrictInfo<'p> {
    /// For a condition that is checked at the same place, and security level, as `model`. Without a
    /// model it is a plain condition of WHERE.
    pub fn new(root: PlannerInfo<'p>, clause: Expr<'p>, model: Option<Self>) -> Self {
        let plain = pg_sys::RestrictInfo { is_pushed_down: true, ..Default::default() };
        let model = model.map_or(plain, Self::fields);
        // SAFETY: the condition and the model belong to this query level.
        unsafe {
            let made = compat::make_restrictinfo(root.0, clause.0.cast(), &model);
            // It may name fewer tables than the model, but must not be checked any earlier.
            if !model.clause_relids.is_null() {
                (*made).clause_relids = model.clause_relids;
            }
            Self::from_raw(made)
        }
    }

    #[inline(always)]
    pub(super) fn fields(self) -> pg_sys::RestrictInfo {
        // SAFETY: it belongs to the planner.
        unsafe { *self.0 }
    }

    pub fn clause(self) -> Expr<'p> {
        // SAFETY: this field holds the bare condition.
        unsafe { Expr::from_raw(self.fields().clause) }
    }

    /// Whether a hash or merge join can use it.
    pub fn is_join_equality(self) -> bool {
        self.fields().can_join && !self.fields().mergeopfamilies.is_null()
    }

    /// A copy that costs as much to check, but passes every row and offers no index its arms.
    pub fn as_filter(self) -> Self {
        let copy =
            pg_sys::RestrictInfo { orclause: null_mut(), parent_ec: null_mut(), ..self.fields() };
        // SAFETY: it is a `RestrictInfo`.
        unsafe { Self::from_raw(palloc(copy)) }.with_selectivity(1.0)
    }

    /// `None` until it has been estimated.
    pub fn selectivity(self) -> Option<f64> {
        Some(self.fields().norm_selec).filter(|&selectivity| selectivity >= 0.0)
    }

    pub fn with_selectivity(self, selectivity: f64) -> Self {
        // SAFETY: these are caches, which any estimate may fill.
        unsafe { ((*self.0).norm_selec, (*self.0).outer_selec) = (selectivity, selectivity) };
        self
    }
}

impl<'p> Clause<'p> {
    pub fn restrictinfo(self) -> Option<RestrictInfo<'p>> {
        // SAFETY: the tag has been checked.
        self.cast::<pg_sys::RestrictInfo>().map(|info| unsafe { RestrictInfo::from_raw(info) })
    }

    /// `None` for an AND or OR, whose parts may be `RestrictInfo`s.
    pub fn simple(self) -> Option<Expr<'p>> {
        // SAFETY: it is no `RestrictInfo`, and only an AND or OR can hold any.
        let bare = || (!self.is::<pg_sys::BoolExpr>()).then(|| unsafe { Expr::from_raw(self.0) });
        self.restrictinfo().map(RestrictInfo::clause).or_else(bare)
    }

    pub fn parts(self) -> Parts<'p> {
        // SAFETY: the parts of a clause are clauses.
        unsafe {
            let inner = |info: pg_sys::RestrictInfo| {
                if info.orclause.is_null() { info.clause } else { info.orclause }
            };
            let clause = self.read().map_or(self, |info| Self::from_raw(inner(info)));
            if let Some(expr) = clause.read::<pg_sys::BoolExpr>() {
                check_stack_depth();
                let parts = List::from_raw(expr.args);
                if expr.boolop == BoolExprType::AND_EXPR {
                    Parts::And(parts)
                } else {
                    Parts::Separate(parts)
                }
            } else if let Some(test) = clause.read::<pg_sys::BooleanTest>() {
                check_stack_depth();
                Parts::Separate(List::of(&[Self::from_raw(test.arg)]))
            } else {
                Parts::None
            }
        }
    }

    /// False for two `RestrictInfo`s that are checked at different joins.
    pub fn applies_with(self, other: Self) -> bool {
        let relids = |clause: Self| clause.restrictinfo().map(|info| info.fields().required_relids);
        // SAFETY: both are sets of the planner's.
        relids(self)
            .zip(relids(other))
            .is_none_or(|(a, b)| a == b || unsafe { pg!(bms_equal(a, b)) })
    }
}

macro_rules! is_a_clause {
    ($($kind:ident),*) => {$(
        impl<'p> From<$kind<'p>> for Clause<'p> {
            fn from(clause: $kind<'p>) -> Self {
                // SAFETY: it is one of the two kinds.
                unsafe { Self::from_raw(clause.0) }
            }
        }

        impl<'p> From<List<$kind<'p>>> for List<Clause<'p>> {
            fn from(clauses: List<$kind<'p>>) -> Self {
                // SAFETY: they are of one of the two kinds, and no list is changed in place.
                unsafe { Self::from_raw(clauses.0) }
            }
        }
    )*};
}

is_a_clause!(Expr, RestrictInfo);

impl<'p> List<Expr<'p>> {
    /// Whether every row that meets the clauses is proved to meet these conditions.
    pub fn is_implied_by(self, clauses: impl Into<List<Clause<'p>>>) -> bool {
        // SAFETY: it reads two lists of conditions.
        unsafe { pg!(predicate_implied_by(self.0, clauses.into().0, false)) }
    }
}
