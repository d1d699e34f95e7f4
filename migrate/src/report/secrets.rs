//! Keeps passwords out of error messages. A library that cannot parse a URI quotes it, or a piece.

/// Shorter pieces of a password would also match the message's own words.
const SHORTEST_PIECE: usize = 3;

/// Hides the passwords of any URI or connection string among `arguments`.
pub fn hide(message: &str, arguments: &[String]) -> String {
    let mut secrets = Vec::new();
    for argument in arguments {
        let user = argument.split_once(":/").and_then(|(_, rest)| rest.rsplit_once('@'));
        secrets
            .extend(user.and_then(|(user, _)| user.split_once(':')).map(|(_, password)| password));
        for (place, word) in argument.to_ascii_lowercase().match_indices("password") {
            let value =
                argument[place + word.len()..].trim_start().strip_prefix('=').map(str::trim_start);
            secrets.extend(value.and_then(|value| match value.strip_prefix('\'') {
                Some(quoted) => quoted.split('\'').next(),
                None => value.split(['&', ' ']).next(),
            }));
        }
    }
    let pieces =
        secrets.iter().flat_map(|secret| secret.split(['@', '/', ':', '?', ',', '%', ' ']));
    let all = secrets.iter().copied().chain(pieces.filter(|piece| piece.len() >= SHORTEST_PIECE));
    all.filter(|secret| !secret.is_empty()).fold(message.into(), |message, secret| {
        hide_word(&hide_word(&message, secret), &secret.to_lowercase())
    })
}

/// Only where it stands alone: hiding it inside a known word would give it away.
fn hide_word(message: &str, secret: &str) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for (place, _) in message.match_indices(secret) {
        let before = &message[..place];
        let after = &message[place + secret.len()..];
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            out.extend([&message[copied..place], "***"]);
            copied = place + secret.len();
        }
    }
    out + &message[copied..]
}
