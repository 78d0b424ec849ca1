"""A mapping that lasts, in an SQLite file."""

import sqlite3
from pathlib import Path


class SqliteIndex:
    """Changes last only once `database` is committed."""

    def __init__(self, path: Path) -> None:
        self.database = sqlite3.connect(path)
        try:
            self.database.execute(
                "CREATE TABLE IF NOT EXISTS known (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID"
            )
        except sqlite3.Error:
            self.close()
            raise

    def get(self, key: str, /) -> bytes | None:
        row = self.database.execute("SELECT value FROM known WHERE key = ?", (key,)).fetchone()
        return None if row is None else bytes(row[0])

    def __setitem__(self, key: str, value: bytes, /) -> None:
        self.database.execute("REPLACE INTO known VALUES (?, ?)", (key, value))

    def clear(self) -> None:
        self.database.execute("DELETE FROM known")

    def close(self) -> None:
        self.database.close()
