"""Telling why a generator is being closed before its end."""

import dis
import sys
from types import FrameType

_LEAVES_A_LOOP_ON_PURPOSE = ("POP_TOP", "POP_ITER")  # What `break` and `return` compile to.


def is_closed_by_an_exception(closer: FrameType | None, last_asked_at: tuple[int, int]) -> bool:
    """`closer` is the frame that closes it; `last_asked_at` the `id` and offset of the one that took its last item.

    Python drops a `for` loop's generator while an exception is on its way out of the loop, and shows that exception
    to nobody. So this looks where the loop stands: inside its body, and not at a `break` or `return`.
    """
    handled = sys.exception()
    if isinstance(handled and handled.__context__, KeyboardInterrupt) or isinstance(handled, KeyboardInterrupt):
        return True
    if closer is None or id(closer) != last_asked_at[0]:
        return False
    instructions = list(dis.get_instructions(closer.f_code))
    loop, now = (_at(instructions, offset) for offset in (last_asked_at[1], closer.f_lasti))
    return (
        loop.opname == "FOR_ITER"
        and loop.offset < now.offset < loop.argval
        and now.opname not in _LEAVES_A_LOOP_ON_PURPOSE
    )


def _at(instructions: list[dis.Instruction], offset: int) -> dis.Instruction:
    return [instruction for instruction in instructions if instruction.offset <= offset][-1]
