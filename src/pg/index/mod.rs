//! Support functions, one file for each access method.

mod brin;
mod btree;
mod gin;
mod gist;
mod hash;

pub use btree::comparison;

/// A copy in the current memory context, for the server to own; to C, also an array of one.
fn allocated<T: Copy>(value: T) -> *mut T {
    // SAFETY: `palloc` returns memory that is large enough, and aligned for any C type.
    unsafe {
        let memory = pgrx::pg_sys::palloc(size_of::<T>()).cast::<T>();
        memory.write(value);
        memory
    }
}
