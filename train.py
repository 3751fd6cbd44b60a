"""`bilstm-attn train`, as a script for `accelerate launch` and `torchrun`."""

import sys

from bilstm_attn_cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
