use hex::{FromHex, FromHexError};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueFormat, PgValueRef};
use sqlx::{Decode, Encode, Postgres, Type, TypeInfo, ValueRef};

#[derive(Clone, Copy)]
pub struct ObjectId([u8; 12]);

impl ObjectId {
    pub fn parse(digits: &str) -> Result<Self, FromHexError> {
        FromHex::from_hex(digits).map(Self)
    }

    pub fn hex(self) -> String {
        hex::encode(self.0)
    }
}

impl Type<Postgres> for ObjectId {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("objectid")
    }

    /// The plain SQL edition reports a single id as text.
    fn compatible(column: &PgTypeInfo) -> bool {
        ["objectid", "TEXT"].contains(&column.name())
    }
}

impl PgHasArrayType for ObjectId {
    fn array_type_info() -> PgTypeInfo {
        PgTypeInfo::array_of("objectid")
    }
}

/// Both editions take hex digits.
impl Encode<'_, Postgres> for ObjectId {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Encode::<Postgres>::encode(self.hex(), buffer)
    }
}

/// The extension's binary format is the 12 bytes. All else is hex digits.
impl Decode<'_, Postgres> for ObjectId {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        let is_binary = value.format() == PgValueFormat::Binary;
        match value.as_bytes()?.try_into() {
            Ok(bytes) if is_binary && value.type_info().name() != "TEXT" => Ok(Self(bytes)),
            _ => Ok(Self::parse(value.as_str()?)?),
        }
    }
}
