//! `json` and `jsonb` back to a value, in the forms that the source had at each path inside it.

use super::decode::{null, number_as, push_string};
use crate::document::{Builder, Kind, MAX_DEPTH, Number, Value, extended_json, lossy};
use crate::plan::census::Shape;
use jiter::{Jiter, Peek};

/// `is_sorted` if the server has sorted the keys, which are then put back in the source's order.
pub fn push(out: &mut Builder, key: &[u8], text: &[u8], shape: &Shape, is_sorted: bool) {
    let (before, mut json) = (out.bytes.len(), Jiter::new(text));
    let first = json.peek().ok();
    let mut reader = Reader { text, json, out, is_sorted };
    if first.and_then(|first| reader.value(first, key, shape, 0)).is_none() {
        // The application stored something that BSON cannot hold. As text it is not lost.
        out.bytes.truncate(before);
        out.push(key, Value::String(text));
    }
}

struct Reader<'a> {
    text: &'a [u8],
    json: Jiter<'a>,
    out: &'a mut Builder,
    is_sorted: bool,
}

impl Reader<'_> {
    fn value(&mut self, next: Peek, key: &[u8], shape: &Shape, depth: usize) -> Option<()> {
        match next {
            _ if depth > MAX_DEPTH + 2 => return None,
            Peek::Null => self.json.known_null().map(|()| self.out.push(key, null(shape))).ok()?,
            Peek::True | Peek::False => {
                self.out.push(key, Value::Bool(self.json.known_bool(next).ok()?));
            }
            Peek::String => {
                let text = self.json.known_str().ok()?;
                let may_be: fn(Kind) -> bool = match text {
                    "NaN" | "Infinity" | "-Infinity" => Kind::is_number,
                    _ => |kind| !kind.is_number() && kind != Kind::Bool,
                };
                push_string(self.out, key, text.as_bytes(), shape, shape.lookalikes, may_be);
            }
            Peek::Array => {
                let (start, mut place) = (self.out.open_array(key), 0u32);
                let mut element = self.json.known_array().ok()?;
                while let Some(next) = element {
                    self.value(
                        next,
                        itoa::Buffer::new().format(place).as_bytes(),
                        shape.element(),
                        depth + 1,
                    )?;
                    (element, place) = (self.json.array_step().ok()?, place + 1);
                }
                self.out.close(start);
            }
            Peek::Object => self.object(key, shape, depth)?,
            _ => {
                // The parser stops at 4,300 digits, and `jsonb` writes out 9E+6111.
                let rest = &self.text[self.json.current_index()..];
                let len = rest.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                (self.text, self.json) = (&rest[len..], Jiter::new(&rest[len..]));
                self.out.push(key, number(&lossy(&rest[..len]), shape)?);
            }
        }
        Some(())
    }

    fn object(&mut self, key: &[u8], shape: &Shape, depth: usize) -> Option<()> {
        let before = self.out.bytes.len();
        let start = self.out.open_document(key);
        let first = self.out.bytes.len();
        let mut members = Vec::new();
        let mut member = self.json.known_object().ok()?.map(str::to_owned);
        let may_wrap = member.as_ref().is_some_and(|name| name.starts_with('$'));
        while let Some(name) = member {
            let from = self.out.bytes.len() - first;
            let next = self.json.peek().ok().filter(|_| !name.contains('\0'))?;
            // The census counts the variables of a piece of code as its fields.
            let is_scope = name == "$scope" && shape.count_of(Kind::Code) > 0;
            self.value(
                next,
                name.as_bytes(),
                if is_scope { shape } else { shape.field(&name) },
                depth + 1,
            )?;
            let rank = shape.fields.get_index_of(&name).unwrap_or(usize::MAX);
            members.push((rank, from..self.out.bytes.len() - first));
            member = self.json.next_key().ok()?.map(str::to_owned);
        }
        if self.is_sorted && !members.is_sorted_by_key(|(rank, _)| *rank) {
            members.sort_by_key(|(rank, _)| *rank);
            let unsorted = self.out.bytes.split_off(first);
            for (_, range) in members {
                self.out.bytes.extend_from_slice(&unsorted[range]);
            }
        }
        self.out.close(start);
        if may_wrap
            && let Some(special) = extended_json::special(self.out.closed(start))
            && shape.count_of(special.kind()) > 0
        {
            let mut unwrapped = Builder::default();
            unwrapped.push(key, special);
            self.out.bytes.splice(before.., unwrapped.bytes);
        }
        Some(())
    }
}

fn number(text: &str, shape: &Shape) -> Option<Value<'static>> {
    let commonest = shape.present_kinds().find(|kind| kind.is_number());
    if let (Some(Kind::Int) | None, Ok(int)) = (commonest, text.parse()) {
        return Some(Value::Int(int));
    }
    let number = Number::parse(text)?;
    let double = text.parse::<f64>().ok()?;
    let is_double = Number::shortest(double).equals(&number);
    // `jsonb` has a large double's shortest digits, which are not its value. They come with a point.
    let may_be_double =
        text.contains('.') || shape.count(|kind| matches!(kind, Kind::Long | Kind::Decimal)) == 0;
    if is_double
        && Number::is_large_whole(double)
        && may_be_double
        && shape.count_of(Kind::Double) > 0
    {
        return Some(Value::Double(double));
    }
    let unseen = if text.contains('.') {
        &[Kind::Double, Kind::Decimal][..]
    } else {
        &[Kind::Int, Kind::Long, Kind::Double, Kind::Decimal]
    };
    shape.present_kinds().chain(unseen.iter().copied()).find_map(|kind| number_as(&number, kind))
}
