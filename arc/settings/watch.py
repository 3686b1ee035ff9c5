"""The keys of [watch]."""

from arc.settings.keys import Table, duration, flag, integer


class Watch(Table):
    """The loop watch halts a run that repeats itself. It sets no limit on steps or time."""

    enabled = flag(True, "Whether a loop halts the run. Its progress is recorded either way.")
    same_error = integer(3, "Halt when one target gives the same error this many times in a row.", 2)
    similar_errors = integer(
        6, "Halt when one error comes this many times in a row, whatever the arguments.", 2
    )
    oscillation = integer(2, "Halt after this many identical rounds between two files.", 2)
    repeats = integer(6, "Halt after this many actions in a row that bring nothing new.", 2)
    no_progress = integer(10, "Halt when four in five of this many actions on one file fail.", 5)
    same_message = integer(3, "Halt when the model says the same this many times without acting.", 2)
    max_wait = duration("1d", "The longest wait that a run can declare at once.")
    max_waits = integer(10, "How many waits a run can declare with no progress between them.")
