from scripts import make_reference


def test_the_reference_is_that_of_the_docstrings():
    """If this fails, run `python -m scripts.make_reference`."""
    assert make_reference.PAGE.read_text("utf-8") == make_reference.page()
