"""The entry point of the CLI process."""

import gc
import signal


def main() -> None:
    # There is nothing to clean up until a command starts, so SIGINT needs no traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Numba creates many long-lived objects. Scanning them for garbage, during import and again at
    # exit, would take a fifth of a short run.
    gc.set_threshold(50_000)
    from skinmask.cli.app import app

    try:
        app(prog_name="skinmask")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
