"""What somebody may do to a file: add withheld code, change a line, rewrite or delete a block."""

from collections.abc import Sequence
from dataclasses import replace

from histories.source import NAME, Deed, Line, Lines, is_block, is_trivial, paragraphs
from histories.world import Actor, World


def some_files(world: World, count: int, besides: Sequence[str] = ()) -> list[str]:
    paths = [path for path in sorted(world.tree) if path not in besides]
    stocked = [path for path in paths if len(world.stock.blocks.get(path, ())) > 1]
    return world.chance.sample(stocked if len(stocked) >= count else paths, count)


def work(world: World, actor: Actor, paths: Sequence[str]) -> Deed:
    """Make one edit, to no line whose fate is still open."""
    path = world.chance.choice(paths)
    (edit,) = world.chance.choices([add, change, rewrite, delete, create], [50, 25, 10, 5, 10])
    return edit(world, actor, path)


def add(world: World, actor: Actor, path: str) -> Deed:
    if not world.stock.blocks.get(path):
        return change(world, actor, path)
    return insert(world, actor, path, world.stock.blocks[path].pop())


def insert(world: World, actor: Actor, path: str, block: Lines) -> Deed:
    lines = world.tree[path]
    at = next((at for at, line in enumerate(lines) if line.place > block[0].place), len(lines))
    return world.splice(actor, path, range(at, at), block)


def create(world: World, actor: Actor, path: str) -> Deed:
    if not world.stock.files:
        return add(world, actor, path)
    path, lines = world.stock.files.popitem()
    return world.splice(actor, path, range(0), lines)


def change(world: World, actor: Actor, path: str, within: Deed | None = None) -> Deed:
    """Put another of the file's names in place of one, on one line."""
    lines, chance = world.tree[path], world.chance
    open_ = [
        at
        for at, line in enumerate(lines)
        if (line.deed is within if within else _is_settled(line)) and not is_trivial(line.text)
    ]
    if not open_ and within:
        return within
    # Recent code is what gets changed.
    at = chance.choices(open_, [4 if lines[at].deed else 1 for at in open_])[0] if open_ else 0
    text = lines[at].text
    names = sorted({name for line in lines for name in NAME.findall(line.text) if name not in text})
    name = chance.choice(names or ["pending"])
    if found := list(NAME.finditer(text)):
        start, stop = chance.choice(found).span()
        text = text[:start] + name + text[stop:]
    else:
        text = f"{text} {name}"
    return world.splice(actor, path, range(at, at + 1), [replace(lines[at], text=text)])


def rewrite(world: World, actor: Actor, path: str, span: range | None = None) -> Deed:
    span, lines = span or settled_block(world, path), world.tree[path]
    if not (span and world.stock.blocks.get(path)):
        return add(world, actor, path)
    block = world.stock.blocks[path].pop()
    new = tuple(replace(line, place=lines[span.start].place) for line in block)
    # A line that both versions have was not written by this edit, and to say it was is no error.
    common = {line.text.strip() for line in lines[span.start : span.stop]}
    deed = world.splice(actor, path, span, new)
    world.tree[path] = tuple(
        replace(line, is_shared=True) if line.deed is deed and line.text.strip() in common else line
        for line in world.tree[path]
    )
    return deed


def delete(world: World, actor: Actor, path: str) -> Deed:
    span = settled_block(world, path)
    if not span or len(world.tree[path]) < 3 * len(span) + 20:
        return add(world, actor, path)
    return world.splice(actor, path, span, ())


def settled_block(world: World, path: str) -> range | None:
    lines = world.tree[path]
    blocks = ((span, lines[span.start : span.stop]) for span in paragraphs(lines)[1:])
    spans = [span for span, block in blocks if is_block(block) and all(map(_is_settled, block))]
    return world.chance.choice(spans) if spans else None


def span_of(world: World, deed: Deed) -> range:
    found = [at for at, line in enumerate(world.tree[deed.path]) if line.deed is deed]
    return range(found[0], found[-1] + 1)


def move(world: World, actor: Actor, path: str, span: range, target: str) -> None:
    """Cut some lines, and paste them at the end of a file."""
    lines = world.tree[path]
    world.save(actor, path, lines[: span.start] + lines[span.stop :])
    rest = world.tree[target]
    moved = (each.through("moved", place=rest[-1].place) for each in lines[span.start : span.stop])
    world.save(actor, target, (*rest, *moved))


def _is_settled(line: Line) -> bool:
    return not line.deed or bool(line.deed.fate)
