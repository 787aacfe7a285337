package ledger;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

/** The application of tools/soak. The answer for N is 3 times the sum from 1 to N, by way of H2. */
public final class Ledger {
    private static final int ROWS = 200;
    private static long answered;

    private Ledger() {}

    private static Connection connect() throws SQLException {
        return org.h2.Driver.load().connect("jdbc:h2:mem:ledger;DB_CLOSE_DELAY=-1", new Properties());
    }

    public static void open() throws SQLException {
        try (Connection connection = connect(); Statement statement = connection.createStatement()) {
            statement.execute("create table if not exists entry as select x id, x amount from system_range(1, " + ROWS + ")");
        }
    }

    public static String answer(String query) throws SQLException {
        int last = parse(query);
        try (Connection connection = connect();
                PreparedStatement statement = connection.prepareStatement("select sum(amount) from entry where id <= ?")) {
            statement.setInt(1, last);
            ResultSet rows = statement.executeQuery();
            rows.next();
            long total = tripled(rows.getLong(1));
            synchronized (Ledger.class) {
                answered++;
            }
            return Long.toString(total); // answer
        }
    }

    private static int parse(String query) {
        try {
            return Integer.parseInt(query);
        } catch (NumberFormatException notANumber) {
            return ROWS;
        }
    }

    private static long tripled(long sum) {
        return sum * 3;
    }
}
