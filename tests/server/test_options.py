"""Where the server's options come from."""

import subprocess
from pathlib import Path

import pytest


def test_a_flag_beats_the_config_file_which_beats_the_environment(vexform, monkeypatch):
    monkeypatch.setenv("VEXFORM_SERVER_BACKEND", "reference")
    monkeypatch.setenv("VEXFORM_SERVER_IDLE_SECONDS", "1")
    monkeypatch.setenv("VEXFORM_SERVER_RESIDENT_BYTES", "1")
    Path("server.toml").write_bytes(b'# Limits\r\n\r\nidle-seconds = 22\r\nresident-bytes = "2KiB"\r\n')
    with vexform.serving("127.0.0.1:0", "--config", "server.toml", "--resident-bytes", "3KiB") as address:
        status = vexform.json("status", "--server", address)
    limits = status["limits"]
    assert (status["default_backend"], limits["idle_seconds"], limits["resident_bytes"]) == (
        "reference",
        22,
        3072,
    )


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("token_fiel = tokens", [], "token_fiel"),
        ("[server]\ntoken-file = tokens", [], "'server"),
        ("insecure =", [], "insecure is empty"),
        ('token-file = ""', [], "empty"),
        ("a-secret-0123456789", [], "a name in it is not"),
        ("backend = gpu", [], "gpu"),
        (None, [], "server.toml"),
        ("", ["--device", "99"], "--device"),
    ],
)
def test_an_option_that_cannot_be_followed_stops_the_start(vexform, text, options, words):
    if text is not None:
        Path("server.toml").write_text(text)
    command = [vexform.server_path, "--listen", "127.0.0.1:0", "--config", "server.toml", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode in (1, 2)
    assert words in done.stderr


@pytest.mark.parametrize("empty", ["VEXFORM_SERVER_TOKEN_FILE", "VEXFORM_SERVER_TLS_CLIENT_CA", "--config"])
def test_an_empty_name_does_not_turn_a_check_off(vexform, monkeypatch, empty):
    command = [vexform.server_path, "--listen", "127.0.0.1:0"]
    if empty.startswith("--"):
        command += [empty, ""]
    else:
        monkeypatch.setenv(empty, "")
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, empty in done.stderr) == (2, True)
