# Text, lists, regular expressions and a JSON error, which is thrown and caught.
file(STRINGS text lines LIMIT_COUNT 300)
list(SORT lines)
foreach(line IN LISTS lines)
  string(REGEX REPLACE "([a-f]+) ([0-9]+)" "\\2=\\1" swapped "${line}")
  string(MD5 digest "${swapped}")
  string(JSON value ERROR_VARIABLE error GET "{\"line\": [\"${swapped}\"]}" line 1)
  message(STATUS "${digest} ${error}")
endforeach()
