"""Cuts a run off between two writes."""

from contextlib import contextmanager, suppress

import pytest
from deltalake import DeltaTable

from medallion_assets.storage.local import LocalFolder


class Crash(BaseException):
    """No handler of the product sees it, as none sees a kill."""


@contextmanager
def crashing(after):
    """Lets `after` commits and writes of markers through, and stops at the next."""
    left = iter(range(after))

    def counted(write):
        def wrapper(*args, **options):
            if next(left, None) is None:
                raise Crash
            return write(*args, **options)

        return wrapper

    with pytest.MonkeyPatch.context() as patch, suppress(Crash):
        for owner, name in [
            (LocalFolder, "write"),
            (LocalFolder, "delete"),
            (DeltaTable, "create_write_transaction"),
        ]:
            patch.setattr(owner, name, counted(getattr(owner, name)))
        yield
