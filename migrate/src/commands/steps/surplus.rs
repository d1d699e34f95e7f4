//! Finds the rows that no document has.

use super::comparison::{Comparison, Differences};
use crate::document::Path;
use crate::ledger::Ledger;
use crate::plan::names::identifier;
use crate::rows::column::with_length;
use crate::rows::rebuild::Cells;
use crate::target::Connection;
use anyhow::Result;
use indexmap::IndexSet;

/// What the comparison of a collection has seen. Memory must not grow with its keys.
pub struct Seen {
    /// Each as a row for `COPY`.
    keys: Ledger,
    pub rows: u64,
}

impl Seen {
    pub fn new() -> Result<Self> {
        Ok(Self { keys: Ledger::new()?, rows: 0 })
    }

    pub fn add(&mut self, keys: &[Vec<Vec<u8>>], rows: u64) {
        let mut row = Vec::new();
        for cells in keys {
            row.clear();
            row.extend_from_slice(&(cells.len() as u16).to_be_bytes());
            for cell in cells {
                with_length(&mut row, |out| out.extend_from_slice(cell));
            }
            self.keys.add_key_bytes(0, &row);
        }
        self.rows += rows;
    }

    /// Whether each row was compared just once. It proves that only while nothing writes.
    pub fn is_all(&mut self, db: &Connection, comparison: &Comparison) -> Result<bool> {
        let counts = comparison
            .layout
            .tables
            .iter()
            .map(|table| format!("(SELECT count(*) FROM {})", table.qualified_name));
        let all = db.query(&format!("SELECT {}", counts.collect::<Vec<_>>().join(" + ")), &[])?;
        Ok(self.keys.findings()?.repeats.is_empty() && all.integer(0, 0) as u64 == self.rows)
    }

    /// Finds rows whose key no document has, and keys that several documents have.
    pub fn surplus(
        &self,
        db: &Connection,
        comparison: &Comparison,
        are_keys_unique: bool,
        mut found: impl FnMut(Differences) -> Result<()>,
    ) -> Result<()> {
        let key = comparison.layout.key();
        let list = |separator, each: &dyn Fn(usize) -> String| {
            (0..key.len()).map(each).collect::<Vec<_>>().join(separator)
        };
        db.run(&format!(
            "CREATE TEMP TABLE seen ({})",
            list(", ", &|place| format!("key{place} {}", key[place].base_type_name))
        ))?;
        self.keys.replay(|rows| Ok(db.copy("pg_temp.seen", rows)?))?;
        db.run("ANALYZE pg_temp.seen; SET cursor_tuple_fraction = 1; SET work_mem = '64MB'")?;

        let mut queries = Vec::new();
        for table in &comparison.layout.tables {
            let column = |place: usize| format!("t.{}", identifier(&table.columns[place].name));
            let name = &table.qualified_name;
            let is_same = list(" AND ", &|place| format!("key{place} = {}", column(place)));
            let sql = format!(
                "SELECT {} FROM {name} AS t WHERE NOT EXISTS (SELECT FROM pg_temp.seen WHERE {is_same})",
                column(0)
            );
            queries
                .push((sql, (table.path.clone(), None, Some(format!("a row of {}", table.name)))));
        }
        if are_keys_unique {
            let sql = format!(
                "SELECT key0 FROM pg_temp.seen GROUP BY {} HAVING count(*) > 1",
                list(", ", &|place| format!("key{place}"))
            );
            queries.push((
                sql,
                (
                    Path::default(),
                    Some("several documents with this key".into()),
                    Some("at most one".into()),
                ),
            ));
        }
        for (sql, mismatch) in queries {
            // WITH HOLD keeps no lock, which could stop follow while `found` waits for it.
            db.run(&format!("DECLARE surplus CURSOR WITH HOLD FOR {sql}"))?;
            while let rows = db.query("FETCH 10000 FROM surplus", &[])?
                && rows.len() > 0
            {
                let ids: IndexSet<_> =
                    (0..rows.len()).map(|row| comparison.id(rows.cell(row, 0))).collect();
                let mut differences = Differences::default();
                for id in ids {
                    comparison.add(&mut differences, id, mismatch.clone());
                }
                found(differences)?;
            }
            db.run("CLOSE surplus")?;
        }
        Ok(())
    }
}
