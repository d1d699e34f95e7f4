//! Finds a user's indexes and partition keys on a function, without opening their tables.
//!
//! Those tables are not locked and may be dropped meanwhile, so every look-up here accepts an OID
//! that no longer exists.

use pgrx::pg_sys::{self, Oid};
use std::ptr::null_mut;

/// What a user has built on an expression, the more demanding last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Structure {
    Index,
    PartitionKey,
}

/// A catalog whose rows start with two OIDs, and an index on some of its OID columns.
struct Catalog<const KEYS: usize> {
    table: u32,
    index: u32,
    key_columns: [i16; KEYS],
}

// From pg_depend.h and pg_inherits.h, which pgrx's bindings lack.
/// `(classid, objid)` by `(refclassid, refobjid)`.
const PG_DEPEND: Catalog<2> = Catalog { table: 2608, index: 2674, key_columns: [4, 5] };
/// `(inhrelid, inhparent)` by `inhrelid`.
const PG_INHERITS: Catalog<1> = Catalog { table: 2611, index: 2680, key_columns: [1] };

impl Structure {
    /// The most demanding structure that calls `function`, of these tables or of any below them.
    pub fn calling(function: Oid, tables: &[Oid]) -> Option<Self> {
        let dependents = PG_DEPEND.rows([pg_sys::ProcedureRelationId, function]).into_iter();
        let mut found = None;
        for [_, relation] in
            dependents.filter(|&[catalog, _]| catalog == pg_sys::RelationRelationId)
        {
            // SAFETY: it takes no pointer.
            let (structure, table) = match unsafe { pg_sys::IndexGetRelation(relation, true) } {
                Oid::INVALID => (Self::PartitionKey, relation),
                table => (Self::Index, table),
            };
            if Some(structure) > found && descends_from(table, tables) {
                found = Some(structure);
            }
        }
        found
    }
}

fn descends_from(table: Oid, ancestors: &[Oid]) -> bool {
    let mut pending = vec![table];
    while let Some(table) = pending.pop() {
        if ancestors.contains(&table) {
            return true;
        }
        pending.extend(PG_INHERITS.rows([table]).into_iter().map(|[_, parent]| parent));
    }
    false
}

impl<const KEYS: usize> Catalog<KEYS> {
    fn rows(&self, values: [Oid; KEYS]) -> Vec<[Oid; 2]> {
        let (lock, equal) = (pg_sys::AccessShareLock as i32, pg_sys::BTEqualStrategyNumber as u16);
        let mut keys = [pg_sys::ScanKeyData::default(); KEYS];
        // SAFETY: the keys are the index's first columns and outlive the scan; a row is copied
        // before the next is fetched. After an error the transaction closes both.
        unsafe {
            for ((key, column), value) in keys.iter_mut().zip(self.key_columns).zip(values) {
                pg_sys::ScanKeyInit(key, column, equal, pg_sys::F_OIDEQ.into(), value.into());
            }
            let table = pg_sys::table_open(self.table.into(), lock);
            let (index, keys) = (self.index.into(), keys.as_mut_ptr());
            let scan =
                pg_sys::systable_beginscan(table, index, true, null_mut(), KEYS as i32, keys);
            let next = || pg_sys::heap_tuple_get_struct::<[Oid; 2]>(pg_sys::systable_getnext(scan));
            let rows = std::iter::from_fn(|| next().as_ref().copied()).collect();
            pg_sys::systable_endscan(scan);
            pg_sys::table_close(table, lock);
            rows
        }
    }
}
