import pytest

from reviewd.signals import SignalName, waivers

WAIVER = "reviewd: waive Failure paths because the caller retries"


@pytest.mark.parametrize(
    "form", ["# {}", "//{}", "/* {} */", " * {}", "-- {}", "<!-- {} -->", "; {}", "{{# {} #}}", "REM {}"]
)
def test_any_style_of_comment(repo, form):
    [waiver] = waivers(repo.workspace({}, {"a": f"\ufeff{form.format(WAIVER)}\r\n".encode()}))
    assert (waiver.rule, waiver.reason) == ("Failure paths", "the caller retries")


def test_a_rule_may_be_named_with_its_file(repo):
    [waiver] = waivers(repo.workspace({}, {"a": '# Reviewd: Waive "standard.md § Failure paths", because of #12\n'}))
    assert (waiver.rule, waiver.reason) == ("standard.md § Failure paths", "of #12")


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("a()  # {}\nb()\n", (1, 1)),
        ("# {}\n# and more.\na(\n    1,\n)\nb()\n", (1, 5)),
        ("# {}\n@cached\ndef a():\n    b()\n\n    c()\n\ndef d():\n    e()\n", (1, 6)),
        ("{{\n  // {}\n  if (a)\n  {{\n    b();\n  }}\n  c();\n}}\n", (2, 6)),
        ("def a():\n    b()\n    # {}\ndef c():\n    d()\n", (3, 3)),
        ("# {}\nclass A:\n" + "    a = 1\n" * 300, (1, 201)),
    ],
)
def test_it_covers_one_statement_with_its_block(repo, code, lines):
    [waiver] = waivers(repo.workspace({}, {"a": code.format(WAIVER)}))
    assert (waiver.line, waiver.end_line) == lines


@pytest.mark.parametrize(
    "words", ["Failure paths", "Failure paths because", "Failure paths because ... */", "because x"]
)
def test_without_a_rule_or_a_reason_it_waives_nothing_and_says_so(repo, scan, words):
    assert waivers(repo.workspace({}, {"a": f"/* reviewd: waive {words}\n"})) == []
    [signal] = scan({}, {"b": f"/* reviewd: waive {words}\n"})
    assert "waives nothing" in signal.message


def test_a_string_is_not_a_comment(repo):
    assert waivers(repo.workspace({}, {"a.py": f'print("# {WAIVER}")\n'})) == []


def test_only_a_waiver_that_the_change_adds_is_a_signal(repo, scan):
    before = {"a.py": f"# {WAIVER}\na()\n"}
    after = {"a.py": f"# {WAIVER}\na(1)\nb()  # reviewd: waive Naming because it is public\n"}
    assert [waiver.added for waiver in waivers(repo.workspace(before, after))] == [False, True]
    [signal] = scan(before, after)
    assert (signal.check, signal.line) == (SignalName.WAIVER, 3)
    assert signal.message == "Adds a waiver of “Naming”, because it is public"
