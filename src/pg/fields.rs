//! An id's time and other fields, and ids built from them.

use super::fmgr::{Call, Error, Result, varlena};
use super::memory::joined;
use crate::id::ObjectId;
use crate::id::time::{Instant, first_id_of, last_id_of};
use core::ffi::CStr;
use core::ptr::null_mut;
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::Datum;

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
        let random = varlena(&id.random());
        let mut values = [Instant::of(id).0.into(), random, id.counter().into()];
        let mut columns = null_mut();
        // SAFETY: the declaration's three OUT parameters make a row that these values match.
        unsafe {
            pg!(get_call_result_type(call.info(), null_mut(), &raw mut columns));
            let (columns, mut nulls) = (pg!(BlessTupleDesc(columns)), [false; 3]);
            let row = pg!(heap_form_tuple(columns, values.as_mut_ptr(), nulls.as_mut_ptr()));
            pg!(HeapTupleHeaderGetDatum((*row).t_data))
        }
    }

    fn objectid_from_parts(time: Instant, random: &[u8], counter: i32) -> Result<ObjectId> {
        let seconds = id_seconds(time)?;
        let random = random.try_into().map_err(|_| {
            Error::new(ERRCODE_INVALID_PARAMETER_VALUE, "invalid random field for type objectid")
                .detail(text!("Expected 5 bytes, but found {}.", random.len()))
        })?;
        ObjectId::from_parts(seconds, random, counter.cast_unsigned()).ok_or_else(|| {
            let message = text!("counter {counter} is out of range for type objectid");
            Error::new(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, message)
                .detail(text!("A counter is between 0 and {}.", ObjectId::MAX_COUNTER))
        })
    }
}

pub fn id_seconds(time: Instant) -> Result<u32> {
    time.id_seconds().ok_or_else(|| {
        // SAFETY: it returns a static, terminated buffer, which is copied before any other call.
        let shown = unsafe { CStr::from_ptr(pg!(timestamptz_to_str(time.0))) };
        time_out_of_range(&joined(&[b"timestamp \"", shown.to_bytes(), b"\""]))
    })
}

#[cold]
pub fn time_out_of_range(subject: &[u8]) -> Error {
    Error::new(
        ERRCODE_DATETIME_FIELD_OVERFLOW,
        joined(&[subject, b" is out of range for type objectid"]),
    )
    .detail("An objectid holds times from 1970-01-01 00:00:00 to 2106-02-07 06:28:15 UTC.")
}
