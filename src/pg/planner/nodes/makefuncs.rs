//! Building expressions. The executor trusts their types, so each function here checks them.

use super::catalog::{Function, IdType, Operator};
use super::expr::Expr;
use super::list::List;
use super::node::Handle;
use crate::id::ObjectId;
use crate::pg::fmgr::varlena;
use crate::pg::memory::palloc;
use pgrx::pg_sys::CoercionForm::{
    COERCE_EXPLICIT_CALL, COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST,
};
use pgrx::pg_sys::{self, DEFAULT_COLLATION_OID, Datum, InvalidOid, NodeTag, Oid};

impl<'p> Expr<'p> {
    pub fn boolean(value: bool) -> Self {
        // SAFETY: it makes a `Const`.
        unsafe { Self::from_raw(pg!(makeBoolConst(value, false))) }
    }

    pub fn text(value: &str) -> Self {
        // SAFETY: the value is a `text`, in the planner's memory.
        unsafe { Self::make_const(pg_sys::TEXTOID, varlena(value.as_bytes())) }
    }

    pub fn regprocedure(function: Oid) -> Self {
        // SAFETY: any OID is one.
        unsafe { Self::make_const(pg_sys::REGPROCEDUREOID, function.into()) }
    }

    /// `''::void`
    pub fn void() -> Self {
        // SAFETY: its value is never read.
        unsafe {
            Self::from_raw(pg!(makeConst(
                pg_sys::VOIDOID,
                -1,
                InvalidOid,
                4,
                Datum::null(),
                false,
                true
            )))
        }
    }

    pub fn id(IdType(sql_type): IdType, id: Option<ObjectId>) -> Self {
        let (value, length) =
            (id.map_or(Datum::null(), |id| palloc(id).into()), ObjectId::LEN as i32);
        // SAFETY: the type has that length, and so is passed by reference.
        unsafe {
            Self::from_raw(pg!(makeConst(
                sql_type,
                -1,
                InvalidOid,
                length,
                value,
                id.is_none(),
                false
            )))
        }
    }

    pub fn and(conditions: List<Self>) -> Self {
        // SAFETY: it takes a list of expressions.
        unsafe { Self::from_raw(pg!(make_andclause(conditions.0))) }
    }

    pub fn or(arms: List<Self>) -> Self {
        // SAFETY: it takes a list of expressions.
        unsafe { Self::from_raw(pg!(make_orclause(arms.0))) }
    }

    pub fn op(operator: Operator, left: Self, right: Self) -> Self {
        assert!(left.expr_type() == operator.operands && right.expr_type() == operator.operands);
        let expr = palloc(pg_sys::OpExpr {
            xpr: tag(NodeTag::T_OpExpr),
            opno: operator.oid,
            opfuncid: operator.function,
            opresulttype: pg_sys::BOOLOID,
            args: List::of(&[left, right]).0,
            location: -1,
            ..Default::default()
        });
        // SAFETY: it is an expression.
        unsafe { Self::from_raw(expr) }
    }

    /// `left <operator> ANY (array)`
    pub fn op_any(operator: Operator, left: Self, array: Self) -> Self {
        // SAFETY: it takes no pointer.
        let element = unsafe { pg!(get_element_type(array.expr_type())) };
        assert!(left.expr_type() == operator.operands && element == operator.operands);
        let expr = palloc(pg_sys::ScalarArrayOpExpr {
            xpr: tag(NodeTag::T_ScalarArrayOpExpr),
            opno: operator.oid,
            opfuncid: operator.function,
            useOr: true,
            args: List::of(&[left, array]).0,
            location: -1,
            ..Default::default()
        });
        // SAFETY: it is an expression.
        unsafe { Self::from_raw(expr) }
    }

    pub fn null_test(self, is_null: bool) -> Self {
        use pg_sys::NullTestType::{IS_NOT_NULL, IS_NULL};
        let test = palloc(pg_sys::NullTest {
            xpr: tag(NodeTag::T_NullTest),
            arg: self.0.cast(),
            nulltesttype: if is_null { IS_NULL } else { IS_NOT_NULL },
            argisrow: false,
            location: -1,
        });
        // SAFETY: it is an expression.
        unsafe { Self::from_raw(test) }
    }

    /// A last argument of type `"any"` is variadic. The result has no collation.
    pub fn func(function: Function, args: List<Self>) -> Self {
        let mut given = args.iter().map(Self::expr_type);
        let is_variadic = function.arguments.contains(&pg_sys::ANYOID);
        let mut wanted = function.arguments.into_iter().filter(|&sql_type| sql_type != InvalidOid);
        assert!(wanted.all(|wanted| {
            given.next().is_some_and(|given| wanted == given || wanted == pg_sys::ANYOID)
        }));
        assert!(is_variadic || given.next().is_none());
        let (Function { oid, result, .. }, none) = (function, InvalidOid);
        // SAFETY: it makes a `FuncExpr` of live expressions.
        unsafe {
            Self::from_raw(pg!(makeFuncExpr(oid, result, args.0, none, none, COERCE_EXPLICIT_CALL)))
        }
    }

    /// The array of what `function` gives for each text in this array. `None` for any other value.
    pub fn map_texts(self, function: Function) -> Option<Self> {
        (self.expr_type() == pg_sys::TEXTARRAYOID).then_some(())?;
        // SAFETY: both are expressions, and the first stands for an element in the second.
        unsafe {
            let element = Self::from_raw(palloc(pg_sys::CaseTestExpr {
                xpr: tag(NodeTag::T_CaseTestExpr),
                typeId: pg_sys::TEXTOID,
                typeMod: -1,
                collation: InvalidOid,
            }));
            Some(Self::from_raw(palloc(pg_sys::ArrayCoerceExpr {
                xpr: tag(NodeTag::T_ArrayCoerceExpr),
                arg: self.0.cast(),
                elemexpr: Self::func(function, List::of(&[element])).0.cast(),
                resulttype: pg!(get_array_type(function.result)),
                resulttypmod: -1,
                resultcollid: InvalidOid,
                coerceformat: COERCE_EXPLICIT_CAST,
                location: -1,
            })))
        }
    }

    /// `GREATEST` or `LEAST` of one or more values.
    pub fn min_max(values: List<Self>, is_greatest: bool) -> Self {
        use pg_sys::MinMaxOp::{IS_GREATEST, IS_LEAST};
        let minmaxtype = values.get(0).expect("there is a value").expr_type();
        assert!(values.iter().all(|value| value.expr_type() == minmaxtype));
        let expr = palloc(pg_sys::MinMaxExpr {
            xpr: tag(NodeTag::T_MinMaxExpr),
            minmaxtype,
            op: if is_greatest { IS_GREATEST } else { IS_LEAST },
            args: values.0,
            location: -1,
            ..Default::default()
        });
        // SAFETY: it is an expression.
        unsafe { Self::from_raw(expr) }
    }

    /// `self::text`, as the parser makes it.
    pub fn cast_to_text(self) -> Self {
        let cast = palloc(pg_sys::CoerceViaIO {
            xpr: tag(NodeTag::T_CoerceViaIO),
            arg: self.0.cast(),
            resulttype: pg_sys::TEXTOID,
            resultcollid: DEFAULT_COLLATION_OID,
            coerceformat: COERCE_EXPLICIT_CAST,
            location: -1,
        });
        // SAFETY: it is an expression.
        unsafe { Self::from_raw(cast) }
    }

    /// In a `RelabelType` to `base`, which is its own type or the base of its domain.
    pub fn relabel(self, base: Oid) -> Self {
        // SAFETY: it wraps a live expression, whose values are stored as those of `base` are.
        unsafe {
            assert!(pg!(getBaseType(self.expr_type())) == base);
            Self::from_raw(pg!(makeRelabelType(
                self.0.cast(),
                base,
                -1,
                InvalidOid,
                COERCE_IMPLICIT_CAST
            )))
        }
    }

    /// The planner edits expressions in place, so no two conditions may share one.
    pub fn copy(self) -> Self {
        // SAFETY: it copies a live expression.
        unsafe { Self::from_raw(pg!(copyObjectImpl(self.0.cast()))) }
    }
}

fn tag(type_: NodeTag) -> pg_sys::Expr {
    pg_sys::Expr { type_ }
}
