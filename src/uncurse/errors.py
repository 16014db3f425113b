"""The errors that a user can cause. Each message names the cause and a way out."""


class UncurseError(Exception):
    """Base class. The command line prints these without a traceback and exits 2."""


class InputError(UncurseError, ValueError):
    """A file, table or option is malformed."""


class UnsupportedModel(InputError):
    """A model uses a feature that cannot be represented exactly."""


class InfeasiblePlan(UncurseError, ValueError):
    """No plan meets the budget, the rules and the goal together."""
