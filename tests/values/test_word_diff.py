import pytest

from toolwatch.values.word_diff import marked, word_diff

FILLER = "and so on " * 5_000


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The refund is Approved.", "The refund is Denied.", "The refund is [-Approved-]{+Denied+}."),
        ("a red fox runs", "a big dog runs", "a [-red fox-]{+big dog+} runs"),
        ("", "new", "{+new+}"),
        ("same", "same", "same"),
        ("a b", "a\nb", r"a[- -]{+\n+}b"),
        ('{"total": 1,200}', '{"total": 1200.0}', '{"total": [-1,200-]{+1200.0+}}'),
        ("1 a 2 b 3 c 4 d", "5 a 6 b 7 c 8 d", "[-1-]{+5+} a [-2-]{+6+} b [-3-]{+7+} c … (and more)"),
    ],
)
def test_the_words_that_differ_are_marked(a, b, expected):
    assert marked(word_diff(a, b)) == expected


def test_an_edit_in_a_long_text_keeps_only_the_words_beside_it():
    shown = marked(word_diff(f"{FILLER}yes {FILLER}", f"{FILLER}no {FILLER}"))
    assert shown == "…so on and so on and so on [-yes-]{+no+} and so on and so on and so…"


def test_long_texts_that_differ_all_over_stay_short():
    assert len(marked(word_diff(f"a {FILLER} b", f"c {FILLER.replace('so', 'SO')} d"))) < 300


def test_control_codes_never_reach_the_terminal():
    assert marked(word_diff("\x1b[2J a \x07", "\x1b[2J b \x1b]0;title\x07")).isprintable()
