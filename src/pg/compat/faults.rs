//! Faults of the server that a query reaches only through what we add to it. Where the running
//! server has one, we add nothing that could reach it.

use crate::pg::server::PerBackend;
use core::cell::OnceCell;
use core::ffi::CStr;

/// For each of 15 to 19, the first minor release that does not have the fault.
struct Fault([u32; 5]);

const NOT_YET: u32 = u32::MAX;

/// Pruning a hash partition by `IS NULL` on one key and a parameter on another crashes.
const HASH_PRUNING_CRASHES: Fault = Fault([5, 1, 0, 0, 0]);
/// `a IS NOT NULL AND (a > 9 OR a = 1)` can prune a default partition that has such rows.
const DEFAULT_PARTITION_IS_LOST: Fault = Fault([19, 15, 11, 6, 0]);
/// With several range keys, a condition on some of them can prune the first or the default partition.
const SEVERAL_KEYS_ARE_MISREAD: Fault = Fault([20, 16, 12, 7, 0]);
/// An asynchronous Append does not finish its request to a foreign partition that it prunes.
const FOREIGN_PARTITION_IS_LEFT_BUSY: Fault = Fault([19, 15, 11, 6, 0]);
/// Pruning a partition that is to be changed crashes if another is foreign.
const FOREIGN_RESULT_CRASHES: Fault = Fault([0, 0, 0, 5, 0]);
/// After such pruning, a row that is routed to a partition is read by the columns of another. That
/// affects `MERGE`, and an `UPDATE`'s `RETURNING` and check options.
const ROUTED_ROW_IS_MISREAD: Fault = Fault([0, 0, 0, NOT_YET, NOT_YET]);
/// `date_bin` goes back a whole stride from a bin's start that is before the origin.
const DATE_BIN_SKIPS_A_BIN: Fault = Fault([7, 3, 0, 0, 0]);

impl Fault {
    /// Asked at run time, because the library may have been built for another minor release.
    fn is_present(&self) -> bool {
        static VERSION: PerBackend<OnceCell<u32>> = PerBackend::new(OnceCell::new());
        let version = *VERSION.get_or_init(|| {
            let name = c"server_version_num".as_ptr();
            // SAFETY: the setting exists, and its value is a terminated string.
            let digits = unsafe { CStr::from_ptr(pg!(GetConfigOption(name, false, false))) };
            digits.to_str().ok().and_then(|digits| digits.parse().ok()).expect("it is a number")
        });
        version % 10_000 < self.0[version as usize / 10_000 - 15]
    }
}

/// One level of a partitioned table.
pub struct Partitioning {
    pub is_hash: bool,
    pub is_range: bool,
    pub keys: usize,
    pub has_id_before_last_key: bool,
    pub has_default: bool,
    /// Among the partitions that have been opened.
    pub has_foreign: bool,
}

/// What a statement does to a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Reads,
    Changes,
    /// A `MERGE`, or an `UPDATE` with `RETURNING` or check options.
    ChangesAndReadsBack,
}

impl Partitioning {
    /// By bounds that the query does not have.
    pub fn may_be_pruned(&self) -> bool {
        let misreads_keys = self.has_id_before_last_key || (self.keys > 1 && self.has_default);
        !(self.may_lose_default()
            || (self.is_hash && self.keys > 1 && HASH_PRUNING_CRASHES.is_present())
            || (self.is_range && misreads_keys && SEVERAL_KEYS_ARE_MISREAD.is_present()))
    }

    /// The same, by the executor.
    pub fn may_be_pruned_while_running(&self, command: Command) -> bool {
        let crashes = command != Command::Reads && FOREIGN_RESULT_CRASHES.is_present();
        self.may_be_pruned()
            && !(self.has_foreign && (crashes || FOREIGN_PARTITION_IS_LEFT_BUSY.is_present()))
            && !(command == Command::ChangesAndReadsBack && ROUTED_ROW_IS_MISREAD.is_present())
    }

    /// That takes a null test, but the planner can make up its own.
    pub fn may_lose_default(&self) -> bool {
        self.is_range && self.has_default && DEFAULT_PARTITION_IS_LOST.is_present()
    }
}

pub fn date_bin_may_skip_a_bin() -> bool {
    DATE_BIN_SKIPS_A_BIN.is_present()
}
