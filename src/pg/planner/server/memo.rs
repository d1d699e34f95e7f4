//! Answers from the catalogs, kept until any function or type changes.
//!
//! A short query is planned in microseconds, and looking everything up again would add a fifth.

use pgrx::pg_sys::{self, Datum, SysCacheIdentifier};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::thread::LocalKey;

thread_local! {
    static CHANGES: Cell<u64> = const { Cell::new(0) };
}

/// The answers, and how many changes there had been when they were found.
pub struct Memo<K, V>(RefCell<(u64, Vec<(K, V)>)>);

impl<K, V> Memo<K, V> {
    pub const fn new() -> Self {
        Self(RefCell::new((0, Vec::new())))
    }
}

pub fn recall<K: PartialEq, V: Copy>(
    memo: &'static LocalKey<Memo<K, V>>,
    key: K,
    find: impl FnOnce() -> V,
) -> V {
    let changes = CHANGES.get();
    let known = memo.with(|Memo(memo)| {
        let (seen, answers) = &mut *memo.borrow_mut();
        if std::mem::replace(seen, changes) != changes {
            answers.clear();
        }
        answers.iter().find(|(question, _)| *question == key).map(|&(_, answer)| answer)
    });
    known.unwrap_or_else(|| {
        let answer = find();
        // Reading the catalogs can bring news of a change, which may have outdated the answer.
        if CHANGES.get() == changes {
            memo.with(|Memo(memo)| memo.borrow_mut().1.push((key, answer)));
        }
        answer
    })
}

pub(super) fn watch_catalogs() {
    extern "C-unwind" fn count(_argument: Datum, _cache: c_int, _hash: u32) {
        CHANGES.set(CHANGES.get() + 1);
    }
    for cache in [SysCacheIdentifier::PROCOID, SysCacheIdentifier::TYPEOID] {
        // SAFETY: the callback reads no catalog, and a library is never unloaded.
        unsafe {
            pg_sys::CacheRegisterSyscacheCallback(cache as c_int, Some(count), Datum::null())
        };
    }
}
