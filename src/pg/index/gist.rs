//! GiST. A key is a `bytea`: one id, or the lowest and the highest id below an inner entry.

use crate::id::ObjectId;
use crate::id::range::{Comparison, IdRange};
use crate::pg::fmgr::{Arg, varlena};
use crate::pg::memory::{PgVec, palloc};
use core::ffi::c_int;
use core::mem::MaybeUninit;
use pgrx::pg_sys::{
    self, Datum, GIST_SPLITVEC, GISTENTRY, GistEntryVector, OffsetNumber, SortSupport,
};

sql_functions! {
    fn objectid_gist_consistent(
        entry: &Entry,
        query: ObjectId,
        strategy: u16,
        _subtype: Datum,
        recheck: &mut MaybeUninit<bool>,
    ) -> bool {
        recheck.write(false);
        let comparison = match strategy.into() {
            pg_sys::RTNotEqualStrategyNumber => return key(entry) != IdRange { lower: query, upper: query },
            pg_sys::RTEqualStrategyNumber => Comparison::Equal,
            pg_sys::RTLessStrategyNumber => Comparison::Less,
            pg_sys::RTLessEqualStrategyNumber => Comparison::LessOrEqual,
            pg_sys::RTGreaterStrategyNumber => Comparison::Greater,
            pg_sys::RTGreaterEqualStrategyNumber => Comparison::GreaterOrEqual,
            other => unreachable!("the class has no strategy {other}"),
        };
        IdRange::matching(comparison, query).and_then(|range| range.intersection(key(entry))).is_some()
    }

    fn objectid_gist_union(entries: Entries) -> Datum {
        hull(entries.0.iter().map(key))
    }

    fn objectid_gist_compress(entry: &GISTENTRY) -> Datum {
        if !entry.leafkey {
            return core::ptr::from_ref(entry).into();
        }
        // SAFETY: a leaf entry holds the column's value.
        let id = unsafe { ObjectId::from_datum(entry.key) };
        palloc(GISTENTRY { key: varlena(&id.0), leafkey: false, ..*entry }).into()
    }

    fn objectid_gist_fetch(entry: &Entry) -> Datum {
        let id = palloc(key(entry).lower);
        palloc(GISTENTRY { key: id.into(), leafkey: false, ..entry.0 }).into()
    }

    fn objectid_gist_penalty(existing: &Entry, added: &Entry, penalty: &mut MaybeUninit<f32>) -> Datum {
        let growth = key(existing).hull(key(added)).width() - key(existing).width();
        core::ptr::from_mut(penalty.write(growth as f32)).into()
    }

    /// Sorts the keys and cuts them in half, as a btree would.
    fn objectid_gist_picksplit(entries: Entries, split: &mut GIST_SPLITVEC) -> Datum {
        // Here entry 0 is unused, and the others are known by their positions.
        let mut keys: PgVec<_> = entries.0[1..].iter().map(key).zip(1..).collect();
        keys.sort_unstable_by_key(|&(range, position)| (range.lower, range.upper, position));
        let (left, right) = keys.split_at(keys.len() / 2);
        (split.spl_left, split.spl_nleft, split.spl_ldatum) = side(left, entries.0.len());
        (split.spl_right, split.spl_nright, split.spl_rdatum) = side(right, entries.0.len());
        core::ptr::from_mut(split).into()
    }

    fn objectid_gist_same(a: &[u8], b: &[u8], same: &mut MaybeUninit<bool>) -> Datum {
        core::ptr::from_mut(same.write(decode(a) == decode(b))).into()
    }

    fn objectid_gist_sortsupport(sort: &mut pg_sys::SortSupportData) {
        sort.comparator = Some(compare_keys);
    }
}

/// An entry whose key this class made.
#[repr(transparent)]
struct Entry(GISTENTRY);

/// A `GistEntryVector` argument.
struct Entries<'a>(&'a [Entry]);

arguments! {
    &'a Entry = |datum| &*datum.cast_mut_ptr();
    Entries<'a> = |datum| {
        // Its `n` entries follow its header.
        let header = datum.cast_mut_ptr::<GistEntryVector>();
        Self(core::slice::from_raw_parts((&raw const (*header).vector).cast(), (*header).n as usize))
    };
}

fn key(entry: &Entry) -> IdRange {
    // SAFETY: our keys are too short to be compressed.
    decode(unsafe { pgrx::varlena_to_byte_slice(entry.0.key.cast_mut_ptr()) })
}

fn decode(key: &[u8]) -> IdRange {
    let (&lower, &upper) =
        key.first_chunk().zip(key.last_chunk()).expect("a key holds an id or two");
    IdRange { lower: ObjectId(lower), upper: ObjectId(upper) }
}

fn hull(ranges: impl Iterator<Item = IdRange>) -> Datum {
    let hull = ranges.reduce(IdRange::hull).expect("GiST passes at least one key");
    varlena([hull.lower.0, hull.upper.0].as_flattened())
}

/// One side of a split. GiST may add offsets to it, so there is room for `capacity`.
fn side(keys: &[(IdRange, OffsetNumber)], capacity: usize) -> (*mut OffsetNumber, c_int, Datum) {
    // SAFETY: the memory is zeroed, and holds `capacity` offsets.
    let offsets = unsafe {
        let memory = pg!(palloc0(capacity * size_of::<OffsetNumber>()));
        core::slice::from_raw_parts_mut(memory.cast(), capacity)
    };
    offsets.iter_mut().zip(keys).for_each(|(slot, &(_, offset))| *slot = offset);
    (offsets.as_mut_ptr(), keys.len() as c_int, hull(keys.iter().map(|&(range, _)| range)))
}

unsafe extern "C-unwind" fn compare_keys(a: Datum, b: Datum, _sort: SortSupport) -> c_int {
    // SAFETY: the sort passes two keys. Nothing here panics.
    unsafe { <&[u8]>::from_datum(a).cmp(Arg::from_datum(b)) as c_int }
}
