"""What `./run packages` made, each installed in an empty place and used as a newcomer would."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["VEXFORM_BUILD"])
SYSTEM = {"PATH": "/usr/bin:/bin"}
C_RUNTIME = {"libc", "libm", "libdl", "libpthread", "libgcc_s"}
TOOLCHAIN = [Path(shutil.which(name)).parent for name in ("cmake", "c++")]

MAIN_JOB = """
coproc vexform-server --listen 127.0.0.1:0
read -r _ _ address <&"${COPROC[0]}"
printf '1 2 3\\n' >in.xyz
vexform apply in.xyz out.xyz -q -t "rotate z 90 | translate 0 0 1" --server "$address" --verify
cat out.xyz
"""
FROM_PYTHON = """python -c "import sys, vexform
print(*vexform.connect(sys.argv[1]).transform([1, 2, 3], 'scale 2').astype(int))" "$address"
"""


def shell(script, *folders):
    path = ":".join([*map(str, folders), SYSTEM["PATH"]])
    script = "trap 'jobs -p | xargs -r kill' EXIT\n" + script
    done = subprocess.run(
        ["bash", "-euc", script], env={"PATH": path}, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def package(pattern):
    (path,) = (BUILD / "packages").glob(pattern)
    return path


def outside_libraries(path, home):
    found = re.findall(r"(\S+) => (.*)", shell(f"ldd {path}"))
    return {name.split(".")[0] for name, place in found if not os.path.normpath(place).startswith(str(home))}


def environment_with(folder, requirement, **variables):
    subprocess.run([BUILD / "wheeling/bin/python", "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True, env=os.environ | variables)
    return folder


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    subprocess.run(["tar", "xf", package("*.tar.gz"), "--strip-components=1", "-C", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return environment_with(tmp_path_factory.mktemp("wheel"), package("*.whl"))


def check_architectures(path):
    """With nvcc on the PATH, a binary has machine code for every supported GPU, and PTX for later ones."""
    if shutil.which("nvcc") is None or "CUDAARCHS" in os.environ or os.environ.get("VEXFORM_CUDA") == "OFF":
        return
    listing = subprocess.run(
        ["cuobjdump", "-lelf", "-lptx", path], check=True, capture_output=True, text=True
    ).stdout
    assert set(re.findall(r"sm_(\d+)\.cubin", listing)) == {"75", "80", "86", "89", "90", "100", "120"}
    assert set(re.findall(r"sm_(\d+)\.ptx", listing)) == {"120"}


def test_the_tarball(tarball):
    assert shell(MAIN_JOB, tarball / "bin") == "-2 1 4\n"
    for path in ("bin/vexform", "bin/vexform-server", "lib/libvexform.so"):
        assert outside_libraries(tarball / path, tarball) <= C_RUNTIME
        check_architectures(tarball / path)
    assert "Apache" in (tarball / "share/doc/vexform/licences/libtbb12").read_text()
    assert (tarball / "include/vexform/v1/transform_service.proto").exists()


def test_the_debian_package():
    shell(f"dpkg-deb -x {package('*.deb')} root; apt-get install --simulate {package('*.deb')}")
    assert shell(MAIN_JOB, Path("root/usr/bin").resolve()) == "-2 1 4\n"
    assert "libtbb12" in shell(f"dpkg-deb -f {package('*.deb')} Depends")
    unit = Path("root/usr/lib/systemd/system/vexform-server.service")
    unit.write_text(unit.read_text().replace("=/usr/bin/", f"={Path.cwd()}/root/usr/bin/"))
    assert shell(f"systemd-analyze verify {unit} 2>&1") == ""


def test_the_wheel(wheel):
    assert shell(MAIN_JOB + FROM_PYTHON, wheel / "bin") == "-2 1 4\n2 4 6\n"
    (module,) = wheel.glob("lib/*/site-packages/vexform/_core*.so")
    assert outside_libraries(module, wheel) <= C_RUNTIME | {"libstdc++", "libz"}
    check_architectures(module)
    assert "GLIBCXX" not in shell(f"objdump -p {module}")
    assert {"libtbb12", "nanobind"} <= {path.name for path in wheel.glob("lib/*/*/vexform-*/licenses/*")}
    assert all(module.with_name(name).exists() for name in ("_core.pyi", "py.typed"))
    assert "vexform[dask]" in shell("vexform-dask --scheduler none in out 2>&1 || true", wheel / "bin")


def test_the_git_url(tmp_path):
    variables = {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    variables["CMAKE_BUILD_PARALLEL_LEVEL"] = str(os.cpu_count())
    variables["CMAKE_PREFIX_PATH"] = str(BUILD / "laszip")
    folder = environment_with(tmp_path / "venv", f"git+{ROOT.as_uri()}", **variables)
    assert shell(MAIN_JOB + FROM_PYTHON, folder / "bin") == "-2 1 4\n2 4 6\n"
    check_architectures(folder / "bin/vexform-server")


def test_the_manuals_cmake_project_builds_against_the_installed_library():
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/cpp.md").read_text(), re.S)))
    Path("CMakeLists.txt").write_text(blocks["cmake"])
    Path("main.cpp").write_text(blocks["cpp"])
    build = 'cmake -B out -DCMAKE_PREFIX_PATH="$PWD/prefix" && cmake --build out'
    script = f"(cmake --install {BUILD} --prefix prefix && {build}) >&2; out/turn"
    assert shell(script, *TOOLCHAIN) == "1 3 3 on cpu\n"


def test_the_readmes_examples(tarball, wheel):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    script = "".join(text for language, text in blocks if language == "sh" and "./run" not in text)
    python = "".join(text for language, text in blocks if language == "python")
    assert "vexform apply" in script
    assert "vexform.connect" in python
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = f"{script.replace(' &', ' & sleep 1')}python - <<'END'\n{python}END\n".replace("50051", port)
    shell(
        script.replace("vexform bench", "vexform bench --seconds 0.01"),
        tarball / "bin",
        wheel / "bin",
        BUILD / "bin",
    )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ap", "apply"), ("apply a b --pre", "--precision"), ("--json batch --precision d", "double")],
)
def test_completion(tarball, typed, offered):
    script = f"source {tarball}/share/bash-completion/completions/vexform; COMP_WORDS=(vexform {typed})"
    script += '; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _vexform; echo "${COMPREPLY[@]}"'
    assert shell(script, tarball / "bin") == offered + "\n"
