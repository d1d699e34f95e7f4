//! Calling the server as C does.
//!
//! PostgreSQL raises an error by `longjmp`. pgrx wraps each of its functions in a guard that turns
//! the jump into a panic, so that destructors run. But the guard rebuilds the error from a few of its
//! fields, and needs memory to do so, which fails when the error is that there is none.
//!
//! So this library has no destructors to run, and lets an error jump straight through it. Whatever
//! it holds is in a memory context or known to a resource owner, which the server cleans up. The crate
//! is `no_std`, and `tests/extension/test_panics.py` shows that only a panic reaches Rust's allocator.
//!
//! We assume that such a jump is harmless. Rust does not promise it: RFC 2945 leaves a jump over
//! `catch_unwind` undefined, and each call into this library has one. Today that compiles to a table
//! for the unwinder, with nothing to undo. `tests/planner/test_errors.py` would show a change.

use core::mem::transmute_copy;
use pgrx::pg_sys;

/// `pg!(lappend(list, item))` calls `pg_sys::lappend` without pgrx's guard. The types are checked.
macro_rules! pg {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let guarded: unsafe fn($(pg!(@type_of $argument)),*) -> _ = pgrx::pg_sys::$function;
        $crate::pg::server::Guarded::unguarded(guarded, pg!(&$function))($($argument),*)
    }};
    // The function's address, for `Guarded::unguarded` or `Function` to give a type.
    (&$function:ident) => {{
        #[allow(clashing_extern_declarations)]
        unsafe extern "C-unwind" {
            fn $function();
        }
        $function as unsafe extern "C-unwind" fn()
    }};
    (@type_of $argument:expr) => { _ };
}

/// The type of one of pgrx's wrappers.
pub trait Guarded: Sized {
    /// The type of the C function in it.
    type Unguarded: Copy;

    /// # Safety
    /// `address` is that of the function that `self` wraps.
    #[inline(always)]
    unsafe fn unguarded(self, address: unsafe extern "C-unwind" fn()) -> Self::Unguarded {
        // SAFETY: both are function pointers, and the bindings have the function's true signature.
        unsafe { transmute_copy(&address) }
    }
}

macro_rules! for_each_arity {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R $(, $first $(, $rest)*)?> Guarded for unsafe fn($($first $(, $rest)*)?) -> R {
            type Unguarded = unsafe extern "C-unwind" fn($($first $(, $rest)*)?) -> R;
        }
        $(for_each_arity!($($rest)*);)?
    };
}

for_each_arity!(A B C D E F G H I J);

#[inline(always)]
pub fn check_for_interrupts() {
    // SAFETY: the flag is set by signal handlers, on this thread.
    unsafe {
        if (&raw const pg_sys::InterruptPending).read_volatile() != 0 {
            pg!(ProcessInterrupts());
        }
    }
}

/// For code that recurses as deeply as its input is nested.
pub fn check_stack_depth() {
    // SAFETY: it takes no argument.
    unsafe { pg!(check_stack_depth()) }
}

/// Lets a `static` hold a `Cell`. A thread-local would do, but the C library allocates one on first
/// use, and aborts if it cannot.
pub struct PerBackend<T>(T);

// SAFETY: the server calls this library on one thread only.
unsafe impl<T: Send> Sync for PerBackend<T> {}

impl<T> PerBackend<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> core::ops::Deref for PerBackend<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
