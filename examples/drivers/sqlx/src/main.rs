mod objectid;

use objectid::ObjectId;
use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{Connection, query, query_as, query_scalar};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let post = ObjectId::parse("507f1f77bcf86cd799439011")?;
    let first = ObjectId::parse("650000000000000000000e12")?;
    let second = ObjectId::parse("ffffffff0000000000000000")?;
    let pair = [first, second];
    let db = &mut PgConnection::connect_with(&PgConnectOptions::new()).await?;

    let insert = query_scalar("INSERT INTO posts (title) VALUES ('default') RETURNING id");
    let generated: ObjectId = insert.fetch_one(&mut *db).await?;
    println!("generated: {}", generated.hex());
    let insert = query("INSERT INTO posts VALUES ($1, 'value', $2)");
    insert.bind(post).bind(pair).execute(&mut *db).await?;
    let bulk = query("INSERT INTO posts (id, title) SELECT unnest($1), 'bulk'");
    bulk.bind(pair).execute(&mut *db).await?;
    let comment = query("INSERT INTO comments (post_id) VALUES ($1)");
    comment.bind(post).execute(&mut *db).await?;

    let by_id = query_as("SELECT id, readers FROM posts WHERE id = $1").bind(post);
    let (id, readers): (ObjectId, Vec<ObjectId>) = by_id.fetch_one(&mut *db).await?;
    println!("by id: {} {}", id.hex(), spaced(readers));
    let by_list = query_scalar("SELECT id FROM posts WHERE id = ANY($1) ORDER BY id").bind(pair);
    println!("by list: {}", spaced(by_list.fetch_all(&mut *db).await?));
    let by_reader = query_scalar("SELECT id FROM posts WHERE readers @> $1").bind([first]);
    println!("by reader: {}", spaced(by_reader.fetch_all(&mut *db).await?));
    let joined = query_scalar("SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id");
    println!("joined: {}", spaced(joined.fetch_all(&mut *db).await?));
    Ok(())
}

fn spaced(ids: Vec<ObjectId>) -> String {
    ids.into_iter().map(ObjectId::hex).collect::<Vec<_>>().join(" ")
}
