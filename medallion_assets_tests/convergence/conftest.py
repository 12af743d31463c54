import pytest

pytest.register_assert_rewrite(f"{__package__}.comparison", f"{__package__}.history")
