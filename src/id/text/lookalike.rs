//! What a text that is no id was probably meant to be, for an error's hint.

use super::{ParseError, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookalike {
    Empty,
    Uuid,
    Date,
    /// Such as a reference that was saved with all that it refers to.
    Document,
    /// Older drivers take twelve characters as the twelve bytes.
    TwelveCharacters,
}

/// Nothing longer resembles the others, so megabytes of junk are not examined.
const MAX_LEN: usize = 64;

impl Lookalike {
    pub fn of(text: &[u8]) -> Option<Self> {
        if let Err(ParseError::OtherKey { .. }) = parse(text) {
            return Some(Self::Document);
        }
        if text.len() > MAX_LEN {
            return None;
        }
        let (mut bare, mut len) = ([0; MAX_LEN], 0);
        for &byte in text.trim_ascii().iter().filter(|byte| !b"\"'{}".contains(byte)) {
            (bare[len], len) = (byte, len + 1);
        }
        let bare = &bare[..len];
        let digits = || bare.iter().filter(|&&byte| byte != b'-');
        if text.trim_ascii().is_empty() {
            Some(Self::Empty)
        } else if digits().count() == 32 && digits().all(u8::is_ascii_hexdigit) {
            Some(Self::Uuid)
        } else if starts_with_date(bare) {
            Some(Self::Date)
        } else {
            (text.len() == 12).then_some(Self::TwelveCharacters)
        }
    }
}

fn starts_with_date(text: &[u8]) -> bool {
    let mut widths = text
        .splitn(3, |byte| b"-/.".contains(byte))
        .map(|field| field.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let widths = [(); 3].map(|()| widths.next().unwrap_or(0));
    matches!(widths, [4, 1..=2, 1..=2] | [1..=2, 1..=2, 4])
}
