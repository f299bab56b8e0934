import pytest

from pensieve.search.messages import fit, spaced

MESSAGE = "12:01 ERROR Cannot open /tmp/a.db for writing: disk full"


def words(message, code):
    found = fit(message, spaced(message), code)
    return found.words if found else 0


@pytest.mark.parametrize(
    "code",
    [
        'printf("Cannot open %-10.3s for writing: %s\\n", p, e);',
        'raise E("Cannot open %(path)s for writing: %(why)r" % d)',
        'log(f"Cannot open {p!r} for writing: {e}")',
        'E("Cannot open {0} "\n  "for writing: {1}")',
        'throw new E("Cannot open " + file.getName() + " for writing: " + e);',
        "throw new E(`Cannot open ${file.name} for writing: ${e}`)",
        'raise "Cannot open #{path} for writing: #{e}"',
        "throw new E('Cannot open ' . $path . ' for writing: ' . $e);",
        'die "Cannot open $path for writing: $e";',
        'fatalError("Cannot open \\(path) for writing: \\(e)")',
        'fmt.Errorf("cannot open %[1]q for writing: %w", p, err)',
        'cerr << "Cannot open " << path << " for writing: " << e;',
        'E("""Cannot open {path}\n    for writing: {e}""")',
        'bail!("Cannot open {path:?} \\\n    for writing: {e}")',
    ],
)
def test_a_format_string_fits_what_it_printed(code):
    assert words(MESSAGE, code) == 4


@pytest.mark.parametrize(
    "code",
    [
        '"for writing: %s Cannot open"',
        '"Cannot open %s for reading, since another process holds it"',
        "# Cannot open %s for writing",
    ],
)
def test_other_text_does_not_fit(code):
    assert words(MESSAGE, code) == 0


def test_a_message_that_was_cut_short_still_fits():
    code = (
        '"Prefix %s overlaps with another prefix. Prefixes of one client must never overlap at all"'
    )
    assert words("Prefix a/b overlaps with another prefix.", code) > 4


def test_punctuation_tells_two_format_strings_apart():
    message = "failed to render: timeout"
    fits = [
        fit(message, spaced(message), f'"failed to render{rest}"') for rest in (": %w", " %q: %w")
    ]
    assert [each.is_verbatim for each in fits] == [True, False]


def test_a_format_string_in_chinese():
    assert words("无法打开文件配置：权限不足", '"无法打开文件%s：权限不足"') == 5
