//! The server's memory and stack, for code of any kind.

use pgrx::pg_sys;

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
    // SAFETY: it only compares the stack pointer with the limit, and its error unwinds the caller.
    unsafe { pg_sys::check_stack_depth() }
}
