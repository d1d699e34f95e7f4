//! Finds the paths of one table's rows that are not mapped yet, and the columns that suit them.

use super::census::Shape;
use super::columns::{self, is_record};
use super::names;
use super::tables::Planner;
use crate::document::{Kind, Path};
use foldhash::HashSet;

/// A path that needs a column, or a child table.
pub struct Leaf<'s> {
    pub path: Path,
    pub shape: &'s Shape,
    pub is_table: bool,
}

#[derive(Default)]
pub struct Found<'s> {
    /// With the name of their existing column or table.
    pub matched: Vec<(String, Leaf<'s>)>,
    pub unmatched: Vec<Leaf<'s>>,
    /// Some keys are data, or too many for the census to name.
    pub has_other_keys: bool,
}

pub struct Walk<'a, 's> {
    pub planner: &'a Planner<'a>,
    pub table_name: &'a str,
    pub mapped: HashSet<Path>,
    /// The table's columns that no path goes to.
    pub free: HashSet<&'a str>,
    pub is_ours: bool,
    pub tables_left: usize,
    pub is_unique: &'a dyn Fn(&Path) -> bool,
    pub found: Found<'s>,
}

impl<'s> Walk<'_, 's> {
    pub fn row(&mut self, shape: &'s Shape, is_document: bool) {
        let has_fields = shape.count_of(Kind::Document) > 0 && columns::dbref(shape).is_none();
        if is_document || has_fields && self.mapped.is_empty() {
            self.fields(&Path::default(), shape);
        } else if shape.present_kinds().next().is_some() {
            self.value(Path::default(), shape, false);
        }
    }

    fn fields(&mut self, outer: &Path, shape: &'s Shape) {
        self.found.has_other_keys |= shape.other_keys.is_some();
        for (key, field) in &shape.fields {
            let snake = names::snake_case(key);
            self.value(outer.child(key), field, snake != *key && shape.fields.contains_key(&snake));
        }
    }

    /// `has_rival` if another key is spelled as this one's snake case, and so comes first.
    fn value(&mut self, path: Path, shape: &'s Shape, has_rival: bool) {
        if self.mapped.contains(&path) {
            return;
        }
        if self.mapped.iter().any(|inner| inner.starts_with(&path)) {
            return self.fields(&path, shape);
        }
        let mut columns = vec![path.0.join("__")];
        if !has_rival {
            let snake = names::for_path(&path);
            columns.extend([snake.clone(), format!("own_{snake}")]);
        }
        let tables: Vec<_> =
            columns.iter().map(|name| format!("{}__{name}", self.table_name)).collect();

        if let Some(column) = columns.iter().find(|name| self.free.remove(name.as_str())) {
            self.found.matched.push((column.clone(), Leaf { path, shape, is_table: false }));
        } else if let Some(table) = tables.iter().find(|name| self.planner.is_free_table(name))
            && shape.count_of(Kind::Array) > 0
        {
            self.found.matched.push((table.clone(), Leaf { path, shape, is_table: true }));
        } else if self.is_ours && self.is_taken_apart(shape)
            || !shape.fields.is_empty() && self.has_parts_of(&columns, &tables)
        {
            self.fields(&path, shape);
        } else {
            let is_table = self.is_ours && self.tables_left > 0 && self.needs_table(&path, shape);
            self.tables_left -= usize::from(is_table);
            self.found.unmatched.push(Leaf { path, shape, is_table });
        }
    }

    fn is_taken_apart(&self, shape: &Shape) -> bool {
        is_record(shape) && !self.planner.is_nested_jsonb
    }

    /// Whether a column or a table exists for a part of one of these, as `a__b` is of `a`.
    fn has_parts_of(&self, columns: &[String], tables: &[String]) -> bool {
        let is_part = |name: &str, wholes: &[String]| {
            let mut rests = wholes.iter().filter_map(|whole| name.strip_prefix(whole));
            rests.any(|rest| rest.starts_with("__"))
        };
        self.free.iter().any(|name| is_part(name, columns))
            || self.planner.catalog.keys().any(|name| is_part(name, tables))
    }

    fn needs_table(&self, path: &Path, shape: &Shape) -> bool {
        let element = shape.element();
        let has_unique_scalars = (self.is_unique)(path) && columns::scalar_type(element).is_some();
        !path.0.is_empty()
            && shape.is_all(|kind| kind == Kind::Array)
            && (self.is_taken_apart(element) || has_unique_scalars)
    }
}
