"""The command line in a process that tests can kill, forked from one that has the libraries loaded."""

import multiprocessing
import os
import sys

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["modeling_bilstm_attn.training.run", "modeling_bilstm_attn.hub.pushing"])


def _run(argv, log, largest_file):
    import resource

    import torch

    from bilstm_attn_cli.main import main
    from modeling_bilstm_attn.training import loop

    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    torch.set_num_threads(1)
    loop.CHECKPOINT_SECONDS = 0  # so that many kills land inside a checkpoint
    sys.exit(main(argv))


def start(argv, log, largest_file=None):
    process = CONTEXT.Process(target=_run, args=([str(part) for part in argv], str(log), largest_file))
    process.start()
    return process
