//! Our type, and the functions that are installed beside it.
//!
//! They are told by their code, so `search_path`, USAGE and a user's function of the same name
//! make no difference.

use super::memo::{Memo, recall};
use super::{Node, Planner, catalog};
use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::pg::compat;
use crate::pg::fmgr::{Code, Function};
use crate::pg::index::STRATEGIES;
use crate::pg::io::objectid_out;
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid};
use std::ffi::CStr;

thread_local! {
    static TYPES: Memo<Oid, Option<Installed>> = const { Memo::new() };
    static FUNCTIONS: Memo<(Oid, usize), Option<Oid>> = const { Memo::new() };
    static CODE: Memo<Oid, Code> = const { Memo::new() };
    static IS_PUBLIC: Memo<Oid, bool> = const { Memo::new() };
}

#[derive(Clone, Copy)]
pub struct Extension<'p> {
    planner: Planner<'p>,
    installed: Installed,
}

#[derive(Clone, Copy)]
struct Installed {
    id_type: Oid,
    schema: Oid,
    operators: [Option<Operator>; STRATEGIES.len()],
}

#[derive(Clone, Copy)]
struct Operator {
    comparison: Comparison,
    oid: Oid,
    function: Oid,
}

impl Installed {
    fn of(sql_type: Oid) -> Option<Self> {
        let mut output = InvalidOid;
        // SAFETY: the two results are writable.
        let (id_type, schema) = unsafe {
            (pg_sys::get_typlen(sql_type) == ObjectId::LEN as i16).then_some(())?;
            pg_sys::getTypeOutputInfo(sql_type, &mut output, &mut false);
            (pg_sys::getBaseType(sql_type), pg_sys::get_func_namespace(output))
        };
        let operators = STRATEGIES.map(|(comparison, _)| {
            let oid = catalog::btree_operator(id_type, comparison)?;
            Some(Operator { comparison, oid, function: catalog::operator_function(oid) })
        });
        Code::of(output).is(objectid_out).then_some(Self { id_type, schema, operators })
    }
}

impl<'p> Extension<'p> {
    /// `None` unless the type is `objectid` or a domain over it.
    pub fn of_type(planner: Planner<'p>, sql_type: Oid) -> Option<Self> {
        (!catalog::is_built_in(sql_type)).then_some(())?;
        Some(Self { planner, installed: recall(&TYPES, sql_type, || Installed::of(sql_type))? })
    }

    pub fn id_type(&self) -> Oid {
        self.installed.id_type
    }

    pub fn constant(&self, id: Option<ObjectId>) -> Node<'p> {
        Node::id(self.id_type(), id)
    }

    /// What an operator between two ids compares, if it is one of ours.
    pub fn comparison(&self, operator: Oid) -> Option<Comparison> {
        Some(self.operators().find(|ours| ours.oid == operator)?.comparison)
    }

    /// `None` if the user may not run it.
    pub fn operator(&self, comparison: Comparison) -> Option<Oid> {
        let operator = self.operators().find(|ours| ours.comparison == comparison)?;
        self.permits(operator.function).then_some(operator.oid)
    }

    fn operators(&self) -> impl Iterator<Item = &Operator> {
        self.installed.operators.iter().flatten()
    }

    pub fn is(&self, function: Oid, ours: Function) -> bool {
        recall(&CODE, function, || Code::of(function)).is(ours)
    }

    /// `None` if it is not installed, as before `ALTER EXTENSION objectid UPDATE`, or if the user
    /// may not run it.
    pub fn function(&self, name: &CStr, types: &[Oid], code: Function) -> Option<Oid> {
        let schema = self.installed.schema;
        let function = recall(&FUNCTIONS, (schema, code as usize), || {
            // SAFETY: the keys are this cache's: a name, an `oidvector` and a schema.
            let function = unsafe {
                pg_sys::GetSysCacheOid(
                    compat::cache(pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP),
                    pg_sys::Anum_pg_proc_oid as i16,
                    name.as_ptr().into(),
                    pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
                    schema.into(),
                    Datum::null(),
                )
            };
            (function != InvalidOid && self.is(function, code)).then_some(function)
        });
        function.filter(|&function| self.permits(function))
    }

    /// Whether the user may run the function. If not everybody may, a cached plan is made again
    /// for another user, or when the privileges change.
    pub fn permits(&self, function: Oid) -> bool {
        if recall(&IS_PUBLIC, function, || compat::may_execute(function, compat::PUBLIC)) {
            return true;
        }
        self.planner.depend_on(function);
        // SAFETY: every query level has the state that all levels share.
        unsafe {
            (*(*self.planner.0).glob).dependsOnRole = true;
            compat::may_execute(function, pg_sys::GetUserId())
        }
    }
}
