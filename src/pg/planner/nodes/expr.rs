//! Reading expressions.

use super::list::List;
use super::node::{Cast, Handle};
use crate::id::ObjectId;
use crate::pg::array::Array;
use crate::pg::bounds::Value;
use crate::pg::compat;
use crate::pg::fmgr::{Arg, catch_panic};
use crate::pg::memory::PgVec;
use crate::pg::server::check_stack_depth;
use core::ffi::c_void;
use pgrx::pg_sys::{self, BoolExprType, Datum, InvalidOid, NodeTag, NullTestType, Oid};

handle! {
    /// An expression, with no `RestrictInfo` in it.
    Expr(pg_sys::Node)
}

arguments! { List<Expr<'a>> = |datum| List::from_raw(datum.cast_mut_ptr()); }

/// The kinds of condition that the planner code tells apart.
pub enum Shape<'p> {
    And(List<Expr<'p>>),
    Or(List<Expr<'p>>),
    NullTest {
        arg: Expr<'p>,
        is_null: bool,
    },
    OpExpr {
        operator: Oid,
        collation: Oid,
        args: List<Expr<'p>>,
    },
    /// `left <operator> ANY (array)`
    Any {
        operator: Oid,
        collation: Oid,
        left: Expr<'p>,
        array: Expr<'p>,
    },
    /// `left <operator> ALL (…)`
    All {
        operator: Oid,
        left: Expr<'p>,
    },
    /// `(a, b, …) < (x, y, …)`, with the operators for the first two pairs.
    RowCompare {
        operators: [Oid; 2],
        left: List<Expr<'p>>,
        right: List<Expr<'p>>,
    },
    Other,
}

impl<'p> Expr<'p> {
    pub fn shape(self) -> Shape<'p> {
        // SAFETY: the arguments of an expression are expressions.
        unsafe {
            if let Some(expr) = self.read::<pg_sys::OpExpr>() {
                let args = List::from_raw(expr.args);
                Shape::OpExpr { operator: expr.opno, collation: expr.inputcollid, args }
            } else if let Some(expr) = self.read::<pg_sys::BoolExpr>() {
                check_stack_depth();
                match expr.boolop {
                    BoolExprType::AND_EXPR => Shape::And(List::from_raw(expr.args)),
                    BoolExprType::OR_EXPR => Shape::Or(List::from_raw(expr.args)),
                    _ => Shape::Other,
                }
            } else if let Some(test) = self.read::<pg_sys::NullTest>().filter(|test| !test.argisrow)
            {
                let is_null = test.nulltesttype == NullTestType::IS_NULL;
                Shape::NullTest { arg: Self::from_raw(test.arg), is_null }
            } else if let Some(expr) = self.read::<pg_sys::ScalarArrayOpExpr>()
                && let Some((left, array)) = List::from_raw(expr.args).pair()
            {
                let (operator, collation) = (expr.opno, expr.inputcollid);
                if expr.useOr {
                    Shape::Any { operator, collation, left, array }
                } else {
                    Shape::All { operator, left }
                }
            } else if let Some(expr) = self.read::<pg_sys::RowCompareExpr>()
                && (*expr.opnos).length >= 2
            {
                let operators = [0, 1].map(|n| (*(*expr.opnos).elements.add(n)).oid_value);
                let (left, right) = (List::from_raw(expr.largs), List::from_raw(expr.rargs));
                Shape::RowCompare { operators, left, right }
            } else {
                Shape::Other
            }
        }
    }

    /// The function behind a call or an operator, and its arguments.
    pub fn call(self) -> Option<(Oid, List<Self>)> {
        let call = self.read::<pg_sys::FuncExpr>().map(|call| (call.funcid, call.args));
        let operator = || self.read::<pg_sys::OpExpr>().map(|call| (call.opfuncid, call.args));
        // SAFETY: the arguments of an expression are expressions.
        call.or_else(operator).map(|(function, args)| (function, unsafe { List::from_raw(args) }))
    }

    /// `x`, if this is `x::text` or `x::varchar` by way of the type's output function.
    pub fn text_cast_arg(self) -> Option<Self> {
        let cast = self.without_relabel().read::<pg_sys::CoerceViaIO>()?;
        let is_string = matches!(cast.resulttype, pg_sys::TEXTOID | pg_sys::VARCHAROID);
        // SAFETY: the argument of an expression is an expression.
        is_string.then(|| unsafe { Self::from_raw(cast.arg) })
    }

    /// Without a cast that changes only the type's name, as that of a domain does.
    pub fn without_relabel(self) -> Self {
        // SAFETY: the argument of an expression is an expression.
        self.read::<pg_sys::RelabelType>().map_or(self, |cast| unsafe { Self::from_raw(cast.arg) })
    }

    /// For a `Var` of this query level, its relid and its attribute number.
    pub fn var(self) -> Option<(u32, i16)> {
        let var =
            self.without_relabel().read::<pg_sys::Var>().filter(|var| var.varlevelsup == 0)?;
        Some((var.varno.try_into().ok()?, var.varattno))
    }

    pub fn expr_type(self) -> Oid {
        // SAFETY: it reads a live expression.
        self.read::<pg_sys::Var>()
            .map_or_else(|| unsafe { pg!(exprType(self.0)) }, |var| var.vartype)
    }

    pub fn equal(self, other: Self) -> bool {
        // SAFETY: it reads two live expressions.
        unsafe { pg!(equal(self.0.cast(), other.0.cast())) }
    }

    /// Whether the value is the same for every row of a scan.
    pub fn is_pseudo_constant(self) -> bool {
        // SAFETY: it reads a live expression.
        self.is_const() || unsafe { pg!(is_pseudo_constant_clause(self.0)) }
    }

    /// Whether it may be copied, and evaluated more or less often than written.
    pub fn is_repeatable(self) -> bool {
        // SAFETY: they read a live expression.
        self.is_const()
            || unsafe { !pg!(contain_volatile_functions(self.0)) && !pg!(contain_subplans(self.0)) }
    }

    pub fn tag(self) -> NodeTag {
        // SAFETY: it is a live expression.
        unsafe { (*self.0).type_ }
    }

    /// Whether `test` holds for it, or for any expression inside it.
    pub fn any_part(self, test: fn(Expr) -> bool) -> bool {
        unsafe extern "C-unwind" fn walker(node: *mut pg_sys::Node, test: *mut c_void) -> bool {
            // SAFETY: the node is null, a list or an expression, and `test` is the one above.
            unsafe {
                let is_expr = !node.is_null() && (*node).type_ != NodeTag::T_List;
                (is_expr
                    && catch_panic(|| (*test.cast::<fn(Expr) -> bool>())(Expr::from_raw(node))))
                    || compat::expression_tree_walker(node, walker, test)
            }
        }
        // SAFETY: it is a live expression.
        unsafe { walker(self.0, (&raw const test).cast_mut().cast()) }
    }

    /// Whether `estimate_expression_value` would leave it unknown. Asking that would run the user's
    /// stable functions once more.
    pub fn is_unknown_to_estimates(self) -> bool {
        use NodeTag::{T_CoerceToDomain, T_Param, T_PlaceHolderVar, T_Var};
        !self.is_const()
            && self.any_part(|part| {
                matches!(part.tag(), T_Param | T_Var | T_PlaceHolderVar | T_CoerceToDomain)
            })
    }

    pub fn is_const(self) -> bool {
        self.is::<pg_sys::Const>()
    }

    pub fn is_true(self) -> bool {
        self.read::<pg_sys::Const>().is_some_and(|c| !c.constisnull && c.constvalue.value() == 1)
    }

    /// `None` unless it is a constant that is not NULL, of a type that steps take.
    pub fn const_value(self) -> Option<Value<'p>> {
        let constant = self.read::<pg_sys::Const>().filter(|constant| !constant.constisnull)?;
        // SAFETY: a constant has its type, and lasts as long as the expression.
        unsafe { Value::of(constant.constvalue, constant.consttype) }
    }

    /// For a constant of twelve bytes, its value or `None` for NULL.
    pub fn const_id(self) -> Option<Option<ObjectId>> {
        let constant =
            self.read::<pg_sys::Const>().filter(|c| c.constlen == ObjectId::LEN as i32)?;
        // SAFETY: a value of that length is passed by reference.
        Some((!constant.constisnull).then(|| unsafe { ObjectId::from_datum(constant.constvalue) }))
    }

    /// `None` unless it is a constant array that is not NULL.
    pub fn const_array(self) -> Option<Array<'p>> {
        let constant = self.read::<pg_sys::Const>().filter(|constant| !constant.constisnull)?;
        // SAFETY: a type with an element type is an array type.
        unsafe {
            let is_array = pg!(get_element_type(constant.consttype)) != InvalidOid;
            is_array.then(|| Array::from_datum(constant.constvalue))
        }
    }

    /// The elements of `ARRAY[…]` or of a constant array, unless there are more than `most`.
    pub fn elements(self, most: usize) -> Option<PgVec<Self>> {
        // SAFETY: the elements of an expression are expressions. Those of a constant have its element
        // type, and last as long as it does.
        let elements: PgVec<_> = unsafe {
            if let Some(array) = self.read::<pg_sys::ArrayExpr>().filter(|array| !array.multidims) {
                List::from_raw(array.elements).iter().take(most + 1).collect()
            } else {
                let array = self.const_array()?;
                let values = array.elements().flatten().take(most + 1);
                values.map(|value| Self::make_const(array.element_type(), value)).collect()
            }
        };
        (elements.len() <= most).then_some(elements)
    }

    /// # Safety
    /// `value` is of that type, and lasts for `'p`.
    pub(super) unsafe fn make_const(sql_type: Oid, value: Datum) -> Self {
        let (mut length, mut by_value) = (0, false);
        // SAFETY: the two results are writable, and describe the value.
        unsafe {
            pg!(get_typlenbyval(sql_type, &raw mut length, &raw mut by_value));
            let collation = pg!(get_typcollation(sql_type));
            let length = length.into();
            Self::from_raw(pg!(makeConst(sql_type, -1, collation, length, value, false, by_value)))
        }
    }
}
