"""Runs the built programs as a user would."""

import importlib
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

BIN = Path(os.environ["VEXFORM_BUILD"]) / "bin"
PROTOS = Path(__file__).resolve().parents[1] / "proto"


class Command:
    path = BIN / "vexform"
    server_path = BIN / "vexform-server"

    def run(self, *arguments, status=0):
        done = subprocess.run([self.path, *map(str, arguments)], capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def error(self, *arguments, status=1):
        done = self.run(*arguments, status=status)
        assert done.stdout == ""
        return done.stderr

    @contextmanager
    def serving(self, address="127.0.0.1:0", *options):
        """Yields the address of a running server, which must then stop cleanly."""
        with subprocess.Popen(
            [self.server_path, "--listen", address, *options], stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                line = process.stdout.readline()
                assert line.startswith("listening on ")
                yield line.removeprefix("listening on ").strip()
            finally:
                process.terminate()
            assert process.wait(timeout=30) == 0


@pytest.fixture(scope="session")
def vexform():
    for name in list(os.environ):
        if name.startswith(("VEXFORM_SERVER", "VEXFORM_TLS", "VEXFORM_TOKEN")):
            del os.environ[name]
    return Command()


@pytest.fixture(scope="session")
def server(vexform):
    with vexform.serving() as address:
        yield address


@pytest.fixture
def samples():
    folder = Path(os.environ["VEXFORM_SAMPLES"]) / "data"
    if not folder.is_dir():
        pytest.skip(f"there are no sample files in {folder}")
    return folder


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """Imports a module of a client that is generated from the .proto files alone."""
    from grpc_tools import protoc

    folder = tmp_path_factory.mktemp("generated")
    files = [str(path) for path in PROTOS.glob("vexform/v1/*.proto")]
    assert (
        protoc.main(
            ["protoc", f"-I{PROTOS}", f"--python_out={folder}", f"--grpc_python_out={folder}", *files]
        )
        == 0
    )
    sys.path.insert(0, str(folder))
    return lambda name: importlib.import_module(f"vexform.v1.{name}")


@pytest.fixture(scope="session")
def sanitized():
    return "VEXFORM_SANITIZED" in os.environ
