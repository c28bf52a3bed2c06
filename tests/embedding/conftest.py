import pytest

from support.programs import IS_SANITIZED


@pytest.fixture(autouse=True, scope="package")
def without_sanitizers():
    if IS_SANITIZED:
        pytest.skip("a sanitizer's library cannot be loaded into Python")
