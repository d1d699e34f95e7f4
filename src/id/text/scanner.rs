//! The full grammar. White space may stand between tokens, and a quoted id is one token.
//!
//! ```text
//! id   = H | 'H' | "H" | call | new call | BSON :: call | { "$oid" : "H" } | { '$oid' : 'H' }
//! call = ObjectId ( H | 'H' | "H" )        only a call on its own may leave out the quotes
//! ```
//!
//! The grammar is closed. `objectid_is_valid` and `objectid_try_parse` are immutable, so a new form
//! would make every index on them wrong.

use super::{ParseError, from_hex};
use crate::id::ObjectId;

#[cold]
pub fn scan(text: &[u8]) -> Result<ObjectId, ParseError> {
    let mut scanner = Scanner { text, offset: 0 };
    let id = scanner.id()?;
    scanner.skip_space();
    if scanner.rest().is_empty() { Ok(id) } else { Err(scanner.unexpected("the end of the value")) }
}

struct Scanner<'a> {
    text: &'a [u8],
    offset: usize,
}

impl Scanner<'_> {
    fn id(&mut self) -> Result<ObjectId, ParseError> {
        if self.accept("{") {
            self.oid_member()
        } else if self.accept_new() {
            self.prefixed_call()
        } else if self.accept("BSON") {
            self.expect("::", "\"::\"")?;
            self.prefixed_call()
        } else if self.accept_type_name() {
            self.argument(Self::quoted_or_bare)
        } else {
            self.quoted_or_bare()
        }
    }

    /// In JSON's quotes or in Python's, but not in a mix of them.
    fn oid_member(&mut self) -> Result<ObjectId, ParseError> {
        let (quote, description) = if self.accept("\"$oid\"") {
            ("\"", "a double quote")
        } else if self.accept("'$oid'") {
            ("'", "a single quote")
        } else {
            return Err(self.other_key().unwrap_or(self.unexpected("\"$oid\" in quotes")));
        };
        self.expect(":", "a colon")?;
        self.expect(quote, description)?;
        let id = self.digits_until(quote.as_bytes()[0])?;
        self.expect("}", "a closing brace").map(|()| id)
    }

    fn other_key(&self) -> Option<ParseError> {
        let (quote @ (b'"' | b'\''), rest) = self.rest().split_first()? else { return None };
        let len = rest.iter().position(|byte| byte == quote)?;
        Some(ParseError::OtherKey { offset: self.offset + 1, len })
    }

    fn prefixed_call(&mut self) -> Result<ObjectId, ParseError> {
        if !self.accept_type_name() {
            return Err(self.unexpected("\"ObjectId\""));
        }
        self.argument(|scanner| scanner.quoted().unwrap_or(Err(scanner.unexpected("a quote"))))
    }

    fn argument(
        &mut self,
        inner: fn(&mut Self) -> Result<ObjectId, ParseError>,
    ) -> Result<ObjectId, ParseError> {
        self.expect("(", "an opening parenthesis")?;
        let id = inner(self)?;
        self.expect(")", "a closing parenthesis").map(|()| id)
    }

    fn quoted_or_bare(&mut self) -> Result<ObjectId, ParseError> {
        self.quoted().unwrap_or_else(|| self.digits())
    }

    /// `None` if no quote comes next.
    fn quoted(&mut self) -> Option<Result<ObjectId, ParseError>> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.accept(quote))?;
        Some(self.digits_until(quote.as_bytes()[0]))
    }

    fn digits_until(&mut self, quote: u8) -> Result<ObjectId, ParseError> {
        let id = self.digits()?;
        if self.rest().first() != Some(&quote) {
            return Err(self.unexpected("the closing quote"));
        }
        self.offset += 1;
        Ok(id)
    }

    fn digits(&mut self) -> Result<ObjectId, ParseError> {
        let start = self.offset;
        self.skip_while(u8::is_ascii_hexdigit);
        let digits = &self.text[start..self.offset];
        from_hex(digits).ok_or_else(|| {
            // Blame the length only if the digits stop where a value can; else what stopped them.
            let next = self.rest().iter().find(|byte| !is_space(byte));
            if digits.len() > super::HEX_LEN || next.is_none_or(|byte| b"\"')".contains(byte)) {
                ParseError::Length { found: digits.len() }
            } else {
                self.unexpected("a hex digit")
            }
        })
    }

    fn accept_new(&mut self) -> bool {
        let found = self.rest().strip_prefix(b"new").and_then(<[u8]>::first).is_some_and(is_space);
        found && self.accept("new")
    }

    fn accept_type_name(&mut self) -> bool {
        self.accept_if("ObjectId", <[u8]>::eq_ignore_ascii_case)
    }

    fn accept(&mut self, token: &str) -> bool {
        self.accept_if(token, <[u8]>::eq)
    }

    fn accept_if(&mut self, token: &str, same: fn(&[u8], &[u8]) -> bool) -> bool {
        self.skip_space();
        let found = self.rest().get(..token.len()).is_some_and(|next| same(next, token.as_bytes()));
        if found {
            self.offset += token.len();
        }
        found
    }

    fn expect(&mut self, token: &str, description: &'static str) -> Result<(), ParseError> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(description)) }
    }

    fn unexpected(&self, expected: &'static str) -> ParseError {
        ParseError::Unexpected { offset: self.offset, expected }
    }

    fn skip_space(&mut self) {
        self.skip_while(is_space);
    }

    fn skip_while(&mut self, skip: impl Fn(&u8) -> bool) {
        self.offset += self.rest().iter().take_while(|byte| skip(byte)).count();
    }

    fn rest(&self) -> &[u8] {
        &self.text[self.offset..]
    }
}

/// As C's `isspace`, which counts the vertical tab.
fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}
