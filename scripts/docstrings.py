"""Mark up plain docstrings for the site's API page: arguments as a list, and doctests and equations as code.

The comment after a field of a class serves as that field's docstring.
"""

import re

import griffe

ARGUMENT = re.compile(r"^(\w+(?: \(\w+\))?(?:, \w+(?: \(\w+\))?)*): ", re.MULTILINE)


class Markdown(griffe.Extension):
    def on_instance(self, *, obj, **_):
        is_field = obj.is_attribute and obj.parent.is_class
        if is_field and not obj.docstring and (comment := obj.source.partition("  # ")[2]):
            obj.docstring = griffe.Docstring(comment, parent=obj)
        if obj.docstring:
            summary, *rest = obj.docstring.value.split("\n\n")
            obj.docstring.value = "\n\n".join([summary, *map(marked, rest)])


def marked(paragraph):
    if paragraph.startswith((">>>", "    ")):
        return f"```{'pycon' if paragraph[0] == '>' else 'text'}\n{paragraph}\n```"
    return ARGUMENT.sub(r"- **\1**: ", paragraph) if ARGUMENT.match(paragraph) else paragraph
