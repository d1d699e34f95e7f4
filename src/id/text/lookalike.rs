//! What a text that is no id was probably meant to be, for an error's hint.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookalike {
    Empty,
    Uuid,
    Date,
    /// Older drivers take twelve characters as the twelve bytes.
    TwelveCharacters,
}

/// Nothing longer resembles any of them, so megabytes of junk are not examined.
const MAX_LEN: usize = 64;

impl Lookalike {
    pub fn of(text: &[u8]) -> Option<Self> {
        if text.len() > MAX_LEN {
            return None;
        }
        let bare: Vec<u8> =
            text.trim_ascii().iter().copied().filter(|byte| !b"\"'{}".contains(byte)).collect();
        let digits = || bare.iter().filter(|&&byte| byte != b'-');
        if text.trim_ascii().is_empty() {
            Some(Self::Empty)
        } else if digits().count() == 32 && digits().all(u8::is_ascii_hexdigit) {
            Some(Self::Uuid)
        } else if starts_with_date(&bare) {
            Some(Self::Date)
        } else {
            (text.len() == 12).then_some(Self::TwelveCharacters)
        }
    }
}

fn starts_with_date(text: &[u8]) -> bool {
    let widths: Vec<usize> = text
        .splitn(3, |byte| b"-/.".contains(byte))
        .map(|field| field.iter().take_while(|byte| byte.is_ascii_digit()).count())
        .collect();
    matches!(widths[..], [4, 1..=2, 1..=2] | [1..=2, 1..=2, 4])
}
