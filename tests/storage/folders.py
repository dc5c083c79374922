"""Looking at a session's folder from outside."""

import os
import shutil

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows itself prevents this")


def backup(path, to):
    """Also of an open session, whose lock Windows does not let anyone read."""
    return shutil.copytree(path, to, ignore=shutil.ignore_patterns("lock"))


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.name != "lock")
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}


def pairs(session):
    return {frozenset([verdict.probe, verdict.item]) for verdict in session.verdicts()}
