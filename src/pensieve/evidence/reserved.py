"""Names of runs that can be foreseen, so that whoever wrote to one first would own it."""

import re

_OF_THE_SINK = "custody|break-glass|key"
NOT_FOR_THE_FORGE = re.compile(rf"({_OF_THE_SINK})-[0-9a-f]{{16,}}")
NOT_FOR_COLLECTORS = re.compile(rf"({_OF_THE_SINK}|landing|finding|release)-[0-9a-f]{{16,}}")
