//! The server's memory and stack, for code of any kind.

use pgrx::pg_sys;

// Unguarded, because it cannot raise an error.
unsafe extern "C-unwind" {
    fn stack_is_too_deep() -> bool;
}

/// A copy in the current memory context, for the server to own; to C, also an array of one.
pub fn allocated<T: Copy>(value: T) -> *mut T {
    // SAFETY: `palloc` returns memory that is large enough, and aligned for any C type.
    unsafe {
        let memory = pg_sys::palloc(size_of::<T>()).cast::<T>();
        memory.write(value);
        memory
    }
}

/// For code that recurses as deeply as its input is nested.
pub fn check_stack_depth() {
    // SAFETY: the first only compares the stack pointer with the limit, so it needs no guard. The
    // second raises the error, and is guarded.
    unsafe {
        if stack_is_too_deep() {
            pg_sys::check_stack_depth();
        }
    }
}
