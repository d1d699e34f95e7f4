package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgtype"
	"github.com/jackc/pgx/v4"
	"go.mongodb.org/mongo-driver/bson/primitive"
)

// objectID carries the MongoDB driver's id as its 12 bytes, which is the type's binary format.
type objectID struct{ pgtype.Bytea }

func (value *objectID) Set(source any) error {
	switch id := source.(type) {
	case nil:
		return value.Bytea.Set(nil)
	case primitive.ObjectID:
		return value.Bytea.Set(id[:])
	}
	return fmt.Errorf("cannot send %T as an objectid", source)
}

func (value *objectID) AssignTo(target any) error {
	if value.Status == pgtype.Null {
		return pgtype.NullAssignTo(target)
	}
	if id, ok := target.(*primitive.ObjectID); ok {
		copy(id[:], value.Bytes)
		return nil
	}
	if pointee, ok := pgtype.GetAssignToDstType(target); ok {
		return value.AssignTo(pointee)
	}
	return fmt.Errorf("cannot read an objectid into %T", target)
}

// registerObjectID is for each new connection; in a pool, make it the AfterConnect hook.
func registerObjectID(ctx context.Context, db *pgx.Conn) error {
	var oid, arrayOID uint32
	row := db.QueryRow(ctx, "SELECT 'objectid'::regtype::oid, 'objectid[]'::regtype::oid")
	if err := row.Scan(&oid, &arrayOID); err != nil {
		return err
	}
	element := func() pgtype.ValueTranscoder { return &objectID{} }
	array := pgtype.NewArrayType("_objectid", oid, element)
	db.ConnInfo().RegisterDataType(pgtype.DataType{Value: element(), Name: "objectid", OID: oid})
	db.ConnInfo().RegisterDataType(pgtype.DataType{Value: array, Name: "_objectid", OID: arrayOID})
	return nil
}
