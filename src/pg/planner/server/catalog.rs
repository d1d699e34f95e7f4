//! Catalog look-ups. They ignore `search_path` and USAGE, and keep no OID beyond the call.

use super::{Node, Planner};
use crate::id::ObjectId;
use crate::id::range::Comparison;
use crate::pg::fmgr::{Code, Function};
use crate::pg::index;
use crate::pg::io::objectid_out;
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid};
use std::cell::RefCell;
use std::ffi::CStr;

/// The btree family of dates and times, from pg_opfamily.dat; the bindings lack it.
pub(super) const TIME_FAMILY: Oid = Oid::from_u32(434);
/// That one, and those of integers, floats and `numeric`.
const ORDERED_FAMILIES: [u32; 4] = [TIME_FAMILY.to_u32(), 1976, 1970, 1988];

/// What a built-in operator between times, or between numbers, compares.
pub fn built_in_comparison(operator: Oid) -> Option<Comparison> {
    let in_family = |family| comparison_in(operator, Oid::from_u32(family));
    is_built_in(operator).then(|| ORDERED_FAMILIES.into_iter().find_map(in_family))?
}

fn comparison_in(operator: Oid, family: Oid) -> Option<Comparison> {
    // SAFETY: it takes no pointer.
    index::comparison(unsafe { pg_sys::get_op_opfamily_strategy(operator, family) } as u32)
}

pub fn is_built_in(object: Oid) -> bool {
    object.to_u32() < pg_sys::FirstNormalObjectId
}

pub fn operator_function(operator: Oid) -> Oid {
    // SAFETY: it takes no pointer.
    unsafe { pg_sys::get_opcode(operator) }
}

/// Whether only equal bytes are equal text.
pub fn is_deterministic(collation: Oid) -> bool {
    // SAFETY: it takes no pointer.
    collation != InvalidOid && unsafe { pg_sys::get_collation_isdeterministic(collation) }
}

/// The family of the type's default btree class.
pub(super) fn btree_family(sql_type: Oid) -> Oid {
    let wanted = pg_sys::TYPECACHE_BTREE_OPFAMILY as i32;
    // SAFETY: a type cache entry lasts as long as the process.
    unsafe { (*pg_sys::lookup_type_cache(sql_type, wanted)).btree_opf }
}

pub(super) fn btree_operator(sql_type: Oid, comparison: Comparison) -> Option<Oid> {
    // The strategies are numbered from 1, in this order.
    let (family, strategy) = (btree_family(sql_type), comparison as i16 + 1);
    // SAFETY: it takes no pointer.
    let operator = unsafe { pg_sys::get_opfamily_member(family, sql_type, sql_type, strategy) };
    (operator != InvalidOid).then_some(operator)
}

/// Our type, and the functions that are installed beside it.
pub struct Extension<'p> {
    planner: Planner<'p>,
    pub id_type: Oid,
    schema: Oid,
    /// What has been looked up, because one query can have thousands of conditions.
    found: RefCell<Vec<(Function, Option<Oid>)>>,
    permitted: RefCell<Vec<(Oid, bool)>>,
}

impl<'p> Extension<'p> {
    /// `None` unless the type is `objectid` or a domain over it.
    pub fn of_type(planner: Planner<'p>, sql_type: Oid) -> Option<Self> {
        if is_built_in(sql_type) {
            return None;
        }
        let mut output = InvalidOid;
        // SAFETY: the two results are writable.
        let (id_type, schema) = unsafe {
            (pg_sys::get_typlen(sql_type) == ObjectId::LEN as i16).then_some(())?;
            pg_sys::getTypeOutputInfo(sql_type, &mut output, &mut false);
            (pg_sys::getBaseType(sql_type), pg_sys::get_func_namespace(output))
        };
        let (found, permitted) = Default::default();
        Code::of(output).is(objectid_out).then_some(Self {
            planner,
            id_type,
            schema,
            found,
            permitted,
        })
    }

    /// The column as an `objectid`, if it is one or is of a domain over it.
    pub fn id_column(&self, column: Node<'p>) -> Option<Node<'p>> {
        let (column, sql_type) = (column.unlabelled(), column.unlabelled().sql_type());
        // SAFETY: it takes no pointer.
        (sql_type == self.id_type || unsafe { pg_sys::getBaseType(sql_type) } == self.id_type)
            .then(|| column.labelled(self.id_type))
    }

    pub fn constant(&self, id: ObjectId) -> Node<'p> {
        Node::id(self.id_type, id)
    }

    /// What an operator between two ids compares, if it is one of ours.
    pub fn comparison(&self, operator: Oid) -> Option<Comparison> {
        let comparison = comparison_in(operator, btree_family(self.id_type))?;
        (btree_operator(self.id_type, comparison) == Some(operator)).then_some(comparison)
    }

    /// `None` if the user may not run it.
    pub fn operator(&self, comparison: Comparison) -> Option<Oid> {
        btree_operator(self.id_type, comparison)
            .filter(|&found| self.permits(operator_function(found)))
    }

    /// `None` if it is not installed, as before `ALTER EXTENSION objectid UPDATE`, or if the user
    /// may not run it.
    pub fn function(&self, name: &CStr, types: &[Oid], code: Function) -> Option<Oid> {
        let is_same = |(known, _): &&(Function, _)| std::ptr::fn_addr_eq(*known, code);
        if let Some(&(_, function)) = self.found.borrow().iter().find(is_same) {
            return function;
        }
        // SAFETY: the keys are this cache's: a name, an `oidvector` and a schema.
        let function = unsafe {
            pg_sys::GetSysCacheOid(
                pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
                pg_sys::Anum_pg_proc_oid as i16,
                name.as_ptr().into(),
                pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
                self.schema.into(),
                Datum::null(),
            )
        };
        let is_ours = function != InvalidOid && Code::of(function).is(code);
        let function = (is_ours && self.permits(function)).then_some(function);
        self.found.borrow_mut().push((code, function));
        function
    }

    /// Whether the user may run the function.
    pub fn permits(&self, function: Oid) -> bool {
        if let Some(&(_, answer)) = self.permitted.borrow().iter().find(|(f, _)| *f == function) {
            return answer;
        }
        let answer = self.planner.may_execute(function);
        self.permitted.borrow_mut().push((function, answer));
        answer
    }
}
