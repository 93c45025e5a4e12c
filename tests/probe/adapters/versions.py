"""These tests also run against the oldest supported libraries, where some features are yet to come."""

from importlib import metadata

import pytest
from packaging.version import Version


def has(distribution, version="0"):
    try:
        return Version(metadata.version(distribution)) >= Version(version)
    except metadata.PackageNotFoundError:
        return False


def needs(distribution, version="0"):
    return pytest.mark.skipif(not has(distribution, version), reason=f"needs {distribution} {version} or later")
