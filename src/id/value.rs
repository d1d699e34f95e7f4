//! The twelve bytes, their fields and their order.

use core::cmp::Ordering;

/// Four bytes of seconds, five random bytes and a three-byte counter, each big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ObjectId(pub [u8; Self::LEN]);

/// The side of a UUID that holds the four zero bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    Left,
    Right,
}

const RANDOM_OFFSET: usize = 4;
const COUNTER_OFFSET: usize = 9;
const UUID_PADDING: usize = 4;

impl ObjectId {
    pub const LEN: usize = 12;
    pub const MIN: Self = Self([0; Self::LEN]);
    pub const MAX: Self = Self([0xff; Self::LEN]);
    pub const MAX_COUNTER: u32 = 0xff_ffff;

    /// `sequence` is the random field and the counter, read as one number.
    pub fn new(seconds: u32, sequence: u64) -> Self {
        let mut bytes = [0; Self::LEN];
        bytes[..RANDOM_OFFSET].copy_from_slice(&seconds.to_be_bytes());
        bytes[RANDOM_OFFSET..].copy_from_slice(&sequence.to_be_bytes());
        Self(bytes)
    }

    /// `None` if the counter does not fit in three bytes.
    pub fn from_parts(seconds: u32, random: [u8; 5], counter: u32) -> Option<Self> {
        let mut id = Self::new(seconds, counter.into());
        id.0[RANDOM_OFFSET..COUNTER_OFFSET].copy_from_slice(&random);
        (counter <= Self::MAX_COUNTER).then_some(id)
    }

    pub fn seconds(&self) -> u32 {
        u32::from_be_bytes(self.field(0))
    }

    pub fn random(&self) -> [u8; 5] {
        self.field(RANDOM_OFFSET)
    }

    pub fn counter(&self) -> u32 {
        self.sequence() as u32 & Self::MAX_COUNTER
    }

    pub fn sequence(&self) -> u64 {
        u64::from_be_bytes(self.field(RANDOM_OFFSET))
    }

    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        core::array::from_fn(|i| self.0[offset + i])
    }

    /// The id as a 96-bit number.
    pub fn number(&self) -> u128 {
        u128::from(self.seconds()) << 64 | u128::from(self.sequence())
    }

    /// `None` if the number does not fit in 96 bits.
    pub fn from_number(number: u128) -> Option<Self> {
        Self::from_uuid(number.to_be_bytes(), Padding::Left)
    }

    pub fn to_uuid(&self, padding: Padding) -> [u8; 16] {
        let mut uuid = [0; 16];
        uuid[padding.id_offset()..][..Self::LEN].copy_from_slice(&self.0);
        uuid
    }

    /// `None` if the padding is not zero.
    pub fn from_uuid(uuid: [u8; 16], padding: Padding) -> Option<Self> {
        let id = Self(core::array::from_fn(|i| uuid[padding.id_offset() + i]));
        (id.to_uuid(padding) == uuid).then_some(id)
    }
}

impl Padding {
    fn id_offset(self) -> usize {
        match self {
            Self::Left => UUID_PADDING,
            Self::Right => 0,
        }
    }
}

impl Ord for ObjectId {
    /// Bytewise order, without a branch or a call to `memcmp`.
    fn cmp(&self, other: &Self) -> Ordering {
        self.number().cmp(&other.number())
    }
}

impl PartialOrd for ObjectId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::seeded;
    use rand::Rng;

    #[test]
    fn order_agrees_with_bson_wherever_the_first_difference_is() {
        let mut rng = seeded();
        for _ in 0..20_000 {
            let a: [u8; 12] = rng.random();
            let mut b = a;
            let shared = rng.random_range(0..=12);
            rng.fill(&mut b[shared..]);
            let expected = bson::oid::ObjectId::from(a).cmp(&b.into());
            assert_eq!(ObjectId(a).cmp(&ObjectId(b)), expected);
            assert_eq!(ObjectId(a).number().cmp(&ObjectId(b).number()), expected);
            for padding in [Padding::Left, Padding::Right] {
                let (a, b) = (ObjectId(a).to_uuid(padding), ObjectId(b).to_uuid(padding));
                assert_eq!(a.cmp(&b), expected);
            }
        }
    }

    #[test]
    fn parts_agree_with_bson_and_round_trip() {
        let mut rng = seeded();
        for _ in 0..20_000 {
            let (seconds, random, counter): (u32, [u8; 5], [u8; 3]) = rng.random();
            let theirs = bson::oid::ObjectId::from_parts(seconds, random, counter);
            let id = ObjectId(theirs.bytes());
            assert_eq!(i64::from(id.seconds()) * 1000, theirs.timestamp().timestamp_millis());
            assert_eq!(id.random(), random);
            assert_eq!(id.counter().to_be_bytes()[1..], counter);
            assert_eq!(ObjectId::from_parts(seconds, random, id.counter()), Some(id));
            assert_eq!(ObjectId::new(seconds, id.sequence()), id);
        }
        assert_eq!(ObjectId::from_parts(0, [0; 5], 1 << 24), None);
    }

    #[test]
    fn uuids_round_trip_only_with_zero_padding() {
        let id = ObjectId([0xab; 12]);
        for (padding, other) in [(Padding::Left, Padding::Right), (Padding::Right, Padding::Left)] {
            assert_eq!(ObjectId::from_uuid(id.to_uuid(padding), padding), Some(id));
            assert_eq!(ObjectId::from_uuid(id.to_uuid(padding), other), None);
        }
    }
}
