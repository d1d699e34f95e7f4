//go:build ignore

// It needs the example's objectid.go.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"sort"
	"strings"

	"github.com/jackc/pgx/v4"
	"go.mongodb.org/mongo-driver/bson/primitive"
)

func main() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, "")
	if err != nil {
		log.Fatal(err)
	}
	if err := registerObjectID(ctx, db); err != nil {
		log.Fatal(err)
	}
	cases, err := os.ReadFile("cases.tsv")
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(cases)), "\n") {
		fields := strings.Split(line, "\t")
		var value, list any = fields[1], fields[1:3]
		if fields[0] == "object" {
			first, _ := primitive.ObjectIDFromHex(fields[1])
			second, _ := primitive.ObjectIDFromHex(fields[2])
			value, list = first, []primitive.ObjectID{first, second}
		}
		if strings.HasSuffix(fields[3], "IN") {
			value = list
		}
		var id string
		var found []string
		sql := strings.Replace(fields[4], "?", "$1", 1)
		_, err := db.QueryFunc(ctx, sql, []any{value}, []any{&id}, func(pgx.QueryFuncRow) error {
			found = append(found, id)
			return nil
		})
		if err != nil {
			found = []string{"error"}
		}
		sort.Strings(found)
		fmt.Println("pgx:", strings.Join(found, " "))
	}
}
