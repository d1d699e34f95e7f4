//! Memory in `CurrentMemoryContext`. The server frees it, and raises error 53200 if there is none.

use core::ffi::c_void;
use core::fmt;
use core::mem::needs_drop;
use core::ops::{Deref, DerefMut};
use core::ptr::{NonNull, null_mut};
use pgrx::pg_sys;

/// A copy for the server to own; to C, also an array of one.
#[inline(always)]
pub fn palloc<T>(value: T) -> *mut T {
    const { assert!(!needs_drop::<T>() && align_of::<T>() <= pg_sys::MAXIMUM_ALIGNOF as usize) };
    // SAFETY: the memory is large enough, and aligned as asserted.
    unsafe {
        let memory = pg!(palloc(size_of::<T>())).cast::<T>();
        memory.write(value);
        memory
    }
}

/// A `Vec` with no destructor. It lasts for the server's call into this library: being neither `Send`
/// nor `Sync`, it cannot be kept in a `static`.
pub struct PgVec<T> {
    /// What was allocated. It starts before `items` if those need more alignment than the server gives.
    memory: *mut c_void,
    items: NonNull<T>,
    len: usize,
    capacity: usize,
}

impl<T> PgVec<T> {
    pub const fn new() -> Self {
        const { assert!(!needs_drop::<T>()) };
        Self { memory: null_mut(), items: NonNull::dangling(), len: 0, capacity: 0 }
    }

    pub fn with_capacity(capacity: usize) -> Self {
        let mut empty = Self::new();
        empty.reserve(capacity);
        empty
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.reserve(1);
        // SAFETY: there is room for one more.
        unsafe { self.items.add(self.len).write(item) };
        self.len += 1;
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T])
    where
        T: Copy,
    {
        self.reserve(items.len());
        // SAFETY: there is room for them, and they are borrowed from elsewhere.
        unsafe {
            self.items.add(self.len).as_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        self.len += items.len();
    }

    /// Keeps one of each run of items. `is_same` is given that one, and the next.
    pub fn dedup_by(&mut self, mut is_same: impl FnMut(&mut T, &T) -> bool)
    where
        T: Copy,
    {
        let mut kept = self.len.min(1);
        for position in 1..self.len {
            let next = self[position];
            if !is_same(&mut self[kept - 1], &next) {
                (self[kept], kept) = (next, kept + 1);
            }
        }
        self.len = kept;
    }

    /// For code that may run many times before its memory context is reset.
    pub fn free(self) {
        if !self.memory.is_null() {
            // SAFETY: `grow` has allocated it, and nothing else points into it.
            unsafe { pg!(pfree(self.memory)) };
        }
    }

    #[inline]
    fn reserve(&mut self, more: usize) {
        if more > self.capacity - self.len {
            self.grow(self.len.saturating_add(more).max(2 * self.capacity).max(4));
        }
    }

    fn grow(&mut self, capacity: usize) {
        let padding = align_of::<T>().saturating_sub(pg_sys::MAXIMUM_ALIGNOF as usize);
        let size = capacity.saturating_mul(size_of::<T>()).saturating_add(padding);
        // SAFETY: the server returns that many bytes or raises an error, and the padding leaves room
        // to align them.
        unsafe {
            let memory = pg!(palloc_extended(size, pg_sys::MCXT_ALLOC_HUGE as i32));
            let aligned = memory.map_addr(|address| address.next_multiple_of(align_of::<T>()));
            let items = NonNull::new_unchecked(aligned.cast());
            self.items.copy_to_nonoverlapping(items, self.len);
            core::mem::replace(self, Self { memory, items, len: self.len, capacity }).free();
        }
    }
}

impl<T> Default for PgVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for PgVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: that many items have been written.
        unsafe { NonNull::slice_from_raw_parts(self.items, self.len).as_ref() }
    }
}

impl<T> DerefMut for PgVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else points to them.
        unsafe { NonNull::slice_from_raw_parts(self.items, self.len).as_mut() }
    }
}

impl<T> AsRef<[T]> for PgVec<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> Extend<T> for PgVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let items = items.into_iter();
        self.reserve(items.size_hint().0);
        items.for_each(|item| self.push(item));
    }
}

impl<T> FromIterator<T> for PgVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut all = Self::new();
        all.extend(items);
        all
    }
}

impl<T> IntoIterator for PgVec<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self.items, 0..self.len)
    }
}

pub struct IntoIter<T>(NonNull<T>, core::ops::Range<usize>);

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        // SAFETY: the vector is gone, and each of its items is read once.
        self.1.next().map(|position| unsafe { self.0.add(position).read() })
    }
}

/// In the server's encoding, which need not be UTF-8.
pub type Text = PgVec<u8>;

impl fmt::Write for Text {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.extend_from_slice(piece.as_bytes());
        Ok(())
    }
}

/// As `format!`.
macro_rules! text {
    ($($format:tt)*) => {{
        let mut text = $crate::pg::memory::Text::new();
        core::fmt::write(&mut text, format_args!($($format)*)).expect("a text takes any piece");
        text
    }};
}

/// Joins pieces that may be in the server's encoding.
pub fn joined(pieces: &[&[u8]]) -> Text {
    let mut text = Text::with_capacity(pieces.iter().map(|piece| piece.len()).sum());
    pieces.iter().for_each(|piece| text.extend_from_slice(piece));
    text
}
