"""What a rule is given besides the resource that it checks."""

from collections.abc import Mapping
from typing import NamedTuple

from adflint.analysis.directives import Directive
from adflint.analysis.roles import LOG_WORDS, Roles
from adflint.model.factories import Factory
from adflint.proofs.prover import Prover


class Options(NamedTuple):
    """The rule options of the configuration. Times are in seconds."""

    # A wait this long or longer is a warning.
    wait_ceiling: int = 7 * 86400
    # What the fix for missing-timeout writes.
    wait_timeout: str = "0.02:00:00"
    # An activity's timeout may be this long and no longer.
    activity_ceiling: int = 12 * 3600
    log_words: tuple[str, ...] = LOG_WORDS
    # A regular expression for each kind of name.
    naming: Mapping[str, str] = {}


class Context:
    def __init__(self, factory: Factory, options: Options) -> None:
        self.factory = factory
        self.options = options
        self.roles = Roles(factory, options.log_words)
        self.prover = Prover(factory)
        self.prove = self.prover.prove
        # For unused-suppression: the rules that have given their verdict on this resource, and what hid their faults.
        self.settled_rules: set[str] = set()
        self.used: set[Directive] = set()
