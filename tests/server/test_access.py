"""TLS, mutual TLS and tokens, with certificates that the openssl command makes."""

import subprocess
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

SECRET, OTHER, RENEWED = "first-0123456789abcdef", "second-0123456789abcdef", "third-0123456789abcdef"
TLS = ["--tls-cert", "server.pem", "--tls-key", "server.key"]
MUTUAL = [*TLS, "--tls-client-ca", "authority.pem"]
NO_PROXY = [("grpc.enable_http_proxy", 0)]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, subject, *options):
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={subject}"
        files = ["-out", f"{name}.pem", "-keyout", f"{name}.key"]
        subprocess.run([*command.split(), *files, *options], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "authority.pem", "-CAkey", "authority.key"]
    make("authority", "authority")
    make("server", "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    make("elsewhere", "elsewhere", *signed, "-addext", "subjectAltName=DNS:elsewhere.invalid")
    for name, user in [("first", "first"), ("renewed", "first"), ("second", "second")]:
        make(name, "client", *signed, "-addext", f"subjectAltName=otherName:msUPN;UTF8:{user}")
    make("unsigned", "first")
    return folder


@pytest.fixture(autouse=True)
def credentials(certificates, in_scratch_folder):
    for path in certificates.iterdir():
        Path(path.name).symlink_to(path)
    Path("tokens").write_text(f"first {SECRET}\n{OTHER}\nfirst {RENEWED}\n")
    Path("token").write_text(SECRET)
    Path("remarked").write_text(f"{SECRET} #for-the-nightly-build")
    Path("short").write_text(SECRET[:15])


def holding(name):
    return ["--tls-ca", "authority.pem", "--tls-cert", f"{name}.pem", "--tls-key", f"{name}.key"]


def code_of(call, *arguments, **options):
    try:
        reply = call(*arguments, **options)
        if hasattr(reply, "__next__"):
            list(reply)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def every_method(generated, channel, service):
    """Yields the name of each RPC, and a function that makes it from the fields of one request."""
    module = f"{service.lower()}_service_pb2"
    stub = getattr(generated(f"{module}_grpc"), f"{service}ServiceStub")(channel)
    for method in generated(module).DESCRIPTOR.services_by_name[f"{service}Service"].methods:

        def call(metadata=(), method=method, **fields):
            request = getattr(generated(module), method.input_type.name)(**fields)
            return getattr(stub, method.name)(
                iter([request]) if method.client_streaming else request, metadata=metadata
            )

        yield method.name, call


def bearer(secret):
    return [("authorization", f"Bearer {secret}")]


def test_a_file_goes_through_mutual_tls_with_a_token(vexform):
    points = np.random.default_rng(1).integers(-999, 999, (300_000, 3)).astype("<f4")
    np.save("in.npy", points)
    with vexform.serving("127.0.0.1:0", *MUTUAL, "--token-file", "tokens") as address:
        apply = ["apply", "in.npy", "out.npy", "-t", "ground z", "--server", address, *holding("first")]
        assert "a bearer token is needed" in vexform.error(*apply)
        vexform.run(*apply, "--token-file", "token")
    assert np.array_equal(np.load("out.npy"), points - [0, 0, points[:, 2].min()])


def test_each_end_checks_the_other(vexform):
    def reaches(address, *options):
        done = subprocess.run(
            [vexform.path, "status", "--server", address, *options], capture_output=True, timeout=60
        )
        assert done.returncode == 0 or f"cannot reach a server at {address}" in done.stderr.decode()
        return done.returncode == 0

    with vexform.serving("127.0.0.1:0", *TLS) as address:
        assert reaches(address, "--tls-ca", "authority.pem")
        for options in ([], ["--tls"], ["--tls-ca", "unsigned.pem"]):
            assert not reaches(address, *options)
    with vexform.serving(
        "127.0.0.1:0", "--tls-cert", "elsewhere.pem", "--tls-key", "elsewhere.key"
    ) as address:
        assert not reaches(address, "--tls-ca", "authority.pem")
    with vexform.serving("127.0.0.1:0", *MUTUAL) as address:
        assert reaches(address, *holding("first"))
        assert not reaches(address, *holding("unsigned"))
        assert not reaches(address, "--tls-ca", "authority.pem")


def test_every_rpc_needs_a_token_and_none_is_logged(vexform, generated, capfd):
    wrong = [(), bearer(SECRET[:-1]), bearer(SECRET + "0"), [("authorization", f"Basic {SECRET}")]]
    with (
        vexform.serving("127.0.0.1:0", "--token-file", "tokens", "--verbose") as address,
        grpc.insecure_channel(address, NO_PROXY) as channel,
    ):
        for service in ("Transform", "Buffer"):
            for name, call in every_method(generated, channel, service):
                assert {code_of(call, metadata) for metadata in wrong} == {"UNAUTHENTICATED"}, name
                assert code_of(call, bearer(OTHER)) in {"OK", "NOT_FOUND", "INVALID_ARGUMENT"}, name
        assert code_of(health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest()) == "OK"
    log = capfd.readouterr().err
    assert "the token is not one" in log
    assert "0123456789" not in log


@pytest.mark.parametrize("mutual", [False, True])
def test_a_buffer_belongs_to_the_identity_that_made_it(vexform, generated, mutual):
    def methods_of(name, secret):
        files = ["authority.pem", f"{name}.key", f"{name}.pem"]
        credentials = grpc.ssl_channel_credentials(*(Path(file).read_bytes() for file in files))
        if not mutual:
            credentials = grpc.composite_channel_credentials(
                credentials, grpc.access_token_call_credentials(secret)
            )
        channels.append(grpc.secure_channel(address, credentials, NO_PROXY))
        return dict(every_method(generated, channels[-1], "Buffer"))

    channels = []
    with vexform.serving("127.0.0.1:0", *(MUTUAL if mutual else [*TLS, "--token-file", "tokens"])) as address:
        maker, other, renewed = (
            methods_of("first", SECRET),
            methods_of("second", OTHER),
            methods_of("renewed", RENEWED),
        )
        uploaded = maker["Upload"](
            announcement={"vertices": 1, "owner": "shared secret"}, data=bytes(12)
        ).buffer.handle
        derived = maker["TransformBuffer"](handle=uploaded, batch={"parts": [{}]}).buffer.handle
        for name in other.keys() - {"Upload", "ListBuffers"}:
            assert {code_of(other[name], handle=handle) for handle in (uploaded, derived)} == {"NOT_FOUND"}, (
                name
            )
        assert list(other["ListBuffers"](owner="shared secret").buffers) == []
        assert [one.handle for one in renewed["ListBuffers"](owner="shared secret").buffers] == [
            uploaded,
            derived,
        ]
        assert code_of(renewed["ReleaseBuffer"], handle=derived) == "OK"
        for channel in channels:
            channel.close()


def test_a_token_is_not_sent_to_another_host_in_plain_text(vexform, monkeypatch):
    monkeypatch.setenv("VEXFORM_TOKEN", SECRET)
    # This name is of no host, and is not looked up.
    assert "in plain text" in vexform.error("status", "--server", "unix-abstract:vexform-test", status=2)


@pytest.mark.parametrize("text", ["{}\n", "\ufeff{}\r\n", "# a comment\n\n  name\t{}  \n\n", "{}\r"])
def test_a_token_may_be_saved_in_any_usual_way(vexform, monkeypatch, text):
    Path("saved").write_bytes(text.format(SECRET).encode())
    monkeypatch.setenv("VEXFORM_SERVER_TOKEN", SECRET)
    with vexform.serving("unix:socket") as address:
        vexform.run("status", "--server", address, "--token-file", "saved")
        assert "token is needed" in vexform.error("status", "--server", address)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (TLS, "--insecure"),
        (["--token-file", "tokens"], "--insecure"),
        (["--tls-cert", "server.pem"], "given together"),
        (["--tls-client-ca", "authority.pem"], "needs the server's certificate"),
        (["--tls-cert", "server.pem", "--tls-key", "first.key"], "first.key is not the key"),
        (["--tls-cert", "server.key", "--tls-key", "server.key"], "server.key holds no certificate"),
        (["--tls-cert", "server.pem", "--tls-key", "server.pem"], "holds no unencrypted private key"),
        ([*TLS, "--tls-client-ca", "tokens"], "tokens holds no certificate"),
        ([*TLS, "--token-file", "/dev/null"], "holds no token"),
        ([*TLS, "--token-file", "server.pem"], "server.pem: it holds PEM"),
        ([*TLS, "--token-file", "short"], "short: token 1: a token must have"),
        ([*TLS, "--token-file", "remarked"], "needs a line of its own"),
        ([*TLS, "--token-file", "absent"], "cannot read absent"),
        ([*TLS, "--token-file", ""], "the name is empty"),
        # With both, the address is allowed. It is then found not to be this machine's.
        (MUTUAL, "cannot listen on 192.0.2.1"),
        ([*TLS, "--token-file", "tokens"], "cannot listen on 192.0.2.1"),
    ],
)
def test_an_open_address_needs_both_tls_and_authentication(vexform, options, words):
    command = [vexform.server_path, "--listen", "192.0.2.1:0", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode in (1, 2)
    assert words in done.stderr


def test_an_empty_name_does_not_turn_the_clients_tls_off(vexform, server, monkeypatch):
    assert "empty" in vexform.error("status", "--server", server, "--tls-ca", "", status=2)
    monkeypatch.setenv("VEXFORM_TLS_CA", "")
    assert "VEXFORM_TLS_CA" in vexform.error("status", "--server", server, status=2)
