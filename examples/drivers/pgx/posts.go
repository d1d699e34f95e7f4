package main

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v4"
	"go.mongodb.org/mongo-driver/bson/primitive"
)

var ctx = context.Background()

func main() {
	post := must(primitive.ObjectIDFromHex("507f1f77bcf86cd799439011"))
	pair := []primitive.ObjectID{
		must(primitive.ObjectIDFromHex("650000000000000000000e12")),
		must(primitive.ObjectIDFromHex("ffffffff0000000000000000")),
	}
	db := must(pgx.Connect(ctx, ""))
	defer db.Close(ctx)
	check(registerObjectID(ctx, db))

	report("generated:", ids(db, "INSERT INTO posts (title) VALUES ('default') RETURNING id"))
	must(db.Exec(ctx, "INSERT INTO posts VALUES ($1, 'value', $2)", post, pair))
	rows := pgx.CopyFromRows([][]any{{pair[0], "bulk"}, {pair[1], "bulk"}})
	must(db.CopyFrom(ctx, pgx.Identifier{"posts"}, []string{"id", "title"}, rows))
	must(db.Exec(ctx, "INSERT INTO comments (post_id) VALUES ($1)", post))

	var id primitive.ObjectID
	var readers []primitive.ObjectID
	// The plain SQL edition compares ids as text, so these forms check each id in a condition.
	found := db.QueryRow(ctx, "SELECT id, readers FROM posts WHERE id = objectid_from_text($1)", post)
	check(found.Scan(&id, &readers))
	report("by id:", append([]primitive.ObjectID{id}, readers...))
	report("by list:", ids(db, "SELECT id FROM posts WHERE id = ANY($1::objectid[]) ORDER BY id", pair))
	report("by reader:", ids(db, "SELECT id FROM posts WHERE readers @> $1", pair[:1]))
	report("joined:", ids(db, "SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id"))
}

func ids(db *pgx.Conn, query string, arguments ...any) (found []primitive.ObjectID) {
	var id primitive.ObjectID
	must(db.QueryFunc(ctx, query, arguments, []any{&id}, func(pgx.QueryFuncRow) error {
		found = append(found, id)
		return nil
	}))
	return found
}

func report(label string, ids []primitive.ObjectID) {
	for _, id := range ids {
		label += " " + id.Hex()
	}
	fmt.Println(label)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
