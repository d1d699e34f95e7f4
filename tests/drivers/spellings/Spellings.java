import java.nio.file.*;
import java.sql.*;
import java.util.*;

class Spellings {
    public static void main(String[] args) throws Exception {
        var env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s?stringtype=unspecified"
            .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            for (String line : Files.readAllLines(Path.of("cases.tsv"))) {
                String[] fields = line.split("\t");
                var found = new TreeSet<String>();
                try (var query = db.prepareStatement(fields[4])) {
                    String[] list = {fields[1], fields[2]};
                    query.setObject(1, fields[3].endsWith("IN") ? list : fields[1]);
                    var rows = query.executeQuery();
                    while (rows.next()) found.add(rows.getString(1));
                } catch (SQLException error) {
                    found.add("error");
                }
                System.out.println("JDBC: " + String.join(" ", found));
            }
        }
    }
}
