//! Bugs of the server that a query reaches only through what we add to it. Where the running server
//! has one, we add nothing that could reach it. Delete each when no supported release has it.
//!
//! A commit's page is `https://postgr.es/c/` and its hash.

use crate::pg::server::PerBackend;
use core::cell::OnceCell;
use core::ffi::CStr;

/// For 15, 16, 17, 18, and 19 or later, the first minor release that does not have the bug.
struct Bug([u32; 5]);

/// `a IS NOT NULL AND (a > 9 OR a = 1)` can prune a default partition that has such rows. Fixed by
/// commit 709dfd27f.
const DEFAULT_PARTITION_IS_PRUNED: Bug = Bug([19, 15, 11, 6, 0]);
/// With several range keys, a condition on some of them can prune the first or the default partition.
/// Fixed by commits 1a501b6e2 and 9b8c0f238.
const MULTICOLUMN_PRUNING_IS_WRONG: Bug = Bug([20, 16, 12, 7, 0]);
/// An asynchronous Append does not finish its request to a foreign partition that it prunes. Fixed by
/// commit f57df2068. On 18, changing such a table also crashed until commit 1ef917e3a.
const FOREIGN_PRUNING_IS_WRONG: Bug = Bug([19, 15, 11, 6, 0]);
/// From 18 the executor prunes the partitions that a statement changes. `ExecInitPartitionInfo` then
/// reads a routed row by the columns of the wrong one. 18.6 has no fix.
const ROUTED_ROW_IS_MISREAD: Bug = Bug([0, 0, 0, u32::MAX, u32::MAX]);

impl Bug {
    /// Asked at run time, because the library may have been built for another minor release.
    fn is_present(&self) -> bool {
        static VERSION: PerBackend<OnceCell<u32>> = PerBackend::new(OnceCell::new());
        let version = *VERSION.get_or_init(|| {
            let name = c"server_version_num".as_ptr();
            // SAFETY: the setting exists, and its value is a terminated string.
            let digits = unsafe { CStr::from_ptr(pg!(GetConfigOption(name, false, false))) };
            digits.to_str().ok().and_then(|digits| digits.parse().ok()).expect("it is a number")
        });
        version % 10_000 < self.0[(version as usize / 10_000 - 15).min(self.0.len() - 1)]
    }
}

/// One level of a partitioned table.
pub struct Partitioning {
    pub is_range: bool,
    pub keys: usize,
    pub has_id_before_last_key: bool,
    pub has_default: bool,
    /// Among the partitions that have been opened.
    pub has_foreign: bool,
}

impl Partitioning {
    /// By bounds that the query does not have.
    pub fn may_be_pruned(&self) -> bool {
        let misreads_keys = self.has_id_before_last_key || (self.keys > 1 && self.has_default);
        !(self.may_lose_default()
            || (self.is_range && misreads_keys && MULTICOLUMN_PRUNING_IS_WRONG.is_present()))
    }

    /// The same, by the executor.
    pub fn may_be_pruned_while_running(&self, reads_routed_rows: bool) -> bool {
        self.may_be_pruned()
            && !(self.has_foreign && FOREIGN_PRUNING_IS_WRONG.is_present())
            && !(reads_routed_rows && ROUTED_ROW_IS_MISREAD.is_present())
    }

    /// The bug needs an `IS NOT NULL`. The query may have none, but the planner adds one for `min`
    /// and `max`.
    pub fn may_lose_default(&self) -> bool {
        self.is_range && self.has_default && DEFAULT_PARTITION_IS_PRUNED.is_present()
    }
}
