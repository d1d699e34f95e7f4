//! A `List` of nodes.

use super::Node;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum};
use std::ptr::null_mut;

/// `==` is identity.
#[derive(Clone, Copy, PartialEq)]
pub struct List(pub(super) *mut pg_sys::List);

impl Arg for List {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum.cast_mut_ptr())
    }
}

impl List {
    pub const EMPTY: Self = Self(null_mut());

    pub(super) fn of(nodes: &[Node]) -> Self {
        // SAFETY: it appends to the empty list, or to one that it made.
        Self(
            nodes
                .iter()
                .fold(null_mut(), |list, node| unsafe { pg_sys::lappend(list, node.0.cast()) }),
        )
    }

    pub fn iter(self) -> impl Iterator<Item = Node> {
        // SAFETY: the index is below the list's current length, and its cells hold nodes.
        (0..).map_while(move |index| unsafe {
            let list = self.0.as_ref().filter(|list| index < list.length as usize)?;
            Some(Node((*list.elements.add(index)).ptr_value.cast()))
        })
    }

    /// The items of a list of exactly two.
    pub fn pair(self) -> Option<(Node, Node)> {
        let mut items = self.iter();
        items.next().zip(items.next()).filter(|_| items.next().is_none())
    }

    pub fn equals(self, other: Self) -> bool {
        Node(self.0.cast()).equals(Node(other.0.cast()))
    }
}
