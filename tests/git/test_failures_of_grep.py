from reviewd.git.failures import reports_damage

BLOB = "7589971355748454858f124ab4785a6dbcf8dca1"


def test_a_file_that_a_search_skips_is_no_damage():
    assert not reports_damage(f"error: 'main:logo.svg': unable to read {BLOB}")
    assert reports_damage(f"fatal: unable to read {BLOB}")
