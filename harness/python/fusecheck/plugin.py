"""The pytest plugin: it collects the cases of suites, and offers the `fusecheck` fixture."""

from __future__ import annotations

from pathlib import Path

import pytest

from fusecheck.collection import CaseFile, Suite
from fusecheck.fixture import Checker
from fusecheck.server import Server

_SUITES: pytest.StashKey[dict[Path, Suite]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fusecheck")
    group.addoption(
        "--fusecheck-update",
        action="store_true",
        help="write the goldens that are missing or differ",
    )
    group.addoption("--fusecheck-driver", metavar="NAME", help="the driver of the suites' cases")
    group.addoption("--fusecheck-backend", metavar="NAME", help="their torch.compile backend")


def _suite_at(folder: Path, config: pytest.Config) -> Suite:
    suites = config.stash.setdefault(_SUITES, {})
    if folder not in suites:
        given = {name: config.getoption(f"fusecheck_{name}") for name in ("driver", "backend")}
        target = [f"--{name}={value}" for name, value in given.items() if value]
        update = ["--update"] if config.getoption("fusecheck_update") else []
        server = Server(folder, [*target, *update], config.invocation_params.dir)
        config.add_cleanup(server.close)
        suites[folder] = Suite(folder, target, server)
    return suites[folder]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or file_path.name.startswith("."):
        return None
    folders = (folder.parent for folder in file_path.parents if folder.name == "cases")
    suites = [_suite_at(folder, parent.config) for folder in folders]

    # A suite may have a folder of its own named `cases`, so one that says what it is comes first.
    suites.sort(key=lambda suite: not suite.is_marked)
    suite = next((suite for suite in suites if suite.is_ours()), None)
    return CaseFile.from_parent(parent, path=file_path, suite=suite) if suite else None


@pytest.fixture(scope="session")
def _fusecheck_proofs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("fusecheck")


@pytest.fixture
def fusecheck(request: pytest.FixtureRequest, _fusecheck_proofs: Path) -> Checker:
    """`fusecheck.check(model, args, kwargs, backend, expect, golden)` judges one compiled call."""
    return Checker(request, _fusecheck_proofs)
