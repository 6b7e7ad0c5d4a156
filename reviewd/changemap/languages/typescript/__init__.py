"""TypeScript and JavaScript, which import each other and so are one language here."""

from reviewd.changemap.languages.typescript.definition import LANGUAGE

__all__ = ["LANGUAGE"]
