"""Renderings of a report. Each format is a module with `render(verdicts)`, imported only when it is asked for."""

CI_FORMATS = ("sarif", "junit", "github", "gitlab")
FORMATS = ("text", "json", "html", "markdown", *CI_FORMATS, "flagged")
BY_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown", ".sarif": "sarif", ".xml": "junit"}
