//! Exact decimal numbers: the common ground of BSON's four number types and `numeric`.

use super::Value;
use std::fmt;

/// Up to here, a double holds every whole number.
const WHOLE_DOUBLES: f64 = (1u64 << 53) as f64;
/// The first whole number that a long does not hold.
const LONGS: f64 = (1u64 << 63) as f64;
const DECIMAL_DIGITS: usize = 34;
const DECIMAL_EXPONENTS: std::ops::RangeInclusive<i32> = -6176..=6111;

#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// `digits` times ten to the `exponent`. They have no leading zero, so zero has none.
    Finite {
        negative: bool,
        digits: String,
        exponent: i32,
    },
    Infinity {
        negative: bool,
    },
    NaN,
}

impl Number {
    pub fn new(negative: bool, digits: &str, exponent: i32) -> Self {
        let digits = digits.trim_start_matches('0').to_owned();
        Self::Finite { negative: negative && !digits.is_empty(), digits, exponent }
    }

    pub fn of(value: Value) -> Option<Self> {
        match value {
            Value::Int(int) => Self::of(Value::Long(int.into())),
            Value::Long(long) => {
                Some(Self::new(long < 0, itoa::Buffer::new().format(long.unsigned_abs()), 0))
            }
            // The shortest digits would name another long: 5.947789413087396E+17 ends in 584.
            Value::Double(double) if Self::is_large_whole(double) => {
                Self::of(Value::Long(double as i64))
            }
            Value::Double(double) => Some(Self::shortest(double)),
            Value::Decimal(bytes) => Some(Self::of_decimal(u128::from_le_bytes(bytes))),
            _ => None,
        }
    }

    /// Whether a double is a long whose digits may differ from its shortest ones.
    pub fn is_large_whole(double: f64) -> bool {
        double.abs() >= WHOLE_DOUBLES && (-LONGS..LONGS).contains(&double)
    }

    /// The fewest digits that read back as this double.
    pub fn shortest(double: f64) -> Self {
        match Self::shortest_text(double).and_then(|text| Self::parse(&text)) {
            Some(finite) => finite,
            None if double.is_nan() => Self::NaN,
            None => Self::Infinity { negative: double < 0.0 },
        }
    }

    /// Of a finite double. Of two texts that are equally near, PostgreSQL, MongoDB's tools and the
    /// drivers print the even one, and Rust's own formatting the larger.
    pub fn shortest_text(double: f64) -> Option<String> {
        serde_json::Number::from_f64(double).map(|number| number.to_string())
    }

    fn of_decimal(bits: u128) -> Self {
        let negative = bits >> 127 == 1;
        let (exponent, coefficient) = match (bits >> 122) & 0b11111 {
            0b11111 => return Self::NaN,
            0b11110 => return Self::Infinity { negative },
            // IEEE 754 reads a coefficient of more than 34 digits as zero, and these all have more.
            0b11000.. => (bits >> 111, 0),
            _ => (bits >> 113, bits & ((1 << 113) - 1)),
        };
        let mut buffer = itoa::Buffer::new();
        let digits = Some(buffer.format(coefficient)).filter(|all| all.len() <= DECIMAL_DIGITS);
        let exponent = (exponent & 0x3fff) as i32 + DECIMAL_EXPONENTS.start();
        Self::new(negative, digits.unwrap_or(""), exponent)
    }

    /// Refuses a leading zero, which a postcode would lose.
    pub fn parse(text: &str) -> Option<Self> {
        let (negative, unsigned) = match text {
            "NaN" => return Some(Self::NaN),
            "Infinity" | "-Infinity" => {
                return Some(Self::Infinity { negative: text != "Infinity" });
            }
            _ => (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text)),
        };
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let exponent =
            exponent.parse::<i32>().ok().filter(|power| power.unsigned_abs() < 10_000)?;
        let is_valid = !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && !mantissa.ends_with('.')
            && (whole == "0" || !whole.starts_with('0'));
        is_valid.then(|| Self::new(negative, &digits, exponent - fraction.len() as i32))
    }

    /// Without zeros at the end of its digits, so that equal numbers are `==`.
    pub fn normalized(&self) -> Self {
        let Self::Finite { negative, digits, exponent } = self else { return self.clone() };
        let kept = digits.trim_end_matches('0');
        let exponent = exponent + (digits.len() - kept.len()) as i32;
        Self::new(*negative, kept, if kept.is_empty() { 0 } else { exponent })
    }

    pub fn equals(&self, other: &Self) -> bool {
        self == other || self.normalized() == other.normalized()
    }

    pub fn long(&self) -> Option<i64> {
        let whole = self.normalized();
        matches!(whole, Self::Finite { exponent: 0..=18, .. })
            .then(|| whole.to_string().parse().ok())?
    }

    pub fn nearest_double(&self) -> f64 {
        self.to_string().parse().expect("Rust reads all that `fmt` writes")
    }

    /// The double of exactly this value: 0.5 has one, and 0.1 has none.
    pub fn equal_double(&self) -> Option<f64> {
        let double = self.nearest_double();
        // No double has more than 767 digits.
        let exact = Self::parse(&format!("{double:.767e}"));
        exact.unwrap_or_else(|| Self::shortest(double)).equals(self).then_some(double)
    }

    /// The double that prints as these digits, or else equals them.
    pub fn named_double(&self) -> Option<f64> {
        let double = self.nearest_double();
        if Self::shortest(double).equals(self) { Some(double) } else { self.equal_double() }
    }

    pub fn decimal(&self) -> Option<[u8; 16]> {
        let (negative, bits) = match self {
            Self::NaN => (false, 0b11111 << 122),
            Self::Infinity { negative } => (*negative, 0b11110 << 122),
            Self::Finite { negative, digits, exponent } => {
                // Zeros may move between the digits and the exponent, to bring both in range.
                let surplus = digits.len() as i32 - DECIMAL_DIGITS as i32;
                let wanted = (exponent + surplus.max(0))
                    .clamp(*DECIMAL_EXPONENTS.start(), *DECIMAL_EXPONENTS.end());
                let len = usize::try_from(digits.len() as i32 + exponent - wanted).unwrap_or(0);
                let coefficient = match format!("{digits:0<len$}").split_at(len) {
                    _ if digits.is_empty() => 0,
                    (kept, cut)
                        if len <= DECIMAL_DIGITS && cut.bytes().all(|byte| byte == b'0') =>
                    {
                        kept.parse::<u128>().ok()?
                    }
                    _ => return None,
                };
                (*negative, ((wanted - DECIMAL_EXPONENTS.start()) as u128) << 113 | coefficient)
            }
        };
        Some((u128::from(negative) << 127 | bits).to_le_bytes())
    }
}

/// As `numeric` prints it, with no exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NaN => f.write_str("NaN"),
            Self::Infinity { negative } => f.write_str(&"-Infinity"[usize::from(!negative)..]),
            Self::Finite { negative, digits, exponent } => {
                f.write_str(if *negative { "-" } else { "" })?;
                let places = exponent.unsigned_abs() as usize;
                match digits.len().checked_sub(places) {
                    _ if *exponent >= 0 && digits.is_empty() => f.write_str("0"),
                    _ if *exponent >= 0 => write!(f, "{digits}{}", "0".repeat(places)),
                    Some(whole @ 1..) => write!(f, "{}.{}", &digits[..whole], &digits[whole..]),
                    _ => write!(f, "0.{}{digits}", "0".repeat(places - digits.len())),
                }
            }
        }
    }
}
