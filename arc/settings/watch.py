"""The keys of [watch]."""

from arc.settings.keys import Table, duration, flag, integer


class Watch(Table):
    """The loop watch halts a run that repeats itself. It sets no limit on steps or time."""

    enabled = flag(True, "Whether a loop halts the run. Its progress is recorded either way.")
    same_error = integer(3, "Halt when one target gives the same error this many times.", 2)
    similar_errors = integer(8, "Halt when one error comes this many times under changing arguments.", 2)
    oscillation = integer(2, "Halt after this many rounds between two targets that bring nothing new.", 2)
    same_result = integer(6, "Halt when one call gives the same result this many times.", 2)
    no_progress = integer(10, "Halt when four in five of this many actions on one target fail.", 5)
    repeats = integer(15, "Halt when at most one of this many actions brought anything new.", 5)
    same_message = integer(3, "Halt when the model says the same this many times without acting.", 2)
    max_wait = duration("1d", "A longer wait is cut to this. `arc tasks wait` takes 6h at most.")
    max_waits = integer(10, "How many waits a run can declare with no progress between them.")
