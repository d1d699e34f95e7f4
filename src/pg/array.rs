//! Reading an SQL array.

use super::fmgr::Arg;
use super::memory::PgVec;
use super::server::check_for_interrupts;
use crate::id::range::IdRange;
use crate::id::time::Instant;
use core::ffi::{c_int, c_void};
use core::marker::PhantomData;
use core::ptr::null_mut;
use pgrx::pg_sys::{self, Datum, Oid};

#[derive(Clone, Copy)]
pub struct Array<'a>(*mut pg_sys::ArrayType, PhantomData<&'a ()>);

arguments! { Array<'a> = |datum| Self(pg!(pg_detoast_datum(datum.cast_mut_ptr())).cast(), PhantomData); }

impl<'a> Array<'a> {
    pub fn element_type(self) -> Oid {
        // SAFETY: it is a live array.
        unsafe { (*self.0).elemtype }
    }

    /// `None` for each NULL.
    pub fn elements(self) -> impl Iterator<Item = Option<Datum>> {
        // SAFETY: it is a live array.
        let iterator = unsafe { pg!(array_create_iterator(self.0, 0, null_mut())) };
        core::iter::from_fn(move || {
            check_for_interrupts();
            let (mut value, mut is_null) = (Datum::null(), false);
            // SAFETY: the two results are writable.
            let found = unsafe { pg!(array_iterate(iterator, &raw mut value, &raw mut is_null)) };
            found.then_some((!is_null).then_some(value))
        })
    }

    /// `None` unless it is a `text[]` with no NULL.
    pub fn texts(self) -> Option<PgVec<&'a [u8]>> {
        // SAFETY: the type has been checked, and each text lies in the array.
        let texts = self.elements().map(|text| Some(unsafe { Arg::from_datum(text?) }));
        (self.element_type() == pg_sys::TEXTOID).then(|| texts.collect())?
    }

    /// For a `timestamptz[]`, the times that those ids may have, sorted and distinct.
    pub fn sorted_times(self, ids: IdRange) -> Option<PgVec<Instant>> {
        unsafe extern "C-unwind" fn cmp(
            a: *const c_void,
            b: *const c_void,
            _: *mut c_void,
        ) -> c_int {
            // SAFETY: the sort passes two of the times.
            unsafe { (*a.cast::<Instant>()).0.cmp(&(*b.cast::<Instant>()).0) as c_int }
        }
        if self.element_type() != pg_sys::TIMESTAMPTZOID {
            return None;
        }
        let wanted = Instant::of(&ids.lower).0..=Instant::of(&ids.upper).0;
        let all = self.elements().flatten().map(|time| time.value() as i64);
        let mut times: PgVec<_> = all.filter(|time| wanted.contains(time)).map(Instant).collect();
        let (first, size) = (times.as_mut_ptr().cast(), size_of::<Instant>());
        // SAFETY: there are that many times. A list can have millions, so the sort can be cancelled.
        unsafe { pg!(qsort_interruptible(first, times.len(), size, Some(cmp), null_mut())) };
        times.dedup_by(|last, next| last == next);
        Some(times)
    }
}
