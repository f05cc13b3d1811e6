"""The entry point of `python -m training`."""

import os
import sys

if __name__ == "__main__":
    # On a busy machine, PyTorch's spinning threads would slow small operations a hundredfold.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from training.cli import COMMAND_NAMES, app

    arguments = sys.argv[1:]
    if arguments and arguments[0] not in (*COMMAND_NAMES, "--help"):
        arguments.insert(0, "train")  # The default command.
    app(arguments, prog_name="python -m training")
