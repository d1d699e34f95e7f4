"""Finds the ways from a built library's own functions to the allocator, in its machine code."""

import re
from bisect import bisect_left, bisect_right

from tools.installation import output_of

FUNCTION = re.compile(r"^([0-9a-f]+) <(.+)>:\n((?:.+\n?)*)", re.M)
ADDRESS = re.compile(r"\b([0-9a-f]+) <")
RELOCATION = re.compile(r"^([0-9a-f]+) +\S+ +(?:\*ABS\*\+0x([0-9a-f]+)|(\w+))", re.M)
ALLOCATOR = re.compile(r"(malloc|calloc|realloc|posix_memalign)(@.*)?")
PANIC = re.compile(r"(core|std)::panicking::")


def references(library):
    """The name of each function and import, and what each function or piece of data refers to."""
    code = output_of("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", library)
    names, edges = {}, {}
    for start, name, body in FUNCTION.findall(code):
        names[int(start, 16)] = name
        edges[int(start, 16)] = {int(address, 16) for address in ADDRESS.findall(body)}
    relocations = RELOCATION.findall(output_of("objdump", "--dynamic-reloc", library))
    pointers = {int(slot, 16): name or int(target, 16) for slot, target, name in relocations}
    names |= {name: name for name in pointers.values() if isinstance(name, str)}
    # Data, such as a table of methods, is taken to end where the next thing that is used starts.
    used = set().union(*edges.values(), pointers.values()) - set(names)
    starts, slots = sorted(used), sorted(pointers)
    for start in starts:
        end = [*starts[bisect_right(starts, start) :][:1], slots[-1] + 1][0]
        inside = slots[bisect_left(slots, start) : bisect_left(slots, end)]
        edges[start] = {pointers[slot] for slot in inside}
    return names, edges


def way_to_the_allocator(library, through_a_panic=False):
    """The functions on a way from one that the server can call, or None."""
    names, edges = references(library)
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    # These are pgrx's. No server calls the first kind. The other allocates a panic hook as the
    # library loads, where no error can be raised, and `_PG_init` frees it.
    roots = {name for name in exported if not name.startswith(("__pgrx", "Pg_magic_func"))}
    addresses = {name: address for address, name in names.items() if isinstance(address, int)}
    ways = [(addresses[name], [name]) for name in sorted(roots & set(addresses))]
    seen = {address for address, _ in ways}
    for address, way in ways:
        if ALLOCATOR.fullmatch(way[-1]):
            return way
        if through_a_panic or not PANIC.match(way[-1]):
            for target in edges.get(address, set()) - seen:
                seen.add(target)
                ways.append((target, [*way, names.get(target, "(data)")]))
    return None
