failuremap: regression
id: yaml-numbers
title: Read hexadecimal, octal and infinite numbers as YAML 1.2 says
tests: ['tests/documents/test_reading.py::test_unquoted_numbers_are_read_as_in_yaml_1_2']
broken: |
  --- a/pytest_failuremap/_documents/yaml_reader.py
  +++ b/pytest_failuremap/_documents/yaml_reader.py
  @@ -25,4 +25,2 @@
   _FLOAT = re.compile(rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
  -_PREFIXED_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,100}|0o[0-7]{1,100}")
  -_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
   _STANDARD_TAG = "tag:yaml.org,2002:"
  @@ -197,13 +195,7 @@
   def _scalar(text: str) -> Any:
       """Give an unquoted scalar its type."""
       if text.lower() in _WORDS:
           return _WORDS[text.lower()]
       if _INTEGER.fullmatch(text):
           return int(text)
  -    if _PREFIXED_INTEGER.fullmatch(text):
  -        return int(text, base=0)
  -    if _FLOAT.fullmatch(text):
  -        return float(text)
  -    if _NOT_FINITE.fullmatch(text):
  -        return float(text.replace(".", ""))
  -    return text
  +    return float(text) if _FLOAT.fullmatch(text) else text
fails_with: [AssertionError]
