import subprocess
import sys
from importlib.metadata import version

import pytest
from jupyterlab.labapp import LabApp

from mcmikit.bundled import folder
from mcmikit.cli import FIRST_NOTEBOOK, main

SHIPPED = sorted(path.name for path in folder("notebooks").glob("*.ipynb"))


def test_copies_every_notebook_straight_into_a_folder_with_spaces_and_accents(tmp_path):
    destination = tmp_path / "mes données" / "été 1"
    main(["--copy-only", str(destination)])
    assert sorted(path.name for path in destination.iterdir()) == SHIPPED
    assert FIRST_NOTEBOOK in SHIPPED


def test_keeps_a_changed_file_and_restores_a_deleted_one(tmp_path, capsys):
    main(["--copy-only", str(tmp_path)])
    changed, deleted = tmp_path / SHIPPED[0], tmp_path / SHIPPED[1]
    changed.write_text("my work")
    deleted.unlink()
    main(["--copy-only", str(tmp_path)])
    assert changed.read_text() == "my work"
    assert deleted.read_bytes() == (folder("notebooks") / deleted.name).read_bytes()
    said = capsys.readouterr().out
    assert changed.name in said and deleted.name not in said


def test_a_file_in_the_folders_place_gets_a_sentence(tmp_path, capsys):
    (taken := tmp_path / "taken").write_text("mine")
    with pytest.raises(SystemExit, match="1"):
        main(["--copy-only", str(taken)])
    assert "Name another folder" in capsys.readouterr().err
    assert taken.read_text() == "mine"


def test_opens_the_first_notebook_and_leaves_token_and_address_alone(tmp_path, monkeypatch):
    launches = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)
    main(["--port", "8890"])
    assert launches == [[f"--LabApp.default_url=/lab/tree/{FIRST_NOTEBOOK}", "--allow-root", "--port", "8890"]]
    assert tmp_path.cwd().samefile(tmp_path / "mcmikit-notebooks")


@pytest.mark.parametrize("arguments", [["somewhere"], ["--copy-only", "here", "--no-browser"]])
def test_stray_arguments_are_refused(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("option", "expected"), [("--version", version("mcmikit")), ("--help", "--copy-only DIR")])
def test_version_and_help(option, expected, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([option])
    assert expected in capsys.readouterr().out


def test_importing_the_package_loads_neither_charts_nor_widgets():
    code = "import sys, mcmikit; print(*{'altair', 'ipywidgets', 'anywidget', 'vl_convert'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
