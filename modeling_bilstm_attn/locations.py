"""Files that come with the package."""

from pathlib import Path

PACKAGE = Path(__file__).parent
DEFAULT_MODEL = str(PACKAGE / "pretrained")
ROUGE = str(PACKAGE / "evaluation" / "chinese_rouge.py")  # for evaluate.load
