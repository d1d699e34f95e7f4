//! Building expressions.

use super::{List, Node, Planner};
use crate::id::ObjectId;
use crate::pg::memory::palloc;
use pgrx::pg_sys::CoercionForm::{
    COERCE_EXPLICIT_CALL, COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST,
};
use pgrx::pg_sys::{self, DEFAULT_COLLATION_OID, Datum, InvalidOid, NodeTag, Oid};

/// Constants come from the planner, which lends them its lifetime.
impl<'p> Planner<'p> {
    pub fn boolean(self, value: bool) -> Node<'p> {
        // SAFETY: it takes no pointer.
        Node::new(unsafe { pg_sys::makeBoolConst(value, false) })
    }

    pub fn integer(self, value: i32) -> Node<'p> {
        Node::constant(pg_sys::INT4OID, value.into())
    }

    pub fn text(self, value: &str) -> Node<'p> {
        // SAFETY: the string has that length.
        let text =
            unsafe { pg_sys::cstring_to_text_with_len(value.as_ptr().cast(), value.len() as i32) };
        Node::constant(pg_sys::TEXTOID, text.into())
    }

    pub fn text_array(self, texts: &[Node<'p>]) -> Node<'p> {
        Node::new(palloc(pg_sys::ArrayExpr {
            xpr: tag(NodeTag::T_ArrayExpr),
            array_typeid: pg_sys::TEXTARRAYOID,
            array_collid: DEFAULT_COLLATION_OID,
            element_typeid: pg_sys::TEXTOID,
            elements: List::of(texts).0,
            location: -1,
            ..Default::default()
        }))
    }
}

impl<'p> Node<'p> {
    /// `value` is of that type, and lasts as long as the planning.
    pub(super) fn constant(sql_type: Oid, value: Datum) -> Self {
        let (mut length, mut by_value) = (0, false);
        // SAFETY: the two results are writable, and describe the value.
        Self::new(unsafe {
            pg_sys::get_typlenbyval(sql_type, &mut length, &mut by_value);
            let collation = pg_sys::get_typcollation(sql_type);
            pg_sys::makeConst(sql_type, -1, collation, length.into(), value, false, by_value)
        })
    }

    pub(super) fn id(sql_type: Oid, id: Option<ObjectId>) -> Self {
        let (value, length) =
            (id.map_or(Datum::null(), |id| palloc(id).into()), ObjectId::LEN as i32);
        // SAFETY: the value has that length, and is passed by reference.
        Self::new(unsafe {
            pg_sys::makeConst(sql_type, -1, InvalidOid, length, value, id.is_none(), false)
        })
    }

    pub fn and(conditions: &[Self]) -> Self {
        // SAFETY: it takes a list of conditions.
        Self::new(unsafe { pg_sys::make_andclause(List::of(conditions).0) })
    }

    pub fn or(arms: &[Self]) -> Self {
        // SAFETY: it takes a list of conditions.
        Self::new(unsafe { pg_sys::make_orclause(List::of(arms).0) })
    }

    /// `operator` is a comparison of the operands' types.
    pub fn operator(operator: Oid, left: Self, right: Self) -> Self {
        Self::new(palloc(pg_sys::OpExpr {
            xpr: tag(NodeTag::T_OpExpr),
            opno: operator,
            // SAFETY: it takes no pointer.
            opfuncid: unsafe { pg_sys::get_opcode(operator) },
            opresulttype: pg_sys::BOOLOID,
            args: List::of(&[left, right]).0,
            location: -1,
            ..Default::default()
        }))
    }

    /// `left <operator> ANY (array)`
    pub fn any_of(operator: Oid, left: Self, array: Self) -> Self {
        Self::new(palloc(pg_sys::ScalarArrayOpExpr {
            xpr: tag(NodeTag::T_ScalarArrayOpExpr),
            opno: operator,
            // SAFETY: it takes no pointer.
            opfuncid: unsafe { pg_sys::get_opcode(operator) },
            useOr: true,
            args: List::of(&[left, array]).0,
            location: -1,
            ..Default::default()
        }))
    }

    pub fn null_test(self, is_null: bool) -> Self {
        use pg_sys::NullTestType::{IS_NOT_NULL, IS_NULL};
        Self::new(palloc(pg_sys::NullTest {
            xpr: tag(NodeTag::T_NullTest),
            arg: self.0.cast(),
            nulltesttype: if is_null { IS_NULL } else { IS_NOT_NULL },
            argisrow: false,
            location: -1,
        }))
    }

    /// `function` takes the arguments' types, and its result has no collation.
    pub fn call_of(function: Oid, arguments: &[Self]) -> Self {
        let (arguments, none) = (List::of(arguments).0, InvalidOid);
        // SAFETY: it makes a `FuncExpr` of live expressions.
        Self::new(unsafe {
            let result = pg_sys::get_func_rettype(function);
            pg_sys::makeFuncExpr(function, result, arguments, none, none, COERCE_EXPLICIT_CALL)
        })
    }

    /// The array of what `function` gives for each text in this array.
    pub fn map_texts(self, function: Oid) -> Self {
        let element = Self::new(palloc(pg_sys::CaseTestExpr {
            xpr: tag(NodeTag::T_CaseTestExpr),
            typeId: pg_sys::TEXTOID,
            typeMod: -1,
            collation: InvalidOid,
        }));
        let each = Self::call_of(function, &[element]);
        Self::new(palloc(pg_sys::ArrayCoerceExpr {
            xpr: tag(NodeTag::T_ArrayCoerceExpr),
            arg: self.0.cast(),
            elemexpr: each.0.cast(),
            // SAFETY: it takes no pointer.
            resulttype: unsafe { pg_sys::get_array_type(each.sql_type()) },
            resulttypmod: -1,
            resultcollid: InvalidOid,
            coerceformat: COERCE_EXPLICIT_CAST,
            location: -1,
        }))
    }

    /// `GREATEST` or `LEAST` of this and other values of its type.
    pub fn extreme(self, others: &[Self], is_greatest: bool) -> Self {
        use pg_sys::MinMaxOp::{IS_GREATEST, IS_LEAST};
        Self::new(palloc(pg_sys::MinMaxExpr {
            xpr: tag(NodeTag::T_MinMaxExpr),
            minmaxtype: self.sql_type(),
            op: if is_greatest { IS_GREATEST } else { IS_LEAST },
            args: [self].iter().chain(others).copied().collect::<List>().0,
            location: -1,
            ..Default::default()
        }))
    }

    /// `self::text`, as the parser makes it.
    pub fn cast_to_text(self) -> Self {
        Self::new(palloc(pg_sys::CoerceViaIO {
            xpr: tag(NodeTag::T_CoerceViaIO),
            arg: self.0.cast(),
            resulttype: pg_sys::TEXTOID,
            resultcollid: DEFAULT_COLLATION_OID,
            coerceformat: COERCE_EXPLICIT_CAST,
            location: -1,
        }))
    }

    /// As a value of `base`, which is its own type or the base of its domain.
    pub fn labelled(self, base: Oid) -> Self {
        if self.sql_type() == base {
            return self;
        }
        // SAFETY: it wraps a live expression.
        Self::new(unsafe {
            pg_sys::makeRelabelType(self.0.cast(), base, -1, InvalidOid, COERCE_IMPLICIT_CAST)
        })
    }

    /// The planner edits expressions in place, so no two conditions may share one.
    pub fn copy(self) -> Self {
        // SAFETY: it reads a live node.
        Self::new(unsafe { pg_sys::copyObjectImpl(self.0.cast()) })
    }
}

fn tag(type_: NodeTag) -> pg_sys::Expr {
    pg_sys::Expr { type_ }
}
