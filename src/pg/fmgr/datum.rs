//! The Rust types that stand for SQL arguments and results.

use super::Result;
use crate::id::ObjectId;
use crate::id::time::Instant;
use crate::pg::memory::palloc;
use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};

/// An argument borrows from its call for `'a`, so a function cannot ask for one that is `'static`.
pub trait Arg<'a>: Sized {
    /// # Safety
    /// `datum` is a value of the SQL type that `Self` stands for, and lasts for `'a`.
    unsafe fn from_datum(datum: Datum) -> Self;

    /// # Safety
    /// As `from_datum`, for the call's argument at `position`.
    #[inline(always)]
    unsafe fn read(&fcinfo: &'a FunctionCallInfo, position: usize) -> Self {
        // SAFETY: as the caller promises.
        unsafe {
            let args = (&raw const (*fcinfo).args).cast::<pg_sys::NullableDatum>();
            Self::from_datum((*args.add(position)).value)
        }
    }
}

pub trait Ret {
    /// # Safety
    /// `fcinfo` is the current call.
    unsafe fn into_datum(self, fcinfo: FunctionCallInfo) -> Datum;
}

#[derive(Clone, Copy)]
pub struct Uuid(pub [u8; 16]);

/// A `cstring` result, without its terminator.
pub struct Cstring<const N: usize>(pub [u8; N]);

/// A `bytea` result.
pub struct Varlena<const N: usize>(pub [u8; N]);

/// The call itself. It takes no SQL argument, so it stands last.
pub struct Call(FunctionCallInfo);

impl Call {
    pub fn info(&self) -> FunctionCallInfo {
        self.0
    }
}

impl Arg<'_> for Call {
    unsafe fn from_datum(datum: Datum) -> Self {
        Self(datum.cast_mut_ptr())
    }

    unsafe fn read(&fcinfo: &FunctionCallInfo, _position: usize) -> Self {
        Self(fcinfo)
    }
}

/// Implements [`Arg`] for each type. The expression may rely on what `from_datum` is promised.
macro_rules! arguments {
    ($($type:ty = |$datum:ident| $value:expr;)*) => {$(
        impl<'a> $crate::pg::fmgr::Arg<'a> for $type {
            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn from_datum($datum: pgrx::pg_sys::Datum) -> Self {
                // SAFETY: the caller promises a live datum of the matching SQL type.
                unsafe { $value }
            }
        }
    )*};
}

arguments! {
    Datum = |datum| datum;
    bool = |datum| datum.value() != 0;
    u16 = |datum| datum.value() as u16;
    i32 = |datum| datum.value() as i32;
    i64 = |datum| datum.value() as i64;
    Oid = |datum| Oid::from_u32(datum.value() as u32);
    Instant = |datum| Instant(datum.value() as i64);
    ObjectId = |datum| *datum.cast_mut_ptr();
    Uuid = |datum| Uuid(*datum.cast_mut_ptr());
    // `cstring` or `name`
    &'a CStr = |datum| CStr::from_ptr(datum.cast_mut_ptr());
    // `bytea`, or a string in the server's encoding
    &'a [u8] = |datum| pgrx::varlena_to_byte_slice(pg!(pg_detoast_datum_packed(datum.cast_mut_ptr())));
}

const _: () = assert!(size_of::<Datum>() == 8, "64-bit values are taken to be passed by value");

// Values passed by reference, and the structs behind `internal`.
arguments! {
    &'a ObjectId = |datum| &*datum.cast_mut_ptr();
    &'a bool = |datum| &*datum.cast_mut_ptr();
    &'a pg_sys::GISTENTRY = |datum| &*datum.cast_mut_ptr();
    &'a mut pg_sys::GIST_SPLITVEC = |datum| &mut *datum.cast_mut_ptr();
    &'a mut pg_sys::SortSupportData = |datum| &mut *datum.cast_mut_ptr();
    &'a mut pg_sys::StringInfoData = |datum| &mut *datum.cast_mut_ptr();
    // Results for the function to fill in.
    &'a mut MaybeUninit<bool> = |datum| &mut *datum.cast_mut_ptr();
    &'a mut MaybeUninit<i32> = |datum| &mut *datum.cast_mut_ptr();
    &'a mut MaybeUninit<f32> = |datum| &mut *datum.cast_mut_ptr();
    &'a mut MaybeUninit<*mut bool> = |datum| &mut *datum.cast_mut_ptr();
    &'a mut MaybeUninit<*mut *mut ObjectId> = |datum| &mut *datum.cast_mut_ptr();
}

macro_rules! results {
    ($($type:ty $([$size:ident])? = |$value:pat_param| $datum:expr;)*) => {$(
        impl$(<const $size: usize>)? Ret for $type {
            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn into_datum(self, _fcinfo: FunctionCallInfo) -> Datum {
                let $value = self;
                // SAFETY: each allocation is as long as its contents.
                unsafe { $datum }
            }
        }
    )*};
}

results! {
    () = |()| Datum::null();
    Datum = |datum| datum;
    bool = |value| value.into();
    i32 = |value| value.into();
    i64 = |value| value.into();
    f64 = |value| value.to_bits().into();
    Instant = |Instant(micros)| micros.into();
    // One of the arguments, returned without a copy.
    &ObjectId = |id| core::ptr::from_ref(id).into();
    ObjectId = |ObjectId(bytes)| palloc(bytes).into();
    Uuid = |Uuid(bytes)| palloc(bytes).into();
    Varlena<N> [N] = |Varlena(bytes)| varlena(&bytes);
    Cstring<N> [N] = |Cstring(bytes)| {
        let text = pg!(palloc(N + 1)).cast::<u8>();
        text.cast::<[u8; N]>().write(bytes);
        text.add(N).write(0);
        text.into()
    };
}

impl<T: Ret> Ret for Option<T> {
    #[inline(always)]
    unsafe fn into_datum(self, fcinfo: FunctionCallInfo) -> Datum {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Some(value) => value.into_datum(fcinfo),
                None => pgrx::pg_return_null(fcinfo),
            }
        }
    }
}

impl<T: Ret> Ret for Result<T> {
    #[inline(always)]
    unsafe fn into_datum(self, fcinfo: FunctionCallInfo) -> Datum {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Ok(value) => value.into_datum(fcinfo),
                Err(error) => error.report((*fcinfo).context),
            }
        }
    }
}

/// A `text` or a `bytea` in the current memory context.
#[inline(always)]
pub fn varlena(bytes: &[u8]) -> Datum {
    let length = c_int::try_from(bytes.len()).expect("a value is under a gigabyte");
    // SAFETY: there are that many bytes.
    unsafe { pg!(cstring_to_text_with_len(bytes.as_ptr().cast(), length)) }.into()
}
