//! The binary format of `numeric`: four words, and then digits in base 10,000.

use super::column::take;
use crate::document::Number;

const NEGATIVE: u16 = 0x4000;
const NAN: u16 = 0xc000;
const INFINITY: u16 = 0xd000;
const MINUS_INFINITY: u16 = 0xf000;
const MAX_SCALE: i32 = 0x3fff;

/// `None` if it has more digits than `numeric` holds.
pub fn write(out: &mut Vec<u8>, number: &Number) -> Option<()> {
    let (sign, digits, exponent) = match number {
        Number::NaN => (NAN, "", 0),
        Number::Infinity { negative } => (if *negative { MINUS_INFINITY } else { INFINITY }, "", 0),
        Number::Finite { negative, digits, exponent } => {
            (if *negative { NEGATIVE } else { 0 }, digits.as_str(), *exponent)
        }
    };
    let group_of = |power: i32| power.div_euclid(4);
    let highest = exponent + digits.len() as i32 - 1;
    let count = if digits.is_empty() { 0 } else { group_of(highest) - group_of(exponent) + 1 };
    let scale = Some((-exponent).max(0)).filter(|scale| *scale <= MAX_SCALE)?;
    let [count, weight] = [count, group_of(highest)].map(i16::try_from);
    for word in [count.ok()? as u16, weight.ok()? as u16, sign, scale as u16] {
        out.extend_from_slice(&word.to_be_bytes());
    }
    let mut group = 0;
    for (digit, power) in digits.bytes().zip((exponent..=highest).rev()) {
        group += u16::from(digit - b'0') * 10u16.pow(power.rem_euclid(4) as u32);
        if power.rem_euclid(4) == 0 || power == exponent {
            out.extend_from_slice(&std::mem::take(&mut group).to_be_bytes());
        }
    }
    Some(())
}

pub fn read(mut cell: &[u8]) -> Number {
    let [count, weight, sign, scale] = [(); 4].map(|()| u16::from_be_bytes(take(&mut cell)));
    match sign {
        NAN => return Number::NaN,
        INFINITY | MINUS_INFINITY => return Number::Infinity { negative: sign != INFINITY },
        _ => {}
    }
    let mut digits = String::with_capacity(4 * usize::from(count) + usize::from(scale));
    for _ in 0..count {
        let group = u16::from_be_bytes(take(&mut cell));
        digits
            .extend([1000, 100, 10, 1].map(|power| char::from(b'0' + (group / power % 10) as u8)));
    }
    // The last group may have zeros beyond the scale, and groups of zeros at the end are left out.
    let len = (4 * (i32::from(weight as i16) + 1) + i32::from(scale)).max(0) as usize;
    digits.truncate(len);
    digits.extend(std::iter::repeat_n('0', len - digits.len()));
    Number::new(sign == NEGATIVE, &digits, -i32::from(scale))
}
