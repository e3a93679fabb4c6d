"""Everything that the window and the engine say to each other.

A command is answered by any number of `Progress` events, and then by exactly one `Result` or
`Failure`. Importing this needs neither Qt, numba nor torch.
"""

# ruff: noqa: F403
from studio.engine.protocol.clips import *
from studio.engine.protocol.course import *
from studio.engine.protocol.files import *
from studio.engine.protocol.generating import *
from studio.engine.protocol.learning import *
from studio.engine.protocol.live import *
from studio.engine.protocol.messages import *
from studio.engine.protocol.rigs import *
from studio.engine.protocol.shots import *
