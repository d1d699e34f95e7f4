//! Our type, and the functions that are installed beside it.
//!
//! They are told by their code, so `search_path`, USAGE and a user's function of the same name make
//! no difference.

use super::catalog_cache::CatalogCache;
use super::nodes::catalog::{self, Function, IdType, Operator};
use super::nodes::{Expr, PlannerInfo};
use crate::decide::bounds::Side;
use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::pg::bounds::*;
use crate::pg::fields::objectid_timestamp;
use crate::pg::fmgr::{self, FunctionAddress};
use crate::pg::index::STRATEGIES;
use crate::pg::io::{objectid_out, objectid_try_parse};
use crate::pg::server::PerBackend;
use core::ffi::CStr;
use pgrx::pg_sys::{self, BOOLOID, Oid, TEXTOID};

static TYPES: PerBackend<CatalogCache<Oid, Option<(IdType, Oid)>>> = CatalogCache::new();
static OPERATORS: PerBackend<CatalogCache<(Oid, Comparison), Option<Operator>>> =
    CatalogCache::new();
static FUNCTIONS: PerBackend<CatalogCache<(Oid, usize), Option<Function>>> = CatalogCache::new();
static ADDRESSES: PerBackend<CatalogCache<Oid, FunctionAddress>> = CatalogCache::new();
static IS_PUBLIC: PerBackend<CatalogCache<Oid, bool>> = CatalogCache::new();

#[derive(Clone, Copy)]
pub struct Extension<'p> {
    pub root: PlannerInfo<'p>,
    id_type: IdType,
    schema: Oid,
}

impl<'p> Extension<'p> {
    /// `None` unless the type is `objectid` or a domain over it.
    pub fn of_type(root: PlannerInfo<'p>, sql_type: Oid) -> Option<Self> {
        if catalog::is_built_in(sql_type) {
            return None;
        }
        let (id_type, schema) = TYPES.get_or_find(sql_type, || {
            let (id_type, output, schema) = IdType::lookup(sql_type)?;
            FunctionAddress::of(output).is(objectid_out).then_some((id_type, schema))
        })?;
        Some(Self { root, id_type, schema })
    }

    pub fn id_type(self) -> Oid {
        self.id_type.oid()
    }

    pub fn constant(self, id: Option<ObjectId>) -> Expr<'p> {
        self.root.make_id(self.id_type, id)
    }

    pub fn is(self, function: Oid, ours: fmgr::Function) -> bool {
        ADDRESSES.get_or_find(function, || FunctionAddress::of(function)).is(ours)
    }

    /// What an operator between two ids compares, if it is one of ours.
    pub fn comparison(self, operator: Oid) -> Option<Comparison> {
        let is_it = |&comparison: &_| {
            self.any_operator(comparison).is_some_and(|ours| ours.oid() == operator)
        };
        STRATEGIES.into_iter().map(|(comparison, _)| comparison).find(is_it)
    }

    /// Whether the user may run the function. If not everybody may, a cached plan is made again for
    /// another user, or when the privileges change.
    pub fn permits(self, function: Oid) -> bool {
        IS_PUBLIC.get_or_find(function, || catalog::everybody_may_execute(function)) || {
            self.root.record_function_dependency(function);
            self.root.record_role_dependency();
            catalog::user_may_execute(function)
        }
    }

    // Each of these is `None` if the user may not run it, or if it is not installed, as before
    // `ALTER EXTENSION objectid UPDATE`.

    pub fn operator(self, comparison: Comparison) -> Option<Operator> {
        self.any_operator(comparison).filter(|operator| self.permits(operator.function()))
    }

    pub fn timestamp(self) -> Option<Function> {
        self.function(c"objectid_timestamp", &[self.id_type()], objectid_timestamp)
    }

    pub fn try_parse(self) -> Option<Function> {
        self.function(c"objectid_try_parse", &[TEXTOID], objectid_try_parse)
    }

    /// `objectid_lower_bound` or `objectid_upper_bound`, for an operand of that type.
    pub fn bound(self, side: Side, operand: Oid) -> Option<Function> {
        let code: [fmgr::Function; 2] = match operand {
            pg_sys::TIMESTAMPTZOID => {
                [objectid_lower_bound_timestamptz, objectid_upper_bound_timestamptz]
            }
            pg_sys::TIMESTAMPOID => {
                [objectid_lower_bound_timestamp, objectid_upper_bound_timestamp]
            }
            pg_sys::DATEOID => [objectid_lower_bound_date, objectid_upper_bound_date],
            pg_sys::TSTZRANGEOID => [objectid_lower_bound_range, objectid_upper_bound_range],
            _ => return None,
        };
        let types: &[Oid] =
            if operand == pg_sys::TSTZRANGEOID { &[operand] } else { &[operand, BOOLOID] };
        let name = [c"objectid_lower_bound", c"objectid_upper_bound"][side as usize];
        self.function(name, types, code[side as usize])
    }

    pub fn step_bound(self, side: Side) -> Option<Function> {
        let (name, code): (_, fmgr::Function) = match side {
            Side::Lower => (c"objectid_step_lower_bound", objectid_step_lower_bound_0_4),
            Side::Upper => (c"objectid_step_upper_bound", objectid_step_upper_bound_0_4),
        };
        self.function(name, &[TEXTOID, pg_sys::ANYOID], code)
    }

    fn any_operator(self, comparison: Comparison) -> Option<Operator> {
        OPERATORS.get_or_find((self.id_type(), comparison), || {
            Operator::lookup(self.id_type(), comparison)
        })
    }

    fn function(self, name: &CStr, types: &[Oid], code: fmgr::Function) -> Option<Function> {
        let find = || {
            Function::lookup(self.schema, name, types).filter(|found| self.is(found.oid(), code))
        };
        FUNCTIONS
            .get_or_find((self.schema, code as usize), find)
            .filter(|found| self.permits(found.oid()))
    }
}
