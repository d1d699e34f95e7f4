//! A `List` of nodes.

use super::Node;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// `==` is identity.
#[derive(Clone, Copy, PartialEq)]
pub struct List<'p>(pub(super) *mut pg_sys::List, PhantomData<&'p ()>);

impl Arg for List<'_> {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self::new(datum.cast_mut_ptr())
    }
}

impl<'p> FromIterator<Node<'p>> for List<'p> {
    fn from_iter<I: IntoIterator<Item = Node<'p>>>(nodes: I) -> Self {
        // SAFETY: it appends to the empty list, or to one that it made.
        let append = |list, node: Node| unsafe { pg_sys::lappend(list, node.0.cast()) };
        Self::new(nodes.into_iter().fold(null_mut(), append))
    }
}

impl<'p> List<'p> {
    pub(super) fn new(list: *mut pg_sys::List) -> Self {
        Self(list, PhantomData)
    }

    pub fn of(nodes: &[Node<'p>]) -> Self {
        nodes.iter().copied().collect()
    }

    /// A query can make a list as long as it likes, so each step can be cancelled.
    pub fn iter(self) -> impl Iterator<Item = Node<'p>> {
        (0..).map_while(move |position| {
            pgrx::check_for_interrupts!();
            self.get(position)
        })
    }

    pub fn get(self, position: usize) -> Option<Node<'p>> {
        // SAFETY: the position is below the list's length, and its cells hold nodes.
        (position < self.len())
            .then(|| Node::new(unsafe { (*(*self.0).elements.add(position)).ptr_value }))
    }

    pub fn len(self) -> usize {
        // SAFETY: the empty list is null.
        unsafe { self.0.as_ref() }.map_or(0, |list| list.length as usize)
    }

    /// The items of a list of exactly two.
    pub fn pair(self) -> Option<(Node<'p>, Node<'p>)> {
        self.get(0).zip(self.get(1)).filter(|_| self.len() == 2)
    }

    pub fn equals(self, other: Self) -> bool {
        Node::new(self.0).equals(Node::new(other.0))
    }
}
