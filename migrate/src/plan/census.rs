//! What the documents hold at each path. The plan is made from it, and so is the way back.

use crate::document::{Document, Kind, Number, Path, Value, lossy, spelled_id};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Further keys of one object are counted together, which keeps memory level when keys are data.
const MAX_TOP_LEVEL_KEYS: usize = 5000;
const MAX_NESTED_KEYS: usize = 1000;
const MAX_PATHS: usize = 50_000;
/// From 2008, before MongoDB's first release, to 2040. A hash of 24 digits seldom lies there.
const PLAUSIBLE_SECONDS: Range<u32> = 1_199_145_600..2_208_988_800;

/// All that was seen at one path.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The commonest first.
    pub kinds: Vec<(Kind, u64)>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub fields: IndexMap<String, Shape, RandomState>,
    /// The values of the keys that are data, and of those beyond the limits.
    pub other_keys: Option<Box<Shape>>,
    pub elements: Option<Box<Shape>>,
    /// Empty arrays, and objects that hold nothing but nulls and such blanks.
    pub blanks: u64,
    /// Strings that look as another kind does in `jsonb`.
    pub lookalikes: u64,
    pub id_strings: u64,
    pub has_implausible_id_string: bool,
    pub has_long_beyond_double: bool,
    pub has_double_beyond_long: bool,
    /// The bytes of the longest string, binary, object or array.
    pub longest: usize,
    /// A DBRef's `$ref` or `$db`, while all are the same.
    pub only_string: Option<String>,
    /// Names this path in the ledger of ids.
    #[serde(skip)]
    pub site: u32,
}

impl Shape {
    pub fn count(&self, is_wanted: impl Fn(Kind) -> bool) -> u64 {
        self.kinds.iter().filter(|(kind, _)| is_wanted(*kind)).map(|(_, count)| count).sum()
    }

    pub fn count_of(&self, wanted: Kind) -> u64 {
        self.count(|kind| kind == wanted)
    }

    pub fn total(&self) -> u64 {
        self.count(|_| true)
    }

    /// The kinds other than null, the commonest first.
    pub fn present_kinds(&self) -> impl Iterator<Item = Kind> + Clone {
        self.kinds.iter().map(|(kind, _)| *kind).filter(|kind| !kind.is_null())
    }

    /// Whether there are values, and all but the nulls are of such a kind.
    pub fn is_all(&self, is_wanted: impl Fn(Kind) -> bool) -> bool {
        self.present_kinds().next().is_some() && self.present_kinds().all(is_wanted)
    }

    pub fn field(&self, key: &str) -> &Self {
        self.fields.get(key).or(self.other_keys.as_deref()).unwrap_or(Self::unseen())
    }

    pub fn element(&self) -> &Self {
        self.elements.as_deref().unwrap_or(Self::unseen())
    }

    /// Does not enter arrays.
    pub fn at(&self, path: &Path) -> &Self {
        path.0.iter().fold(self, |shape, key| shape.field(key))
    }

    pub fn unseen() -> &'static Self {
        static UNSEEN: std::sync::LazyLock<Shape> = std::sync::LazyLock::new(Shape::default);
        &UNSEEN
    }

    /// Returns whether the kind is new here.
    #[inline]
    fn add_kind(&mut self, kind: Kind, count: u64) -> bool {
        let found = self.kinds.iter().position(|(other, _)| *other == kind);
        let mut place = found.unwrap_or_else(|| {
            self.kinds.push((kind, 0));
            self.kinds.len() - 1
        });
        self.kinds[place].1 += count;
        while place > 0 && self.kinds[place].1 > self.kinds[place - 1].1 {
            self.kinds.swap(place, place - 1);
            place -= 1;
        }
        found.is_none()
    }

    fn add_string(&mut self, text: &[u8]) {
        self.longest = self.longest.max(text.len());
        let is_lookalike = match text {
            [b'\\', b'x', ..] | b"NaN" | b"Infinity" | b"-Infinity" => true,
            [_, _, _, _, b'-', .., b'Z'] => text.len() == 24,
            [_, _, _, _, _, _, _, _, b'-', ..] => text.len() == 36,
            _ => spelled_id(text).is_some_and(|[a, b, c, d, ..]| {
                self.id_strings += 1;
                let seconds = u32::from_be_bytes([a, b, c, d]);
                self.has_implausible_id_string |= !PLAUSIBLE_SECONDS.contains(&seconds);
                true
            }),
        };
        self.lookalikes += u64::from(is_lookalike);
    }

    /// Keeps what the way back needs of another path's values. Returns how many paths it had.
    fn absorb(&mut self, other: Self) -> usize {
        for (kind, count) in other.kinds {
            self.add_kind(kind, count);
        }
        self.lookalikes += other.lookalikes;
        self.longest = self.longest.max(other.longest);
        let mut paths = 0;
        for (key, field) in other.fields {
            paths += if self.fields.len() < MAX_NESTED_KEYS {
                usize::from(self.fields.contains_key(&key))
                    + self.fields.entry(key).or_default().absorb(field)
            } else {
                1 + self.other_keys.get_or_insert_default().absorb(field)
            };
        }
        for (own, theirs) in
            [(&mut self.other_keys, other.other_keys), (&mut self.elements, other.elements)]
        {
            paths += theirs.map_or(0, |theirs| own.get_or_insert_default().absorb(*theirs));
        }
        paths
    }
}

/// An id, a UUID, a number, a date or an address.
pub fn is_data(key: &[u8]) -> bool {
    let is_hex_or_dash = |byte: &u8| byte.is_ascii_hexdigit() || *byte == b'-';
    let is_numeral = |byte: &u8| byte.is_ascii_digit() || b"-_/.:, +TZW".contains(byte);
    key.len() >= 24 && key.iter().all(is_hex_or_dash)
        || key.iter().all(is_numeral) && key.iter().any(u8::is_ascii_digit)
        || key.iter().skip(1).any(|byte| *byte == b'@')
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Census {
    pub shape: Shape,
    paths: usize,
    #[serde(skip)]
    sites: u32,
}

impl Census {
    /// Tells `on_id` of each id and each string that spells one, with its site. Returns whether the
    /// document had a new path or a new kind.
    pub fn add(&mut self, document: Document, on_id: &mut dyn FnMut(u32, [u8; 12])) -> bool {
        let mut walk =
            Walk { paths: &mut self.paths, sites: &mut self.sites, on_id, is_new: false };
        walk.value(&mut self.shape, Value::Document(document), 0);
        walk.is_new
    }
}

struct Walk<'a> {
    paths: &'a mut usize,
    sites: &'a mut u32,
    on_id: &'a mut dyn FnMut(u32, [u8; 12]),
    is_new: bool,
}

impl Walk<'_> {
    /// Returns whether the value is null or blank.
    #[inline]
    fn value(&mut self, shape: &mut Shape, value: Value, depth: usize) -> bool {
        self.is_new |= shape.add_kind(value.kind(), 1);
        match value {
            Value::ObjectId(id) => (self.on_id)(shape.site, id),
            Value::String(text) | Value::Symbol(text) => {
                shape.add_string(text);
                if let Some(id) = spelled_id(text) {
                    (self.on_id)(shape.site, id);
                }
            }
            Value::Long(long) => shape.has_long_beyond_double |= long as f64 as i128 != long.into(),
            Value::Double(double) if !shape.has_double_beyond_long => {
                let is_whole = double as i32 as f64 == double
                    || Number::of(value).and_then(|number| number.long()).is_some();
                shape.has_double_beyond_long = !is_whole;
            }
            Value::Binary(_, bytes) => shape.longest = shape.longest.max(bytes.len()),
            Value::Document(inner) | Value::Array(inner) | Value::Code(_, Some(inner)) => {
                shape.longest = shape.longest.max(inner.0.len());
                let is_blank = match value {
                    Value::Array(_) => self.elements(shape, inner, depth + 1),
                    _ => self.fields(shape, inner, depth + 1),
                };
                shape.blanks += u64::from(is_blank);
                return is_blank;
            }
            _ => {}
        }
        value.is_null()
    }

    fn elements(&mut self, shape: &mut Shape, array: Document, depth: usize) -> bool {
        for value in array.values() {
            self.value(shape.elements.get_or_insert_default(), value, depth);
        }
        array == Document::EMPTY
    }

    fn fields(&mut self, shape: &mut Shape, document: Document, depth: usize) -> bool {
        let (mut is_blank, mut next) = (true, 0);
        for (key, value) in document.fields() {
            // Most documents have their keys in the same order.
            let place = match shape.fields.get_index(next) {
                Some((expected, _)) if expected.as_bytes() == key => Some(next),
                _ => self.place(shape, key, depth == 1),
            };
            let field = match place {
                Some(place) => {
                    next = place + 1;
                    &mut shape.fields[place]
                }
                None => shape.other_keys.get_or_insert_default(),
            };
            if matches!(key, b"$ref" | b"$db") {
                let text = value.string().map(|text| lossy(text).into_owned());
                let is_same = field.kinds.is_empty() || field.only_string == text;
                field.only_string = text.filter(|_| is_same);
            }
            is_blank &= self.value(field, value, depth);
        }
        is_blank
    }

    /// The key's place in `fields`, if it has or gets one.
    fn place(&mut self, shape: &mut Shape, key: &[u8], is_top_level: bool) -> Option<usize> {
        let name = lossy(key);
        if let Some(place) = shape.fields.get_index_of(&*name) {
            return Some(place);
        }
        if is_top_level {
            if shape.fields.len() >= MAX_TOP_LEVEL_KEYS || key.len() > 1000 {
                return None;
            }
        } else if shape.fields.len() >= MAX_NESTED_KEYS {
            // So many keys are data, and their paths are wanted elsewhere.
            for (_, field) in std::mem::take(&mut shape.fields) {
                let freed = 1 + shape.other_keys.get_or_insert_default().absorb(field);
                *self.paths = self.paths.saturating_sub(freed);
            }
            return None;
        } else if shape.other_keys.is_some() && shape.fields.is_empty()
            || is_data(key)
            || key.len() > 1000
            || *self.paths >= MAX_PATHS
        {
            return None;
        }
        (*self.paths, *self.sites) = (*self.paths + 1, *self.sites + 1);
        let field = Shape { site: *self.sites, ..Shape::default() };
        Some(shape.fields.insert_full(name.into_owned(), field).0)
    }
}
