"""Tables of records. A domain invents the entities and writes the rows; `copying` corrupts the copies."""
