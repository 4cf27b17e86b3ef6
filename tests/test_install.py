"""The package, installed outside the checkout. Its dependencies are borrowed, to save downloading them again."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2
import pytest

from servers import CHECKOUT, serving

PARTS = ("world", "model", "training", "backend", "frontend", "benchmarks")
PACKAGES = {"evolvenav", *(f"evolvenav_{part}" for part in PARTS)}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "-q", "--no-deps", "--no-build-isolation"], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_serves_the_demo(tmp_path, source):
    if source == "wheel":
        pip("wheel", CHECKOUT, "--wheel-dir", tmp_path)
    elif not (CHECKOUT / ".git").exists():
        pytest.skip("this is no git checkout")
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    venv.create(env := tmp_path / "env")
    site = Path(sysconfig.get_path("purelib", vars={"base": env}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip("--python", env / "bin" / "python", "install", "--ignore-installed", package)
    assert {path.name for path in site.iterdir() if not path.suffix} == PACKAGES

    with (
        serving(env / "bin" / "evolvenav", "serve", "--port=0", "--database=sqlite:///runs.db", cwd=tmp_path) as url,
        httpx2.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        answer = client.post("/step", json={"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}).json()
        assert answer["reasoning"]["text"].startswith("I should go")
        for path in ("/", "/viewer/viewer.js", "/viewer/pannellum/pannellum.js", "/viewer/panoramas/alder/v01"):
            assert client.get(path).status_code == 200
    assert (site / "evolvenav_training" / "recipes" / "lite-stage1.yaml").is_file()
