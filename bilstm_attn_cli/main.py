"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence

from . import commands
from .arguments import build_parser

_PACKAGES = ("modeling_bilstm_attn", "datasets_scripts", "bilstm_attn_cli")
_NO_MEMORY = re.compile("out of memory|can't allocate memory")  # torch raises no MemoryError


def _set_up_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or a pipe in its ANSI code page, and the C locale has no Chinese either.
            keeps_its_own = stream.isatty() and stream.encoding != "ascii"
            stream.reconfigure(encoding=None if keeps_its_own else "utf-8", errors="replace")
    for logger in map(logging.getLogger, _PACKAGES):
        logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    logging.basicConfig(format="%(message)s")


def _fail(error: BaseException, status: int) -> int:
    if message := " ".join(str(error).split()):
        print(f"bilstm-attn: {message}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    _set_up_output()
    args = build_parser().parse_args(argv)
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    try:
        status = getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        return 141
    except (ValueError, OSError) as error:
        return _fail(error, 1)
    except ModuleNotFoundError as error:  # as in the install that has no torch
        return _fail(ImportError(f"this needs {error.name}: install the whole of bilstm-attn"), 1)
    except (MemoryError, RuntimeError) as error:
        if not (isinstance(error, MemoryError) or _NO_MEMORY.search(str(error))):
            raise
        advice = "; lower the recipe's batch_size, or on a GPU its cuda_batch_size" * (args.command == "train")
        return _fail(MemoryError(f"out of memory{advice}"), 1)
    except KeyboardInterrupt as error:
        return _fail(error, getattr(error, "status", 130))
    finally:
        signal.signal(signal.SIGTERM, before)
    return status or 0
