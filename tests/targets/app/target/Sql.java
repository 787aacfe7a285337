package target;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** A workload for H2, which must be on the class path. */
final class Sql {
    private static final String[] STATEMENTS = {
        "create table item(id int primary key, name varchar(40), price decimal(9, 2), kind int)",
        "insert into item select x, 'item ' || x, x * 1.37, mod(x, 17) from system_range(1, 3000)",
        "create index by_kind on item(kind)",
        "update item set price = price * 2 where kind in (3, 5)",
        "select kind, count(*), sum(price), max(name) from item group by kind having count(*) > 1 order by kind",
        "select a.id, b.name from item a join item b on a.id = b.kind where b.id < 60 order by b.id",
        "select id, rank() over (partition by kind order by price desc) from item where name like '%99%' order by id",
        "insert into item values (1, 'twice', 0, 0)",
        "select nothing from item",
        "delete from item where id > 100",
        "select count(*), avg(price) from item",
    };

    private Sql() {}

    /** Every row and error code, in a new database. */
    static String run() throws SQLException {
        StringBuilder results = new StringBuilder();
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:"); Statement statement = connection.createStatement()) {
            for (String sql : STATEMENTS) {
                try {
                    ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
                    results.append(statement.getUpdateCount()).append(';');
                    while (rows != null && rows.next()) {
                        for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                            results.append(rows.getString(column)).append(',');
                        }
                    }
                } catch (SQLException refused) {
                    results.append("error ").append(refused.getErrorCode()).append(';');
                }
            }
        }
        return results.toString();
    }
}
