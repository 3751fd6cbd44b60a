"""`python -m bilstm_attn_cli`, for `torchrun -m` and `accelerate launch -m`."""

import sys

from .main import main

sys.exit(main())
