"""The exception that bench/run reports without a traceback."""


class BenchmarkError(Exception):
    """Bad input or a failed tool. The message says what is wrong and how to fix it."""
