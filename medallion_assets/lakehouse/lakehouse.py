"""The tables of a store, with one writer for each."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.store import Store, private_folder
from medallion_assets.lakehouse.stored_table import StoredTable


class Lakehouse(Store):
    def open(self, asset: str, *, rebuilding: bool = False) -> StoredTable:
        with self.explained():
            return StoredTable(self, asset, rebuilding=rebuilding)

    @contextmanager
    def writing(self, asset: str) -> Iterator[Stage]:
        """Hold this from reading the table to committing to it."""
        staging = f"{private_folder(asset)}/staging"
        own = f"{staging}/{uuid.uuid4().hex}"
        with self.lock(asset):
            if self.root.is_local:  # so anything there was left by a killed writer
                self.root.delete_tree(staging)
            try:
                yield Stage(self, own)
            finally:
                self.root.delete_tree(own)
