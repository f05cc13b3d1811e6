"""skinmask compile"""

import tempfile

from skinmask.cli.console import escape_control_characters, show_progress
from skinmask.cli.flags import ThreadsFlag
from skinmask.parallel.threads import get_thread_count


def compile(threads: ThreadsFlag = None) -> None:
    """Fill the kernel cache, as when building a container image."""
    process_count = get_thread_count(threads)
    from skinmask.jit.cache import get_cache_directory
    from skinmask.precompile import compile_kernels

    directory = get_cache_directory()
    directory.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=directory).close()  # Raises if the kernels could not be stored.
    with show_progress("tasks") as update_progress:
        for done_count, task_count in compile_kernels(process_count):
            update_progress(done_count, task_count)
    print(escape_control_characters(str(directory)))
