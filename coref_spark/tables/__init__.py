"""Tables as people save them, read and written the same way on every engine."""
