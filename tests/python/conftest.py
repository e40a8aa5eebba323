import pytest


@pytest.fixture(scope="session")
def command(vexform):
    """By another name, since these tests import the package."""
    return vexform


@pytest.fixture(scope="session", params=["embedded", "tcp", "unix"])
def engine(request, command, tmp_path_factory):
    import vexform

    if request.param == "embedded":
        yield vexform.Engine()
        return
    with command.serving(
        "127.0.0.1:0" if request.param == "tcp" else f"unix:{tmp_path_factory.mktemp('s')}/s"
    ) as address:
        yield vexform.connect(address)
