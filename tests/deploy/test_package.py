import shutil
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy import image
from tests.deploy.programs import ROOT, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_what_the_dockerfile_copies_builds_a_wheel_with_every_file(tmp_path):
    copied = [
        name for line in image.instructions("COPY") if "--from" not in line for name in line.split()[:-1]
    ]
    assert {f"!{name}" for name in copied} <= set((ROOT / ".dockerignore").read_text().split())
    for name in copied:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, tmp_path)
    run("hatchling", "build", "--target", "wheel", cwd=tmp_path)

    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    tops = [tmp_path / "core", tmp_path / "stream"]
    assert packed == {
        file.relative_to(top).as_posix() for top in tops for file in top.rglob("*") if file.is_file()
    }
    assert {"perchcast/py.typed", "perchcast_stream/py.typed"} <= packed


def test_the_lock_pins_every_dependency_within_its_bounds_and_names_no_host():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert not [line for line in lines if "://" in line]
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    extras = [each for extra in PROJECT["project"]["optional-dependencies"].values() for each in extra]
    for wanted in map(
        Requirement, PROJECT["project"]["dependencies"] + extras + PROJECT["dependency-groups"]["dev"]
    ):
        versions = [
            spec.version
            for pin in pins
            if pin.name == canonicalize_name(wanted.name)
            for spec in pin.specifier
        ]
        assert versions and all(version in wanted.specifier for version in versions), (
            f"run scripts/lock for {wanted}"
        )


def test_the_image_has_a_notice_for_the_data_under_other_licences():
    root = Path(__file__).parents[2]
    assert all(word in (root / "NOTICE").read_text("utf-8") for word in ("wordfreq", "CC BY-SA"))
    assert "NOTICE" in (root / "Dockerfile").read_text("utf-8").rpartition("FROM ")[2]
    assert "!NOTICE" in (root / ".dockerignore").read_text("utf-8")
