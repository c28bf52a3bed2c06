"""What the SQL and client tests share."""
