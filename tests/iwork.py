"""Builds the objects of Pages, Keynote and Numbers files that hold or lead to text."""

from cramjam import snappy

from office import zipped


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def reference(number, id):
    return field(number, field(1, id))


def entry(id, type, data=b"", references=()):
    info = field(1, type) + field(3, len(data)) + field(5, b"".join(map(varint, references)))
    heading = field(1, id) + field(2, info)
    return varint(len(heading)) + heading + data


def package(entries, block=100):
    stream = b"".join(entries)
    blocks = [snappy.compress_raw(stream[n : n + block]) for n in range(0, len(stream), block)]
    archive = b"".join(b"\0" + len(each).to_bytes(3, "little") + bytes(each) for each in blocks)
    return zipped({"Index/Document.iwa": archive})


def pages(*texts, block=100):
    ids = range(1000, 1000 + len(texts))
    bodies = [entry(id, 2001, field(3, text)) for id, text in zip(ids, texts, strict=True)]
    return package([entry(1, 10000, references=ids), *bodies], block)


def keynote(*texts):
    template = [entry(3, 5, references=[4]), entry(4, 2001, field(3, "Placeholder"))]
    nodes, slides = b"", []
    for id, text in zip(range(9000, 0, -10), texts, strict=False):
        nodes += reference(2, id)
        slides[:0] = [
            entry(id, 4, reference(2, id + 1)),
            entry(id + 1, 5, references=[3, id + 2]),
            entry(id + 2, 2011, references=[id + 1, id + 3]),
            entry(id + 3, 2001, field(3, text)),
        ]
    return package([entry(1, 1, reference(2, 2)), entry(2, 2, field(3, nodes)), *template, *slides])


def numbers(**sheets):
    listed, entries = b"", []
    for id, (name, text) in zip(range(10, 9000, 10), sheets.items(), strict=False):
        listed += reference(1, id)
        entries += [
            entry(id, 2, field(1, name), [id + 1]),
            entry(id + 1, 6001, references=[id + 2]),
            entry(id + 2, 6005, field(3, field(1, 1) + field(3, text))),
        ]
    return package([entry(1, 1, listed), *entries])
