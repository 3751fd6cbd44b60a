"""Models and the demo to the hub. Only what `save_pretrained` writes goes up, never the rest of a folder."""

import shutil
import tempfile
from importlib.metadata import requires, version
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors, get_token

import datasets_scripts

from ..extras import require
from ..predictors.headlines import HeadlineWriter
from ..predictors.base import Predictor, hub_errors
from ..core.card_readme import fetch_readme, read_readme, write_readme

_SPACE_APP = """import os

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.server.demo import launch

launch(HeadlineWriter.from_pretrained(), os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
"""
_SPACE_DEFAULTS = {"title": "Headlines for Chinese news", "python_version": "3.11"}


def create_repository(repo: str, public: bool, space: bool = False) -> str:
    """Its full id. One that exists keeps its visibility."""
    with hub_errors(repo):
        if not get_token():
            raise errors.LocalTokenNotFoundError
        kind = {"repo_type": "space", "space_sdk": "gradio"} if space else {}
        return HfApi().create_repo(repo, private=not public, exist_ok=True, **kind).repo_id  # type: ignore[arg-type]


def write_space(writer: Predictor, folder: Path) -> None:
    """The demo with its code, which is on no package index, and with this model as the bundled one."""
    if not isinstance(writer, HeadlineWriter):
        raise ValueError("the demo is for headline models")
    require("gradio", extra="demo")
    package = Path(__file__).parent
    for source in (package, Path(datasets_scripts.__file__).parent):
        shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__", "pretrained", ".*"))
    writer.save_pretrained(folder / package.name / "pretrained")
    (folder / "app.py").write_text(_SPACE_APP)
    needs = [line for line in requires("bilstm-attn") or [] if "extra ==" not in line]
    (folder / "requirements.txt").write_text("\n".join(needs) + "\n")


def _write_space_card(folder: str) -> None:
    """The README keeps all that it says but the SDK, which must be the one that the demo is written for."""
    theirs, text = read_readme(folder)
    write_readme(folder, _SPACE_DEFAULTS | theirs | {"sdk": "gradio", "sdk_version": version("gradio")}, text)


def push(predictor: Predictor, repo: str, public: bool = False, space: bool = False) -> str:
    """Upload in one commit, so that the repository is never half a model. Returns the commit's address."""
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
        files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file()]
        additions = [CommitOperationAdd(path.relative_to(folder).as_posix(), path) for path in files]
        with hub_errors(repo):
            commit = HfApi().create_commit(repo, additions, commit_message=f"Upload the {kind}", repo_type=kind)
    return commit.commit_url
