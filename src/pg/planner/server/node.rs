//! Reading expressions.

use super::List;
use crate::pg::fmgr::Arg;
use crate::pg::server::check_stack_depth;
use pgrx::pg_sys::{self, BoolExprType, Datum, NodeTag, NullTestType, Oid};
use std::marker::PhantomData;

/// Any node, or null. `==` is identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node<'p>(pub(super) *mut pg_sys::Node, PhantomData<&'p ()>);

/// The kinds of condition that the planner code tells apart.
pub enum Shape<'p> {
    And(List<'p>),
    Or(List<'p>),
    /// `NOT x`, `x IS TRUE` and the like.
    Test(Node<'p>),
    IsNull(Node<'p>, bool),
    Operator {
        operator: Oid,
        collation: Oid,
        operands: List<'p>,
    },
    /// `left <operator> ANY (array)`
    AnyOf {
        operator: Oid,
        collation: Oid,
        left: Node<'p>,
        array: Node<'p>,
    },
    /// `left <operator> ALL (…)`
    AllOf(Node<'p>),
    /// `(a, b, …) < (x, y, …)`, with the operators for the first two pairs.
    Row {
        operators: [Oid; 2],
        left: List<'p>,
        right: List<'p>,
    },
    Other,
}

/// The struct behind a tag.
pub(super) trait Tagged {
    const TAG: NodeTag;
}

macro_rules! tagged {
    ($($name:ident = $tag:ident),* $(,)?) => {$(
        impl Tagged for pg_sys::$name {
            const TAG: NodeTag = NodeTag::$tag;
        }
    )*};
}

tagged! {
    ArrayExpr = T_ArrayExpr,
    BitmapAndPath = T_BitmapAndPath,
    BitmapHeapPath = T_BitmapHeapPath,
    BitmapOrPath = T_BitmapOrPath,
    BoolExpr = T_BoolExpr,
    BooleanTest = T_BooleanTest,
    CoerceViaIO = T_CoerceViaIO,
    Const = T_Const,
    CurrentOfExpr = T_CurrentOfExpr,
    CustomPath = T_CustomPath,
    FromExpr = T_FromExpr,
    FuncExpr = T_FuncExpr,
    IndexClause = T_IndexClause,
    IndexOptInfo = T_IndexOptInfo,
    IndexPath = T_IndexPath,
    JoinExpr = T_JoinExpr,
    List = T_List,
    MergeAppendPath = T_MergeAppendPath,
    NullTest = T_NullTest,
    OpExpr = T_OpExpr,
    Param = T_Param,
    ParamPathInfo = T_ParamPathInfo,
    PathKey = T_PathKey,
    PlanInvalItem = T_PlanInvalItem,
    RangeTblRef = T_RangeTblRef,
    RelabelType = T_RelabelType,
    RestrictInfo = T_RestrictInfo,
    RowCompareExpr = T_RowCompareExpr,
    ScalarArrayOpExpr = T_ScalarArrayOpExpr,
    StatisticExtInfo = T_StatisticExtInfo,
    TargetEntry = T_TargetEntry,
    SupportRequestSelectivity = T_SupportRequestSelectivity,
    SupportRequestSimplify = T_SupportRequestSimplify,
    Var = T_Var,
}

impl Arg for Node<'_> {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self::new(datum.cast_mut_ptr::<pg_sys::Node>())
    }
}

impl<'p> Node<'p> {
    pub(super) fn new<T>(node: *mut T) -> Self {
        Self(node.cast(), PhantomData)
    }

    pub(super) fn pointer<T: Tagged>(self) -> Option<*mut T> {
        // SAFETY: every node starts with its tag.
        unsafe { pgrx::is_a(self.0, T::TAG) }.then_some(self.0.cast())
    }

    /// A copy of the struct, so that no reference is held while the server changes it.
    pub(super) fn read<T: Tagged + Copy>(self) -> Option<T> {
        // SAFETY: the tag says that it is a `T`.
        self.pointer().map(|node| unsafe { *node })
    }

    /// Empty unless the node is a list.
    pub(super) fn list(self) -> List<'p> {
        List::new(self.pointer().unwrap_or_default())
    }

    pub fn shape(self) -> Shape<'p> {
        if let Some(expr) = self.read::<pg_sys::OpExpr>() {
            let operands = List::new(expr.args);
            Shape::Operator { operator: expr.opno, collation: expr.inputcollid, operands }
        } else if let Some(expr) = self.read::<pg_sys::BoolExpr>() {
            check_stack_depth();
            match expr.boolop {
                BoolExprType::AND_EXPR => Shape::And(List::new(expr.args)),
                BoolExprType::OR_EXPR => Shape::Or(List::new(expr.args)),
                _ => List::new(expr.args).get(0).map_or(Shape::Other, Shape::Test),
            }
        } else if let Some(test) = self.read::<pg_sys::BooleanTest>() {
            check_stack_depth();
            Shape::Test(Self::new(test.arg))
        } else if let Some(test) = self.read::<pg_sys::NullTest>().filter(|test| !test.argisrow) {
            Shape::IsNull(Self::new(test.arg), test.nulltesttype == NullTestType::IS_NULL)
        } else if let Some(expr) = self.read::<pg_sys::ScalarArrayOpExpr>()
            && let Some((left, array)) = List::new(expr.args).pair()
        {
            match expr.useOr {
                true => {
                    Shape::AnyOf { operator: expr.opno, collation: expr.inputcollid, left, array }
                }
                false => Shape::AllOf(left),
            }
        } else if let Some(expr) = self.read::<pg_sys::RowCompareExpr>()
            && List::new(expr.opnos).len() >= 2
        {
            // SAFETY: that list holds at least two OIDs.
            let operators = [0, 1].map(|n| unsafe { (*(*expr.opnos).elements.add(n)).oid_value });
            Shape::Row { operators, left: List::new(expr.largs), right: List::new(expr.rargs) }
        } else {
            Shape::Other
        }
    }

    /// The function behind a call or an operator, and its arguments.
    pub fn call(self) -> Option<(Oid, List<'p>)> {
        let call = self.read::<pg_sys::FuncExpr>().map(|call| (call.funcid, call.args));
        let operator = || self.read::<pg_sys::OpExpr>().map(|call| (call.opfuncid, call.args));
        call.or_else(operator).map(|(function, arguments)| (function, List::new(arguments)))
    }

    /// `x`, if this is `x::text` or `x::varchar` by way of the type's output function.
    pub fn printed(self) -> Option<Self> {
        let cast = self.unlabelled().read::<pg_sys::CoerceViaIO>()?;
        matches!(cast.resulttype, pg_sys::TEXTOID | pg_sys::VARCHAROID).then(|| Self::new(cast.arg))
    }

    /// Without a cast that changes only the type's name, as that of a domain does.
    pub fn unlabelled(self) -> Self {
        self.read::<pg_sys::RelabelType>().map_or(self, |cast| Self::new(cast.arg))
    }

    /// For a column, its table's place in the range table, and its own number.
    pub fn column(self) -> Option<(u32, i16)> {
        let column = self.unlabelled().read::<pg_sys::Var>().filter(|var| var.varlevelsup == 0)?;
        Some((column.varno.try_into().ok()?, column.varattno))
    }

    pub fn sql_type(self) -> Oid {
        // SAFETY: it reads a live node, and raises an error if that is no expression.
        self.read::<pg_sys::Var>()
            .map_or_else(|| unsafe { pg_sys::exprType(self.0) }, |var| var.vartype)
    }

    pub fn equals(self, other: Self) -> bool {
        // SAFETY: it reads two live nodes.
        unsafe { pg_sys::equal(self.0.cast(), other.0.cast()) }
    }

    /// Whether the value is the same for every row of a scan.
    pub fn is_fixed(self) -> bool {
        // SAFETY: it reads a live expression.
        self.is_constant() || unsafe { pg_sys::is_pseudo_constant_clause(self.0) }
    }

    /// Whether it may be copied, and evaluated more or less often than written.
    pub fn is_repeatable(self) -> bool {
        // SAFETY: they read a live expression.
        self.is_constant()
            || unsafe {
                !pg_sys::contain_volatile_functions(self.0) && !pg_sys::contain_subplans(self.0)
            }
    }

    /// A support function's reply: the request if it asks for a selectivity, or else null.
    pub fn answer_selectivity(self, selectivity: f64) -> Datum {
        self.pointer::<pg_sys::SupportRequestSelectivity>().map_or(Datum::null(), |request| {
            // SAFETY: the request is there to be filled in.
            unsafe { (*request).selectivity = selectivity };
            request.into()
        })
    }
}
