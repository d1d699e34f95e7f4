//! What all handles have in common, and nodes whose kind is not known yet.

use core::ffi::c_void;
use pgrx::pg_sys::{self, NodeTag};

/// `==` on a handle is identity.
pub trait Handle: Copy {
    /// # Safety
    /// `node` is of this kind, and lives as long as the handle.
    unsafe fn from_raw<T>(node: *mut T) -> Self;
    fn as_ptr(self) -> *mut c_void;
}

macro_rules! handle {
    ($(#[$attribute:meta])* $name:ident($target:ty)) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq)]
        pub struct $name<'p>(pub(super) *mut $target, core::marker::PhantomData<&'p ()>);

        impl super::node::Handle for $name<'_> {
            unsafe fn from_raw<T>(node: *mut T) -> Self {
                Self(node.cast(), core::marker::PhantomData)
            }

            fn as_ptr(self) -> *mut core::ffi::c_void {
                self.0.cast()
            }
        }
    };
}

handle! {
    /// Any node, or null. It never leaves this folder.
    Node(pg_sys::Node)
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
    IndexPath = T_IndexPath,
    JoinExpr = T_JoinExpr,
    List = T_List,
    MergeAppendPath = T_MergeAppendPath,
    NullTest = T_NullTest,
    OpExpr = T_OpExpr,
    ParamPathInfo = T_ParamPathInfo,
    PlanInvalItem = T_PlanInvalItem,
    RangeTblRef = T_RangeTblRef,
    RelabelType = T_RelabelType,
    RestrictInfo = T_RestrictInfo,
    RowCompareExpr = T_RowCompareExpr,
    ScalarArrayOpExpr = T_ScalarArrayOpExpr,
    StatisticExtInfo = T_StatisticExtInfo,
    SupportRequestSimplify = T_SupportRequestSimplify,
    TargetEntry = T_TargetEntry,
    Var = T_Var,
}

/// As `IsA` and `castNode`.
pub(super) trait Cast: Handle {
    #[inline(always)]
    fn cast<T: Tagged>(self) -> Option<*mut T> {
        // SAFETY: a handle is null or points to a node, which starts with its tag.
        let node = unsafe { self.as_ptr().cast::<pg_sys::Node>().as_ref() }?;
        (node.type_ == T::TAG).then_some(self.as_ptr().cast())
    }

    fn is<T: Tagged>(self) -> bool {
        self.cast::<T>().is_some()
    }

    /// A copy of the struct, so that no reference is held while the server changes it.
    #[inline(always)]
    fn read<T: Tagged + Copy>(self) -> Option<T> {
        // SAFETY: the tag says that it is a `T`.
        self.cast().map(|node| unsafe { *node })
    }
}

impl<H: Handle> Cast for H {}
