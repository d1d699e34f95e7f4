//! A `List` whose items are all of one kind.

use super::node::Handle;
use crate::pg::server::check_for_interrupts;
use core::marker::PhantomData;
use core::ptr::null_mut;
use pgrx::pg_sys;

/// It is never changed in place, because the server may share it. `==` is identity.
#[derive(Clone, Copy, PartialEq)]
pub struct List<T>(pub(super) *mut pg_sys::List, PhantomData<T>);

impl<T: Handle> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        // SAFETY: it appends to the empty list, or to one that it made.
        let append = |list, item: T| unsafe { pg!(lappend(list, item.as_ptr())) };
        Self(items.into_iter().fold(null_mut(), append), PhantomData)
    }
}

impl<T: Handle> List<T> {
    pub const NIL: Self = Self(null_mut(), PhantomData);

    /// # Safety
    /// `list` is null or a list of `T`s, which lives as long as they do.
    pub(super) unsafe fn from_raw(list: *mut pg_sys::List) -> Self {
        Self(list, PhantomData)
    }

    pub fn of(items: &[T]) -> Self {
        items.iter().copied().collect()
    }

    /// A query can make a list as long as it likes, so each step can be cancelled.
    pub fn iter(self) -> impl Iterator<Item = T> + Clone {
        (0..).map_while(move |position| {
            check_for_interrupts();
            self.get(position)
        })
    }

    pub fn get(self, position: usize) -> Option<T> {
        // SAFETY: the position is below the list's length, and its cells hold `T`s.
        (position < self.len())
            .then(|| unsafe { T::from_raw((*(*self.0).elements.add(position)).ptr_value) })
    }

    pub fn len(self) -> usize {
        // SAFETY: the empty list is null.
        unsafe { self.0.as_ref() }.map_or(0, |list| list.length as usize)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_null()
    }

    /// The items of a list of exactly two.
    pub fn pair(self) -> Option<(T, T)> {
        self.get(0).zip(self.get(1)).filter(|_| self.len() == 2)
    }

    pub fn equal(self, other: Self) -> bool {
        // SAFETY: it reads two live lists.
        unsafe { pg!(equal(self.0.cast(), other.0.cast())) }
    }
}
