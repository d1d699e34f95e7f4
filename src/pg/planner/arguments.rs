//! Which expressions a bound may compute in place of the condition.
//!
//! As written, a step's argument is computed only for a row that gets that far, so another condition
//! can guard it: `$1 = '' OR T + $1::interval > now()`. A bound is computed while planning and before
//! the first row. So it may hold only an argument that raises no error and runs no user's function.

use super::nodes::{Expr, catalog};
use crate::pg::bounds::Value;
use pgrx::pg_sys::{self, F_CURRENT_SETTING_TEXT, F_CURRENT_SETTING_TEXT_BOOL, NodeTag::*};

pub fn may_raise(arg: Expr) -> bool {
    !arg.is_const()
        && arg.any_part(|part| !is_safe_node(part) && part.any_part(is_not_of_the_clock))
}

pub fn is_time(expr: Expr) -> bool {
    matches!(expr.expr_type(), pg_sys::TIMESTAMPTZOID | pg_sys::TIMESTAMPOID | pg_sys::DATEOID)
}

/// A time that comes only from the clock and constants fails always or never, so no query guards it.
fn is_not_of_the_clock(part: Expr) -> bool {
    let is_built_in = part.call().is_some_and(|(function, _)| catalog::is_built_in(function));
    !(matches!(part.tag(), T_Const | T_SQLValueFunction) || (is_built_in && is_time(part)))
}

/// Whatever values it is given.
fn is_safe_node(part: Expr) -> bool {
    let Some((function, args)) = part.call() else {
        return matches!(part.tag(), T_Const | T_Param | T_Var | T_PlaceHolderVar | T_RelabelType)
            || matches!(part.tag(), T_CaseExpr | T_CoalesceExpr | T_BoolExpr | T_NullTest)
            || (part.tag() == T_NullIfExpr && part.expr_type() == pg_sys::TEXTOID);
    };
    match (function.to_u32(), args.get(0).and_then(Expr::const_value)) {
        (F_CURRENT_SETTING_TEXT | F_CURRENT_SETTING_TEXT_BOOL, Some(Value::Text(name))) => {
            catalog::is_readable_setting(name, args.get(1).is_some_and(Expr::is_true))
        }
        _ => catalog::is_built_in(function) && catalog::is_leakproof(function),
    }
}
