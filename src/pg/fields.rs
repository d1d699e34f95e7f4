//! An id's time and other fields, and ids built from them.

use super::fmgr::{Call, Error, Result};
use crate::id::ObjectId;
use crate::id::time::{Instant, first_id_of, last_id_of};
use pgrx::IntoDatum;
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, Datum};
use std::ffi::CStr;
use std::ptr::null_mut;

sql_functions! {
    fn objectid_timestamp(id: &ObjectId) -> Instant {
        Instant::of(id)
    }

    fn objectid_min(time: Instant) -> Result<ObjectId> {
        id_seconds(time).map(first_id_of)
    }

    fn objectid_max(time: Instant) -> Result<ObjectId> {
        id_seconds(time).map(last_id_of)
    }

    fn objectid_parts(id: &ObjectId, call: Call) -> Datum {
        let random = id.random().as_slice().into_datum().expect("bytes are not null");
        let mut values = [Instant::of(id).0.into(), random, id.counter().into()];
        let mut columns = null_mut();
        // SAFETY: the declaration's three OUT parameters make a row that these values match.
        unsafe {
            pg_sys::get_call_result_type(call.info(), null_mut(), &mut columns);
            let columns = pg_sys::BlessTupleDesc(columns);
            let row = pg_sys::heap_form_tuple(columns, values.as_mut_ptr(), [false; 3].as_mut_ptr());
            pgrx::heap_tuple_get_datum(row)
        }
    }

    fn objectid_from_parts(time: Instant, random: &[u8], counter: i32) -> Result<ObjectId> {
        let seconds = id_seconds(time)?;
        let random = random.try_into().map_err(|_| {
            Error::new(ERRCODE_INVALID_PARAMETER_VALUE, "invalid random field for type objectid")
                .detail(format!("Expected 5 bytes, but found {}.", random.len()))
        })?;
        ObjectId::from_parts(seconds, random, counter.cast_unsigned()).ok_or_else(|| {
            let message = format!("counter {counter} is out of range for type objectid");
            Error::new(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, message)
                .detail(format!("A counter is between 0 and {}.", ObjectId::MAX_COUNTER))
        })
    }
}

pub fn id_seconds(time: Instant) -> Result<u32> {
    time.id_seconds().ok_or_else(|| {
        // SAFETY: it returns a static, terminated buffer, which is copied before any other call.
        let shown = unsafe { CStr::from_ptr(pg_sys::timestamptz_to_str(time.0)) };
        time_out_of_range(&format!("timestamp \"{}\"", shown.to_string_lossy()))
    })
}

#[cold]
pub fn time_out_of_range(subject: &str) -> Error {
    Error::new(
        ERRCODE_DATETIME_FIELD_OVERFLOW,
        format!("{subject} is out of range for type objectid"),
    )
    .detail("An objectid holds times from 1970-01-01 00:00:00 to 2106-02-07 06:28:15 UTC.")
}
