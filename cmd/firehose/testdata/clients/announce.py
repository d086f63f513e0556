import functools


@functools.cache
def announce() -> None:
    """Tells the test of the first connection. How many attempts follow a restart is a matter of timing."""
    print("connected")
