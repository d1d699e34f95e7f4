//! Building expressions. The executor trusts their types, so each function here checks them.

use super::catalog::{Function, IdType, Operator};
use super::expr::Expr;
use super::list::List;
use super::node::Handle;
use super::planner_info::PlannerInfo;
use crate::id::ObjectId;
use crate::pg::fmgr::varlena;
use crate::pg::memory::palloc;
use pgrx::pg_sys::CoercionForm::{
    COERCE_EXPLICIT_CALL, COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST,
};
use pgrx::pg_sys::{self, DEFAULT_COLLATION_OID, Datum, InvalidOid, NodeTag, Oid};

/// A new node takes its lifetime from a handle. These may be given no other, so they take the planner.
impl<'p> PlannerInfo<'p> {
    pub fn make_bool(self, value: bool) -> Expr<'p> {
        // SAFETY: it makes a `Const`.
        unsafe { Expr::from_raw(pg!(makeBoolConst(value, false))) }
    }

    pub fn make_text(self, value: &str) -> Expr<'p> {
        // SAFETY: the value is a `text`, in the planner's memory.
        unsafe { Expr::make_const(pg_sys::TEXTOID, varlena(value.as_bytes())) }
    }

    pub fn make_regprocedure(self, function: Oid) -> Expr<'p> {
        // SAFETY: any OID is one.
        unsafe { make_fixed_const(pg_sys::REGPROCEDUREOID, 4, Some(function.into())) }
    }

    /// `''::void`
    pub fn make_void(self) -> Expr<'p> {
        // SAFETY: its value is never read.
        unsafe { make_fixed_const(pg_sys::VOIDOID, 4, Some(Datum::null())) }
    }

    pub fn make_id(self, IdType(sql_type): IdType, id: Option<ObjectId>) -> Expr<'p> {
        // SAFETY: the type has that length, and the value is in the planner's memory.
        unsafe { make_fixed_const(sql_type, ObjectId::LEN, id.map(|id| palloc(id).into())) }
    }

    pub fn make_and(self, conditions: List<Expr<'p>>) -> Expr<'p> {
        // SAFETY: it takes a list of expressions.
        unsafe { Expr::from_raw(pg!(make_andclause(conditions.0))) }
    }

    pub fn make_or(self, arms: List<Expr<'p>>) -> Expr<'p> {
        // SAFETY: it takes a list of expressions.
        unsafe { Expr::from_raw(pg!(make_orclause(arms.0))) }
    }
}

impl<'p> Expr<'p> {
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

    /// A call with one or more arguments. A last one of type `"any"` is variadic. The result has no
    /// collation.
    pub fn func(function: Function, args: List<Self>) -> Self {
        let mut given = args.iter().map(Self::expr_type);
        let is_variadic = function.arguments.contains(&pg_sys::ANYOID);
        let mut wanted = function.arguments.into_iter().filter(|&sql_type| sql_type != InvalidOid);
        assert!(wanted.all(|wanted| {
            given.next().is_some_and(|given| wanted == given || wanted == pg_sys::ANYOID)
        }));
        assert!(!args.is_empty() && (is_variadic || given.next().is_none()));
        let (Function { oid, result, .. }, none) = (function, InvalidOid);
        // SAFETY: it makes a `FuncExpr` of live expressions.
        unsafe {
            Self::from_raw(pg!(makeFuncExpr(oid, result, args.0, none, none, COERCE_EXPLICIT_CALL)))
        }
    }

    /// The array of what `function` gives for each text in this array. `None` for any other value.
    pub fn map_texts(self, function: Function) -> Option<Self> {
        if self.expr_type() != pg_sys::TEXTARRAYOID {
            return None;
        }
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
            let arg = self.0.cast();
            Self::from_raw(pg!(makeRelabelType(arg, base, -1, InvalidOid, COERCE_IMPLICIT_CAST)))
        }
    }

    /// The planner edits expressions in place, so no two conditions may share one.
    pub fn copy(self) -> Self {
        // SAFETY: it copies a live expression.
        unsafe { Self::from_raw(pg!(copyObjectImpl(self.0.cast()))) }
    }
}

/// # Safety
/// `value` is NULL, or of that type and lasts for `'p`. The type has that length and no collation.
unsafe fn make_fixed_const<'p>(sql_type: Oid, length: usize, value: Option<Datum>) -> Expr<'p> {
    let (datum, is_null) = (value.unwrap_or(Datum::null()), value.is_none());
    let (length, by_value) = (length as i32, length <= size_of::<Datum>());
    // SAFETY: as the caller promises.
    unsafe {
        Expr::from_raw(pg!(makeConst(sql_type, -1, InvalidOid, length, datum, is_null, by_value)))
    }
}

fn tag(type_: NodeTag) -> pg_sys::Expr {
    pg_sys::Expr { type_ }
}
