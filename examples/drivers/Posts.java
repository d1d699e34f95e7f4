import java.io.StringReader;
import java.sql.*;
import java.util.*;
import org.postgresql.PGConnection;

class Posts {
    public static void main(String[] args) throws Exception {
        String post = "507f1f77bcf86cd799439011";
        String[] pair = {"650000000000000000000e12", "ffffffff0000000000000000"};
        var env = System.getenv();
        // As varchar, an id in upper case would be compared as text on the plain SQL edition.
        String url = "jdbc:postgresql://%s:%s/%s?stringtype=unspecified"
            .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));

        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            var insert = db.prepareStatement(
                "INSERT INTO posts (title) VALUES ('default')", new String[] {"id"});
            insert.executeUpdate();
            print("generated:", insert.getGeneratedKeys());
            insert = db.prepareStatement("INSERT INTO posts VALUES (?, 'value', ?)");
            insert.setString(1, post);
            insert.setArray(2, db.createArrayOf("objectid", pair));
            insert.executeUpdate();
            var lines = new StringReader(pair[0] + "\tbulk\n" + pair[1] + "\tbulk\n");
            db.unwrap(PGConnection.class).getCopyAPI()
                .copyIn("COPY posts (id, title) FROM STDIN", lines);

            // The plain SQL edition compares ids as text, so these forms check each id.
            var select = db.prepareStatement(
                "SELECT id, readers::text[] FROM posts WHERE id = objectid_from_text(?)");
            select.setString(1, post);
            var found = select.executeQuery();
            found.next();
            var readers = (String[]) found.getArray(2).getArray();
            System.out.println("by id: " + found.getString(1) + " " + String.join(" ", readers));
            select = db.prepareStatement(
                "SELECT id FROM posts WHERE id = ANY(?::objectid[]) ORDER BY id");
            select.setObject(1, pair);
            print("by list:", select.executeQuery());
            select = db.prepareStatement("SELECT id FROM posts WHERE readers @> ?");
            select.setArray(1, db.createArrayOf("objectid", new String[] {pair[0]}));
            print("by reader:", select.executeQuery());

            insert = db.prepareStatement("INSERT INTO comments (post_id) VALUES (?)");
            insert.setString(1, post);
            insert.executeUpdate();
            select = db.prepareStatement(
                "SELECT p.id FROM comments c JOIN posts p ON p.id = c.post_id");
            print("joined:", select.executeQuery());
        }
    }

    static void print(String label, ResultSet rows) throws SQLException {
        var line = new StringJoiner(" ").add(label);
        while (rows.next()) line.add(rows.getString("id"));
        System.out.println(line);
    }
}
