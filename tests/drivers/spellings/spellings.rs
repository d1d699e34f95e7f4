//! Only the example's own type can be bound as an id, so comparisons need no safe form.
#[path = "../objectid.rs"]
mod objectid;

use objectid::ObjectId;
use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{AssertSqlSafe, Connection, query_scalar};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

async fn find(db: &mut PgConnection, fields: &[&str]) -> Outcome<String> {
    let ids = [ObjectId::parse(fields[1])?, ObjectId::parse(fields[2])?];
    let sql = fields[4].replace("objectid_from_text(?)", "?").replace('?', "$1");
    let query = query_scalar(AssertSqlSafe(sql));
    let query = if fields[3].ends_with("IN") { query.bind(ids) } else { query.bind(ids[0]) };
    let mut found: Vec<String> = query.fetch_all(db).await?;
    found.sort();
    Ok(found.join(" "))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome<()> {
    let db = &mut PgConnection::connect_with(&PgConnectOptions::new()).await?;
    for line in std::fs::read_to_string("cases.tsv")?.lines() {
        let fields: Vec<_> = line.split('\t').collect();
        println!("sqlx: {}", find(db, &fields).await.unwrap_or("error".into()));
    }
    Ok(())
}
