// Copies its arguments into posts as ids and prints what was stored, with no type registered.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v4"
)

func main() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range os.Args[1:] {
		rows := pgx.CopyFromRows([][]any{{id, id}})
		_, err := db.CopyFrom(ctx, pgx.Identifier{"posts"}, []string{"id", "title"}, rows)
		if err != nil {
			log.Fatal(err)
		}
		var stored string
		err = db.QueryRow(ctx, "SELECT id FROM posts WHERE title = $1", id).Scan(&stored)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(stored)
	}
}
