"""Models and the demo to the hub. Only what `save_pretrained` writes goes up, never the rest of a folder."""

import shutil
import tempfile
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, errors, get_token

import datasets_scripts

from ..core.card_readme import fetch_readme, read_readme, write_readme
from ..core.modeling_base import commit_folder
from ..extras import require
from ..locations import PACKAGE
from .errors import hub_errors

_SPACE_APP = """import os

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.server.demo import launch

launch(HeadlineWriter.from_pretrained(), os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
"""
_SPACE_DEFAULTS = {"title": "Headlines for Chinese news", "python_version": "3.11"}


def create_repository(repo: str, public: bool, space: bool = False) -> str:
    """Its full id. One that exists keeps its visibility."""
    with hub_errors(repo, creates_space=space):
        if not get_token():
            raise errors.LocalTokenNotFoundError
        kind = {"repo_type": "space", "space_sdk": "gradio"} if space else {}
        return HfApi().create_repo(repo, private=not public, exist_ok=True, **kind).repo_id  # type: ignore[arg-type]


def write_space(writer: Any, folder: Path) -> None:
    """The demo with its code, which is on no package index, and with this model as the bundled one."""
    if writer.task != "headlines":
        raise ValueError("the demo is for headline models")
    require("gradio", extra="demo")
    for source in (PACKAGE, Path(datasets_scripts.__file__).parent):
        shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__", "pretrained", ".*"))
    writer.save_pretrained(folder / PACKAGE.name / "pretrained")
    (folder / "app.py").write_text(_SPACE_APP)
    needs = [line for line in requires("bilstm-attn") or [] if "extra ==" not in line]
    (folder / "requirements.txt").write_text("\n".join(needs) + "\n")


def _write_space_card(folder: str) -> None:
    """The README keeps all that it says but the SDK, which must be the one that the demo is written for."""
    theirs, text = read_readme(folder)
    write_readme(folder, _SPACE_DEFAULTS | theirs | {"sdk": "gradio", "sdk_version": version("gradio")}, text)


def push(predictor: Any, repo: str, public: bool = False, space: bool = False) -> str:
    """Returns the commit's address."""
    with tempfile.TemporaryDirectory() as folder:
        if space:
            write_space(predictor, Path(folder))
        repo = create_repository(repo, public, space)
        kind = "space" if space else "model"
        with hub_errors(repo):
            fetch_readme(folder, repo, repo_type=kind)
        if space:
            _write_space_card(folder)
        else:
            predictor.save_pretrained(folder)
            predictor.model.write_card(folder, repo)
        with hub_errors(repo):
            commit = commit_folder(HfApi(), folder, repo, f"Upload the {kind}", repo_type=kind)
    return str(commit.commit_url)
