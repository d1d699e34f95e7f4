//! Reading and building expressions.

use super::List;
use crate::id::ObjectId;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, BoolExprType, Datum, InvalidOid, NodeTag, Oid};

/// Any node, or null.
#[derive(Clone, Copy)]
pub struct Node(pub(super) *mut pg_sys::Node);

/// The kinds of expression that the planner code tells apart.
pub enum Shape {
    And(List),
    Or(List),
    /// `NOT x`, `x IS TRUE` and the like.
    Test(Node),
    Operator {
        operator: Oid,
        operands: List,
        left: Node,
        right: Node,
    },
    /// A function of one argument.
    Call {
        function: Oid,
        result: Oid,
        argument: Node,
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
    AppendRelInfo = T_AppendRelInfo,
    BoolExpr = T_BoolExpr,
    BooleanTest = T_BooleanTest,
    Const = T_Const,
    FromExpr = T_FromExpr,
    FuncExpr = T_FuncExpr,
    IndexOptInfo = T_IndexOptInfo,
    JoinExpr = T_JoinExpr,
    List = T_List,
    OpExpr = T_OpExpr,
    RelabelType = T_RelabelType,
    RestrictInfo = T_RestrictInfo,
    SupportRequestIndexCondition = T_SupportRequestIndexCondition,
    SupportRequestSelectivity = T_SupportRequestSelectivity,
    TargetEntry = T_TargetEntry,
    SupportRequestSimplify = T_SupportRequestSimplify,
    Var = T_Var,
}

impl Arg for Node {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum.cast_mut_ptr())
    }
}

impl Node {
    pub(super) fn pointer<T: Tagged>(self) -> Option<*mut T> {
        // SAFETY: every node starts with its tag.
        unsafe { pgrx::is_a(self.0, T::TAG) }.then_some(self.0.cast())
    }

    pub(super) fn get<T: Tagged>(&self) -> Option<&T> {
        // SAFETY: the tag says that it is a `T`.
        self.pointer().map(|node| unsafe { &*node })
    }

    /// Empty unless the node is a list.
    pub(super) fn list(self) -> List {
        self.pointer().map_or(List::EMPTY, List)
    }

    pub fn shape(self) -> Shape {
        if let Some(expr) = self.get::<pg_sys::OpExpr>()
            && let operands = List(expr.args)
            && let Some((left, right)) = operands.pair()
        {
            Shape::Operator { operator: expr.opno, operands, left, right }
        } else if let Some(expr) = self.get::<pg_sys::FuncExpr>()
            && let mut arguments = List(expr.args).iter()
            && let (Some(argument), None) = (arguments.next(), arguments.next())
        {
            Shape::Call { function: expr.funcid, result: expr.funcresulttype, argument }
        } else if let Some(expr) = self.get::<pg_sys::BoolExpr>() {
            // SAFETY: it only compares the stack pointer with the limit; callers recurse on these.
            unsafe { pg_sys::check_stack_depth() };
            match expr.boolop {
                BoolExprType::AND_EXPR => Shape::And(List(expr.args)),
                BoolExprType::OR_EXPR => Shape::Or(List(expr.args)),
                _ => List(expr.args).iter().next().map_or(Shape::Other, Shape::Test),
            }
        } else {
            self.get::<pg_sys::BooleanTest>()
                .map_or(Shape::Other, |test| Shape::Test(Self(test.arg.cast())))
        }
    }

    /// The condition in a `RestrictInfo`; any other node is its own.
    pub fn clause(self) -> Self {
        self.get::<pg_sys::RestrictInfo>().map_or(self, |info| Self(info.clause.cast()))
    }

    /// False for two `RestrictInfo`s that are checked at different joins.
    pub fn applies_with(self, other: Self) -> bool {
        let tables =
            |node: Self| node.get::<pg_sys::RestrictInfo>().map(|info| info.required_relids);
        // SAFETY: both are sets of the planner's.
        tables(self).zip(tables(other)).is_none_or(|(a, b)| unsafe { pg_sys::bms_equal(a, b) })
    }

    /// For a column, possibly of a domain, its table's place in the range table.
    pub fn column_table(self) -> Option<u32> {
        let bare = self.get::<pg_sys::RelabelType>().map_or(self, |cast| Self(cast.arg.cast()));
        bare.get::<pg_sys::Var>().filter(|var| var.varlevelsup == 0)?.varno.try_into().ok()
    }

    /// For a column, its place among its table's, from 0.
    pub fn column_position(self) -> Option<usize> {
        let column = self.get::<pg_sys::Var>().filter(|var| var.varlevelsup == 0)?;
        (column.varattno - 1).try_into().ok()
    }

    /// For a constant of twelve bytes, its value or `None` for NULL.
    pub fn constant_id(self) -> Option<Option<ObjectId>> {
        let constant =
            self.get::<pg_sys::Const>().filter(|c| c.constlen == ObjectId::LEN as i32)?;
        // SAFETY: a value of that length is passed by reference.
        Some((!constant.constisnull).then(|| unsafe { ObjectId::from_datum(constant.constvalue) }))
    }

    pub fn sql_type(self) -> Oid {
        // SAFETY: it reads a live node, and raises an error if that is no expression.
        unsafe { pg_sys::exprType(self.0) }
    }

    pub fn equals(self, other: Self) -> bool {
        // SAFETY: it reads two live nodes.
        unsafe { pg_sys::equal(self.0.cast(), other.0.cast()) }
    }

    /// Whether the value is the same for every row of a scan.
    pub fn is_fixed(self) -> bool {
        // SAFETY: it reads a live expression.
        unsafe { pg_sys::is_pseudo_constant_clause(self.0) }
    }

    /// Whether it may be copied, and evaluated more or less often than written.
    pub fn is_repeatable(self) -> bool {
        // SAFETY: they read a live expression.
        unsafe { !pg_sys::contain_volatile_functions(self.0) && !pg_sys::contain_subplans(self.0) }
    }

    /// If this asks a support function to simplify a call, makes the plan depend on that function.
    pub fn record_simplified_function(self) {
        let request = self.get::<pg_sys::SupportRequestSimplify>();
        if let Some(request) = request.filter(|request| !request.root.is_null()) {
            // SAFETY: the request holds a call, and the planner does the same for one it inlines.
            unsafe {
                pg_sys::record_plan_function_dependency(request.root, (*request.fcall).funcid)
            };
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

    /// A support function's reply of one index condition.
    pub fn into_list(self) -> Datum {
        List::of(&[self]).0.into()
    }

    /// `sql_type` is that column's, and has no modifier or collation.
    pub fn column(table: u32, position: usize, sql_type: Oid) -> Self {
        let number = position as i16 + 1;
        // SAFETY: it takes no pointer.
        Self(unsafe { pg_sys::makeVar(table as i32, number, sql_type, -1, InvalidOid, 0) }.cast())
    }

    pub fn boolean(value: bool) -> Self {
        // SAFETY: it takes no pointer.
        Self(unsafe { pg_sys::makeBoolConst(value, false) })
    }

    pub fn and(conditions: &[Self]) -> Self {
        // SAFETY: it takes a list of conditions.
        Self(unsafe { pg_sys::make_ands_explicit(List::of(conditions).0) }.cast())
    }

    /// The ANDed conditions that select what any of the arms does. An arm that is constantly NULL
    /// is dropped: it matches no index, and so would keep the others from theirs.
    pub fn any_of(arms: &[Self]) -> List {
        // SAFETY: it takes a list of conditions, from where NULL means false.
        List(unsafe {
            let or = pg_sys::make_orclause(List::of(arms).0);
            pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(or, false))
        })
    }

    /// `operator` is a comparison of the operands' types.
    pub fn operator(operator: Oid, left: Self, right: Self) -> Self {
        let (left, right) = (left.copy().0.cast(), right.copy().0.cast());
        // SAFETY: it makes an `OpExpr` of two live expressions.
        unsafe {
            let expr = pg_sys::make_opclause(
                operator,
                pg_sys::BOOLOID,
                false,
                left,
                right,
                InvalidOid,
                InvalidOid,
            );
            pg_sys::set_opfuncid(expr.cast());
            Self(expr.cast())
        }
    }

    /// `function` takes the arguments' types.
    pub fn call(function: Oid, arguments: &[Self]) -> Self {
        let arguments = Self(List::of(arguments).0.cast()).copy().0.cast();
        let form = pg_sys::CoercionForm::COERCE_EXPLICIT_CALL;
        // SAFETY: it makes a `FuncExpr` of live expressions.
        unsafe {
            let result = pg_sys::get_func_rettype(function);
            Self(
                pg_sys::makeFuncExpr(function, result, arguments, InvalidOid, InvalidOid, form)
                    .cast(),
            )
        }
    }

    /// The planner edits expressions in place, so no two conditions may share one.
    fn copy(self) -> Self {
        // SAFETY: it reads a live node.
        Self(unsafe { pg_sys::copyObjectImpl(self.0.cast()) }.cast())
    }
}
