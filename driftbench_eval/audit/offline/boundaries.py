"""Where to cut text into the parts that each speak of one thing."""

import re

SENTENCE_END = re.compile(r"(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs|No)\.)(?<=[.!?]) +(?=[^a-z])|\n")
RECORD_END = r"; |\}, ?"
"""Between records that share a line."""
NEXT_READING = r" \| (?=[A-Za-z][^|]*\d)"
"""The bar of "api 97% | models 95%"."""
