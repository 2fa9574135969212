"""A RecordIO file and its index, written to URLs."""

from typing import IO

from ._calls import leak
from ._record_writer import Writer
from ._remote import as_own_errors, discard, open_anywhere, write_whole


class RemoteWriter(Writer):
    """Streams the records to their store, where they appear only once the writer is closed.

    The index is held back and written after them, so a failed upload leaves both old objects.
    """

    _records: IO[bytes] | None = None

    def __init__(self, path: str, index_path: str | None) -> None:
        self._path, self._index_path, self._entries = path, index_path, bytearray()
        records = open_anywhere(path, "wb")
        super().__init__(records, path, None)
        self._records = records

    def add_entry(self, key: bytes, offset: int) -> None:
        self._entries += b"%b\t%d\n" % (key, offset)

    def close(self) -> None:
        records, self._records = self._records, None
        if records is None:
            return
        try:
            with as_own_errors(self._path):
                super().close()
                records.close()
        except BaseException:
            discard(records)
            raise
        if self._index_path is not None:
            write_whole(self._index_path, [self._entries])

    def save_at_exit(self) -> None:
        self.close()

    def _after_fork(self) -> None:
        """Collecting the child's copy of the upload would complete it, with half the records."""
        super()._after_fork()
        leak(self._records)
        self._records = None
