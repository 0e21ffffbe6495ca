"""Makes in a source the line edits that were made in a file built from it.

Git's merge would see a conflict wherever an edit touches a line that the build changed. Here an edit
needs only its own lines to be the same in both.
"""

from difflib import SequenceMatcher


def carry(built: bytes, edited: bytes, source: bytes) -> tuple[bytes, int]:
    """The source with the edits and 0; or the line of the first edit that has no single place in it."""
    old, new, lines = built.splitlines(), edited.splitlines(), source.splitlines(keepends=True)
    bare = source.splitlines()
    place = {-1: -1, len(old): len(bare)}  # each built line that the source has too, and the two ends
    for block in SequenceMatcher(None, old, bare).get_matching_blocks():
        place.update((block.a + n, block.b + n) for n in range(block.size))
    ending = b"\r\n" if b"\r\n" in source else b"\n"
    for kind, first, last, new_first, new_last in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind == "equal":
            continue
        wanted = new[new_first:new_last]
        above, below = place.get(first - 1), place.get(last)
        if above is not None and below is not None and bare[above + 1 : below] == wanted:
            continue  # the source has this edit already
        if first < last:
            start = place.get(first)
        elif above is not None:
            start = above + 1
        else:
            start = below
        if start is None or any(place.get(first + n) != start + n for n in range(last - first)):
            return source, new_first + 1
        if wanted and start == len(bare) > 0 and not lines[-1].endswith((b"\n", b"\r")):
            lines[-1] += ending
        lines[start : start + last - first] = [line + ending for line in wanted]
    return b"".join(lines), 0
