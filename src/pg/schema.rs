//! Tells the install script whether the `CREATE EXTENSION` that runs it named a schema.
//!
//! The server hands a script only the schema that it settled on, which is `public` both for the
//! plain statement and for a dump's `WITH SCHEMA public`. So we look for the statement itself.

use crate::pg::compat;
use core::ffi::{CStr, c_char};
use core::ptr::{null, null_mut};
use pgrx::pg_sys::{self, CreateExtensionStmt, DefElem, Node, NodeTag, PlannedStmt, RawStmt};

sql_functions! {
    /// `schema` is where the extension is now. False if the statement cannot be found.
    fn objectid_schema_was_omitted(schema: &CStr) -> bool {
        // SAFETY: an SQL function runs outside any error report, and below every live callback.
        unsafe { in_portal(schema).or_else(|| in_nested_query(schema)).unwrap_or(false) }
    }
}

/// A client's statement has a portal to itself, however many were sent together.
///
/// # Safety
/// A query is running.
unsafe fn in_portal(schema: &CStr) -> Option<bool> {
    // SAFETY: a portal holds its planned statements while it runs.
    unsafe {
        let statements = items::<PlannedStmt>(pg_sys::ActivePortal.as_ref()?.stmts);
        omit_schema(statements.map(|planned| planned.utilityStmt), schema)
    }
}

/// A function's statement has no portal, but SPI and SQL functions keep its text for error reports.
///
/// # Safety
/// No error is being reported.
unsafe fn in_nested_query(schema: &CStr) -> Option<bool> {
    // SAFETY: the callbacks belong to our callers, and the parser returns a list of `RawStmt`.
    unsafe {
        let innermost = pg_sys::error_context_stack.as_ref();
        core::iter::successors(innermost, |context| context.previous.as_ref()).find_map(|context| {
            let parsed = pg!(pg_parse_query(query_text(context)?));
            omit_schema(items::<RawStmt>(parsed).map(|raw| raw.stmt), schema)
        })
    }
}

/// Opens an error that is never raised. If it has a position, a callback that knows its query
/// stores the text in `internalquery`, untranslated, to show where the position is.
///
/// # Safety
/// `context` is on `error_context_stack`, and no error is being reported.
unsafe fn query_text(context: &pg_sys::ErrorContextCallback) -> Option<*const c_char> {
    let callback = context.callback?;
    // SAFETY: a callback may only be called while an error is open, and ours is the only one.
    unsafe {
        compat::errsave_start(null_mut(), null());
        pg!(errposition(1));
        callback(context.arg);
        let text = (*pg!(CopyErrorData())).internalquery;
        pg!(FlushErrorState());
        (!text.is_null()).then_some(text.cast_const())
    }
}

/// Whether all that could be installing us in `schema` omit it, or `None` if none could be. One
/// text can hold several, and nothing says which of them is running.
///
/// # Safety
/// Each statement is a parse tree or null.
unsafe fn omit_schema(statements: impl Iterator<Item = *mut Node>, schema: &CStr) -> Option<bool> {
    // SAFETY: the tag is checked before the cast, and the options are `DefElem`s.
    let omits = |statement: *mut Node| unsafe {
        if statement.as_ref()?.type_ != NodeTag::T_CreateExtensionStmt {
            return None;
        }
        let create = &*statement.cast::<CreateExtensionStmt>();
        let option = |name| {
            items::<DefElem>(create.options).find(|option| CStr::from_ptr(option.defname) == name)
        };
        // CASCADE passes its schema on to what an extension requires, and installs that first.
        let may_require_us = option(c"cascade").is_some()
            && pg!(get_extension_oid(create.extname, true)) == pg_sys::InvalidOid;
        if CStr::from_ptr(create.extname) != c"objectid" && !may_require_us {
            return None;
        }
        let Some(named) = option(c"schema") else { return Some(true) };
        let named = pg!(defGetString(core::ptr::from_ref(named).cast_mut()));
        (CStr::from_ptr(named) == schema).then_some(false)
    };
    statements.filter_map(omits).reduce(|a, b| a && b)
}

/// # Safety
/// `list` is null, or a list of pointers to `T` that outlives the result.
unsafe fn items<'a, T: 'a>(list: *mut pg_sys::List) -> impl Iterator<Item = &'a T> {
    // SAFETY: as the caller promises.
    unsafe {
        let length = list.as_ref().map_or(0, |list| list.length as usize);
        (0..length).map(move |position| &*(*(*list).elements.add(position)).ptr_value.cast())
    }
}
