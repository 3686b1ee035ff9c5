import shutil
import subprocess
import sys
import zipfile

from tests.support.programs import CHECKOUT

SHIPPED = ("arc", "skills", "sensors", "db", "systemd", "memory")


def test_the_wheel_holds_the_bundle_and_no_store_or_secret_and_works_outside_the_checkout(home):
    source, site = home.outside / "source", home.outside / "site"
    for folder in SHIPPED:
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / file, source)
    for decoy in (
        "db/arc.sqlite",
        "db/arc.sqlite-wal",
        "db/credentials.enc",
        "db/dispatch-lock.json",
        "memory/.env",
    ):
        (source / decoy).write_text("decoy")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"],
        cwd=source,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert [name for name in wheel.namelist() if wheel.read(name) == b"decoy"] == []
        wheel.extractall(site)
    expected = {
        path.relative_to(CHECKOUT) for folder in SHIPPED[1:] for path in (CHECKOUT / folder).rglob("*.*")
    }
    kept = [path for path in expected if path.suffix in (".py", ".md", ".sql", ".toml")]
    assert [path for path in kept if not (site / "arc" / "_bundle" / path).exists()] == []
    env = {"PYTHONPATH": str(site)}
    home.arc("init", "../new", env=env, fresh=True)
    skills = home.json("skills", "--home", "../new", env=env, fresh=True)
    assert skills and all(skill["path"].startswith(str(site)) for skill in skills)
