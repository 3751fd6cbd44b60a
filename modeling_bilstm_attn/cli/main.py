"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import logging
import os
import sys
from collections.abc import Sequence

import transformers

from ..memory import keep_freed_memory
from . import commands
from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    for package in ("modeling_bilstm_attn", "datasets_scripts"):
        logging.getLogger(package).setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):  # the C locale has no Chinese, and GBK no emoji
        sys.stdout.reconfigure(encoding="utf-8" if sys.stdout.encoding == "ascii" else None, errors="replace")
    try:
        getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        return 141
    except (ValueError, OSError) as error:
        print(f"bilstm-attn: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
