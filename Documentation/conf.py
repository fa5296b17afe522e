# SPDX-License-Identifier: GPL-2.0-only
# sphinx-build -W -b html Documentation Documentation/_build

project: str = "IFS"
html_title: str = "IFS manual"
html_show_copyright: bool = False
exclude_patterns: list[str] = ["_build"]
highlight_language: str = "none"
# Else an option's two dashes turn into one long one.
smartquotes: bool = False
