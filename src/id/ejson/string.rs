//! A plain value that is a string. It needs no memory of its own, however long it is.

use super::binary;

/// That of a UUID.
const LONGEST_SHORT: usize = 36;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainString<'a> {
    /// A part of the document, or a constant.
    Borrowed(&'a [u8]),
    /// ASCII, and so valid in every server encoding.
    Short { bytes: [u8; LONGEST_SHORT], len: u8 },
    /// `\x` and the hex of the bytes in this valid base64.
    Bytea { base64: &'a [u8] },
}

impl PlainString<'_> {
    pub fn short(text: impl AsRef<[u8]>) -> Self {
        let (text, mut bytes) = (text.as_ref(), [0; LONGEST_SHORT]);
        bytes[..text.len()].copy_from_slice(text);
        Self::Short { bytes, len: text.len() as u8 }
    }

    #[inline(always)]
    pub fn write(&self, mut append: impl FnMut(&[u8])) {
        match self {
            Self::Borrowed(text) => append(text),
            Self::Short { bytes, len } => append(&bytes[..usize::from(*len)]),
            Self::Bytea { base64 } => binary::write_hex(base64, &mut append),
        }
    }
}
