package main

import (
	"context"
	"encoding/hex"

	"github.com/jackc/pgtype"
	"github.com/jackc/pgx/v4"
	"go.mongodb.org/mongo-driver/bson/primitive"
)

// text is pgx's own, except that it takes and gives the MongoDB driver's id as hex digits.
// pgx would send what the id's String method gives, which no id equals.
type text struct{ pgtype.Text }

func (value *text) Set(source any) error {
	switch id := source.(type) {
	case primitive.ObjectID:
		return value.Text.Set(id.Hex())
	case *primitive.ObjectID:
		if id == nil {
			return value.Text.Set(nil)
		}
		return value.Text.Set(id.Hex())
	}
	return value.Text.Set(source)
}

func (value *text) AssignTo(target any) (err error) {
	if value.Status == pgtype.Present {
		switch id := target.(type) {
		case *primitive.ObjectID:
			*id, err = primitive.ObjectIDFromHex(value.String)
			return err
		case **primitive.ObjectID:
			*id = new(primitive.ObjectID)
			return value.AssignTo(*id)
		}
	}
	return value.Text.AssignTo(target)
}

// textArray does the same for a list, as in `id = ANY($1)`.
type textArray struct{ pgtype.TextArray }

func (value *textArray) Set(source any) error {
	ids, areIDs := source.([]primitive.ObjectID)
	if !areIDs {
		return value.TextArray.Set(source)
	}
	digits := make([]string, len(ids))
	for at, id := range ids {
		digits[at] = id.Hex()
	}
	return value.TextArray.Set(digits)
}

// objectID also reads the extension's binary format, which is the 12 bytes.
type objectID struct{ text }

func (value *objectID) DecodeBinary(info *pgtype.ConnInfo, source []byte) error {
	if len(source) == len(primitive.NilObjectID) {
		return value.Set(hex.EncodeToString(source))
	}
	return value.DecodeText(info, source)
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
	register := db.ConnInfo().RegisterDataType
	register(pgtype.DataType{Value: element(), Name: "objectid", OID: oid})
	register(pgtype.DataType{Value: array, Name: "_objectid", OID: arrayOID})
	// The plain SQL edition compares ids as text, and reports a single one as text.
	register(pgtype.DataType{Value: &text{}, Name: "text", OID: pgtype.TextOID})
	register(pgtype.DataType{Value: &textArray{}, Name: "_text", OID: pgtype.TextArrayOID})
	return nil
}
