"""Results as one self-contained page, with no script in it."""

from interp.report.html.pages import check_page, compare_page, fuzz_page, matrix_page, survey_page

__all__ = ["check_page", "compare_page", "fuzz_page", "matrix_page", "survey_page"]
