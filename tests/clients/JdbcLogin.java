import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;

/** Run by test_access.py with a URL, and the password in PGPASSWORD. It prints who it is. */
public class JdbcLogin {
  public static void main(String[] arguments) throws Exception {
    try (Connection connection = DriverManager.getConnection(arguments[0], "weir", System.getenv("PGPASSWORD"));
        ResultSet rows = connection.createStatement().executeQuery("SELECT current_user")) {
      rows.next();
      System.out.println(rows.getString(1));
    }
  }
}
