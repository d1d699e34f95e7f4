//! Reading the constants in an expression.

use super::arguments::{Array, bytes_of};
use super::{List, Node};
use crate::decide::calendar::Unit;
use crate::decide::list::SortedTimes;
use crate::decide::step::Interval;
use crate::id::ObjectId;
use crate::id::range::IdRange;
use crate::id::time::Instant;
use crate::pg::fmgr::Arg;
use pgrx::pg_sys::{self, Datum, InvalidOid, Oid};

/// A part of a time, as `date_trunc` and `extract` name it.
#[derive(Clone, Copy)]
pub enum Field {
    Unit(Unit),
    Epoch,
}

impl<'p> Node<'p> {
    pub fn is_constant(self) -> bool {
        self.pointer::<pg_sys::Const>().is_some()
    }

    /// For a constant of twelve bytes, its value or `None` for NULL.
    pub fn constant_id(self) -> Option<Option<ObjectId>> {
        let constant =
            self.read::<pg_sys::Const>().filter(|c| c.constlen == ObjectId::LEN as i32)?;
        // SAFETY: a value of that length is passed by reference.
        Some((!constant.constisnull).then(|| unsafe { ObjectId::from_datum(constant.constvalue) }))
    }

    pub fn constant_instant(self) -> Option<Instant> {
        self.value_of(pg_sys::TIMESTAMPTZOID).map(|datum| Instant(datum.value() as i64))
    }

    /// The times in an array that one of those ids may have.
    pub fn constant_times(self, ids: IdRange) -> Option<SortedTimes> {
        // SAFETY: it is a `timestamptz[]`.
        let times = unsafe { Array::from_datum(self.value_of(pg_sys::TIMESTAMPTZARRAYOID)?) };
        Some(times.sorted(ids))
    }

    pub fn constant_integer(self) -> Option<i32> {
        self.value_of(pg_sys::INT4OID).map(|datum| datum.value() as i32)
    }

    pub fn constant_text(self) -> Option<&'p [u8]> {
        // SAFETY: it is a `text`, which lasts as long as the expression.
        self.value_of(pg_sys::TEXTOID).map(|datum| unsafe { bytes_of(datum) })
    }

    /// `None` also for the infinite intervals, which have the extreme numbers of months.
    pub fn constant_interval(self) -> Option<Interval> {
        // SAFETY: an `interval` is passed by reference.
        let value: pg_sys::Interval =
            unsafe { *self.value_of(pg_sys::INTERVALOID)?.cast_mut_ptr() };
        (!matches!(value.month, i32::MIN | i32::MAX)).then(|| Interval {
            months: value.month.into(),
            days: value.day.into(),
            micros: value.time.into(),
        })
    }

    /// The server reads the name, because it knows all the spellings.
    pub fn constant_field(self) -> Option<Field> {
        let name = self.constant_text()?;
        let mut code = 0;
        // SAFETY: the name has that length, its copy is terminated, and `code` is writable.
        let class = unsafe {
            let length = name.len() as i32;
            let name = pg_sys::downcase_truncate_identifier(name.as_ptr().cast(), length, false);
            match pg_sys::DecodeUnits(0, name, &mut code) as u32 {
                pg_sys::UNKNOWN_FIELD => pg_sys::DecodeSpecial(0, name, &mut code) as u32,
                class => class,
            }
        };
        Some(Field::Unit(match (class, code as u32) {
            (pg_sys::RESERV, pg_sys::DTK_EPOCH) => return Some(Field::Epoch),
            (pg_sys::UNITS, pg_sys::DTK_MICROSEC) => Unit::Microsecond,
            (pg_sys::UNITS, pg_sys::DTK_MILLISEC) => Unit::Millisecond,
            (pg_sys::UNITS, pg_sys::DTK_SECOND) => Unit::Second,
            (pg_sys::UNITS, pg_sys::DTK_MINUTE) => Unit::Minute,
            (pg_sys::UNITS, pg_sys::DTK_HOUR) => Unit::Hour,
            (pg_sys::UNITS, pg_sys::DTK_DAY) => Unit::Day,
            (pg_sys::UNITS, pg_sys::DTK_WEEK) => Unit::Week,
            (pg_sys::UNITS, pg_sys::DTK_MONTH) => Unit::Month,
            (pg_sys::UNITS, pg_sys::DTK_QUARTER) => Unit::Quarter,
            (pg_sys::UNITS, pg_sys::DTK_YEAR) => Unit::Year,
            (pg_sys::UNITS, pg_sys::DTK_DECADE) => Unit::Decade,
            (pg_sys::UNITS, pg_sys::DTK_CENTURY) => Unit::Century,
            (pg_sys::UNITS, pg_sys::DTK_MILLENNIUM) => Unit::Millennium,
            _ => return None,
        }))
    }

    /// The elements of `ARRAY[…]` or of a constant array, but for NULL constants.
    pub fn elements(self) -> Option<Vec<Self>> {
        if let Some(array) = self.read::<pg_sys::ArrayExpr>() {
            return (!array.multidims).then(|| List::new(array.elements).iter().collect());
        }
        let sql_type = self.element_type()?;
        // SAFETY: a type with an element type is an array type.
        let array = unsafe { Array::from_datum(self.value_of(self.sql_type())?) };
        let values = array.elements().into_iter().flatten();
        Some(values.map(|value| Self::constant(sql_type, value)).collect())
    }

    pub fn element_type(self) -> Option<Oid> {
        // SAFETY: it takes no pointer.
        Some(unsafe { pg_sys::get_element_type(self.sql_type()) }).filter(|&oid| oid != InvalidOid)
    }

    fn value_of(self, sql_type: Oid) -> Option<Datum> {
        let constant = self.read::<pg_sys::Const>()?;
        (constant.consttype == sql_type && !constant.constisnull).then_some(constant.constvalue)
    }
}
