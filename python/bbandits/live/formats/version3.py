"""Format version 3: a coding of the outcomes. Its draw is that of version 2."""

from bbandits.live.formats import version2

VERSION = 3
SEALED = version2.SEALED
audit_columns = version2.audit_columns
draw = version2.draw
